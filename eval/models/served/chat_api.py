"""The chat-completions protocol: a request's body, and what a reply's body says."""

import io
import uuid
import wave
from typing import Any, Literal

import msgspec
import numpy as np

from bgmbench.audio.samples import SAMPLE_RATE, Samples
from bgmbench.eval.models.interface import DIAGNOSTIC_TOKENS, Query, Reply
from bgmbench.eval.models.shaping import shaped, template_options, with_thinking_apart
from bgmbench.eval.models.weights import public_name
from bgmbench.schemas.model import ModelSpec

# At temperature 0, vLLM still applies the penalties in a checkpoint's generation config.
VLLM_FIELDS = {"repetition_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0, "logprobs": True}
WHOLE_DISTRIBUTION = {"top_p": 1.0, "top_k": -1, "min_p": 0.0}  # the same config would narrow it
OWN_FIELDS = {"model", "messages", "temperature", "max_tokens", "max_completion_tokens", "n", "stream", "cache_salt"}
OWN_FIELDS |= {*VLLM_FIELDS} - {"logprobs"}


class AttemptError(Exception):
    """`busy` and `passing` are worth another attempt. `rejected` would meet the same answer again."""

    def __init__(self, message: str, kind: Literal["busy", "passing", "rejected"] = "passing", wait_s: float = 0):
        super().__init__(message)
        self.kind, self.wait_s = kind, wait_s


def request_body(query: Query, spec: ModelSpec, name: str, max_tokens: int, is_vllm: bool) -> dict[str, Any]:
    """Other APIs refuse fields that they do not know, so only vLLM gets its own."""
    parts = [_part(part, is_vllm) for part in shaped(query.parts, spec.audio)]
    system = [{"role": "system", "content": spec.system_prompt}] if spec.system_prompt else []
    messages = [*system, {"role": "user", "content": parts}]
    body: dict[str, Any] = {"model": name, "messages": messages, "temperature": 0, "max_tokens": max_tokens}
    if is_vllm:
        body |= VLLM_FIELDS | {"cache_salt": uuid.uuid4().hex}
    body |= spec.request
    if sampling := query.sampling:
        body |= {"temperature": sampling.temperature} | ({"seed": sampling.seed} if spec.takes_seed else {})
        body |= WHOLE_DISTRIBUTION if is_vllm else {}
    if options := template_options(spec):  # Mistral's tokenizer refuses even an empty one
        body["chat_template_kwargs"] = body.get("chat_template_kwargs", {}) | options
    return body


def _part(part: str | Samples, is_vllm: bool) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, SAMPLE_RATE, len(part), "NONE", ""))
        wav.writeframes(np.ascontiguousarray(part, np.int16).data)
    audio = {"data": file.getvalue(), "format": "wav"}  # msgspec writes bytes as base64, with no copy between
    # Without a uuid the encoder's cache answers a repeat, and with a reused one it answers from the earlier audio.
    return {"type": "input_audio", "input_audio": audio} | ({"uuid": uuid.uuid4().hex} if is_vllm else {})


class _Token(msgspec.Struct):
    token: str
    logprob: float
    bytes: list[int] | None = None


class _Tokens(msgspec.Struct):
    content: list[_Token] | None = None


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str
    logprobs: _Tokens | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: tuple[_Choice]
    model: str | None = None
    system_fingerprint: str | None = None
    usage: _Usage | None = None


def reply_of(content: bytes, spec: ModelSpec) -> Reply:
    """Raises unless the model itself ended the response or the budget did: a fault must never be graded."""
    try:
        completion = msgspec.json.decode(content, type=_Completion)
        [choice], usage = completion.choices, completion.usage or _Usage()
        tokens = (choice.logprobs and choice.logprobs.content) or []
        head = b"".join(t.token.encode() if t.bytes is None else bytes(t.bytes) for t in tokens[:DIAGNOSTIC_TOKENS])
    except ValueError as error:
        raise AttemptError(f"a malformed reply ({error})") from None
    if choice.finish_reason not in ("stop", "length"):
        kind: Any = "rejected" if choice.finish_reason.startswith("content_filter") else "passing"
        raise AttemptError(f"a reply that ended with `{choice.finish_reason[:60]}`", kind)
    message, is_cut = choice.message, choice.finish_reason == "length"
    text, reasoning = message.content or message.refusal, message.reasoning or message.reasoning_content
    is_void = usage.completion_tokens == 0 or (message.content is None and usage.completion_tokens != 1)
    if is_void and not (text or reasoning or is_cut):
        raise AttemptError("a reply without content")  # one token alone is a model that chose to say nothing
    reply = Reply(
        text or "",
        "length" if is_cut else "stop",
        reasoning=reasoning,
        first_64_tokens=head.decode(errors="ignore") if len(tokens) > DIAGNOSTIC_TOKENS else None,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        served_model=public_name(completion.model) if completion.model else None,
        fingerprint=completion.system_fingerprint,
        scores=tuple(token.logprob for token in tokens[:DIAGNOSTIC_TOKENS]),
    )
    return with_thinking_apart(reply, spec)
