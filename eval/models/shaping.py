"""A model's own ways: how it wants its parts, and where its thinking ends."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from bgmbench.audio.samples import Samples, count
from bgmbench.eval.models.interface import Prompt, Reply
from bgmbench.eval.models.weights import public_name
from bgmbench.schemas.model import AudioInput, ModelSpec
from bgmbench.schemas.records import digest

SHORTEST_PART = count(0.1)  # an encoder fails on less than a frame, so a shorter rest stays with the part before
CONTINUED = "The same audio, continued:"
OPEN, CLOSE = "<think>", "</think>"
_PRECISION_FLAGS = ("dtype", "quantization", "q", "kv-cache-dtype")
_CAPACITY = re.compile(
    r".*parallel.*|[tpd]p|.*memory.*|max-(num-.*|model-len)|.*\blog(ging)?\b.*|enforce-eager|swap-space|api-key|download-dir"
)


def cuts(length: int, audio: AudioInput) -> Sequence[int]:
    """The samples at which a clip is split."""
    return range(count(audio.split_s), length - SHORTEST_PART, count(audio.split_s)) if audio.split_s else ()


def shaped(prompt: Prompt, audio: AudioInput) -> Iterator[str | Samples]:
    """Where each of several clips follows a text, that text is its label, and stays with it."""
    places = [place for place, part in enumerate(prompt) if not isinstance(part, str)]
    is_labelled = len(places) > 1 and all(place and isinstance(prompt[place - 1], str) for place in places)
    if audio.before_text and is_labelled:
        first, end = places[0] - 1, places[-1] + 1
        prompt = [*prompt[first:end], *prompt[:first], *prompt[end:]]
    elif audio.before_text:
        prompt = sorted(prompt, key=lambda part: isinstance(part, str))
    for is_text, parts in groupby(prompt, lambda part: isinstance(part, str)):
        if is_text:  # many chat templates would run them together
            yield "\n".join(map(str, parts))
        else:
            for clip in parts:
                yield from _pieces(np.asarray(clip), audio, is_labelled)


def _pieces(clip: Samples, audio: AudioInput, is_labelled: bool) -> Iterator[str | Samples]:
    for number, piece in enumerate(np.split(clip, cuts(len(clip), audio))):
        if number and is_labelled:  # or it would pass for one more clip
            yield CONTINUED
        yield piece


def template_options(spec: ModelSpec) -> dict[str, bool]:
    return {"enable_thinking": bool(spec.thinking)} if spec.thinking_switch else {}


def with_thinking_apart(reply: Reply, spec: ModelSpec) -> Reply:
    """Thinking that is cut off has no tag at all if the template opened it, and would be graded as the answer."""
    if spec.template_opens_thinking and not reply.reasoning:
        reasoning, closed, text = (reply.text or "").partition(CLOSE)
        if closed or reply.finish_reason == "length":
            reply = replace(reply, text=text, reasoning=reasoning)
    if reply.reasoning and reply.first_64_tokens and OPEN not in reply.first_64_tokens:
        return replace(reply, first_64_tokens=OPEN + reply.first_64_tokens)
    return reply


def options_of(spec: ModelSpec) -> dict[str, str] | None:
    """What changes responses besides the weights and the budget. It is published, so most values are only digested."""
    flags = _flags_that_matter((*spec.serve_command, *spec.serve_args))
    options = {
        "system_prompt": spec.system_prompt,
        "split_s": spec.audio.split_s,
        "audio_before_text": spec.audio.before_text,
        "thinking_switch": spec.thinking_switch,
        "template_opens_thinking": spec.template_opens_thinking,
        "request": spec.request and f"{', '.join(sorted(spec.request))} ({digest(spec.request)[:12]})",
        "serve_args": flags and f"{', '.join(sorted(flags))} ({digest(flags)[:12]})",
        **{name: " ".join(flags.get(name, ())) for name in _PRECISION_FLAGS},
        "served_name": spec.backend == "api" and spec.served_name and public_name(spec.served_name),
    }
    return {name: str(value) for name, value in options.items() if value} or None


def _flags_that_matter(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Each flag's last values, without those that only fit the server to its machine."""
    flags: dict[str, list[str]] = {}
    values: list[str] = []
    for argument in arguments:
        if flag := re.fullmatch(r"--?([a-zA-Z][\w.-]*)(?:=(.*))?", argument, re.DOTALL):
            values = flags[flag[1].replace("_", "-")] = [flag[2]] if flag[2] else []
        else:
            values.append(argument)
    return {name: values for name, values in flags.items() if not _CAPACITY.fullmatch(name)}
