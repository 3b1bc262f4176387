"""A simulated model on loopback. Its reply depends on every byte of the request, and it fails in every way."""

import base64
import hashlib
from pathlib import Path

from tests.eval.models.servers import WAV_HEADER, Answer, completion

RECORDED = Path(__file__).with_name("recorded")
OPTIONS = {"items": 3, "tracks_per_item": 1, "controls_on": 1, "conditions": ["reversed"]}
KINDS = ("refused", "null", "cut off", *["answered"] * 5)


def outcome(parts):
    """What becomes of a request of these texts and int16 bytes, and the reply's text."""
    checksum = hashlib.sha256(repr(parts).encode()).hexdigest()
    return KINDS[
        int(checksum[7], 16) % len(KINDS)
    ], f" I heard {checksum[:8]}.\nThe answer is {'AB'[checksum[2] < '8']}."


def answer(path, body):
    [message] = body["messages"]
    kind, text = outcome([part["text"] if part["type"] == "text" else _samples(part) for part in message["content"]])
    if kind == "refused":
        return Answer({"error": {"message": "refused"}}, 400)
    tokens = {"null": 0, "cut off": body.get("max_tokens") or body["max_completion_tokens"]}.get(kind, 9)
    usage = {"prompt_tokens": 20, "completion_tokens": tokens, "total_tokens": 20 + tokens}
    reply = completion(None if kind == "null" else text, "simulated", "length" if kind == "cut off" else "stop")
    reply["choices"][0] |= {"index": 0, "message": reply["choices"][0]["message"] | {"role": "assistant"}}
    return Answer(reply | {"id": "0", "object": "chat.completion", "created": 0, "usage": usage})


def respond(parts):
    """The same model as a function."""
    kind, text = outcome([part if isinstance(part, str) else part.tobytes() for part in parts])
    if kind in ("refused", "null"):
        raise OSError(kind)
    return {"response": text, "finish_reason": "length" if kind == "cut off" else "stop"}


def _samples(part):
    encoded = part["input_audio"]["data"] if "input_audio" in part else part["audio_url"]["url"].partition(",")[2]
    return base64.b64decode(encoded)[WAV_HEADER:]
