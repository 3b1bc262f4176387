"""Fitting a prompt to the form that a model takes, and parting its thinking from its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from bgmbench.audio.samples import Samples, count
from bgmbench.eval.models.interface import Prompt, Reply
from bgmbench.schemas.model import AudioInput, ModelSpec

SHORTEST_PART = count(0.1)  # an encoder fails on less than a frame, so a shorter rest stays with the part before
CONTINUED = "The same audio, continued:"
OPEN, CLOSE = "<think>", "</think>"


class Verbatim(tuple[str | Samples, ...]):
    """A prompt whose parts are sent exactly as they are, to test what a server does with them."""


def cuts(length: int, audio: AudioInput) -> Sequence[int]:
    """The samples at which a clip is split."""
    return range(count(audio.split_s), length - SHORTEST_PART, count(audio.split_s)) if audio.split_s else ()


def shaped(prompt: Prompt, audio: AudioInput) -> Iterator[str | Samples]:
    """The parts to send: in the model's order, with long clips split and neighbouring texts joined.

    Where each of several clips follows a text, that text is its label, and stays with it.
    """
    if isinstance(prompt, Verbatim):
        yield from prompt
        return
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
    """The variables that the chat template is given."""
    return {"enable_thinking": bool(spec.thinking)} if spec.thinking_switch else {}


def with_thinking_apart(reply: Reply, spec: ModelSpec) -> Reply:
    """The reply with its thinking moved from `text` to `reasoning`.

    If the template opened the thinking and the budget cut it off, it has no tag at all, and would pass for the answer.
    """
    if spec.template_opens_thinking and not reply.reasoning:
        reasoning, closed, text = (reply.text or "").partition(CLOSE)
        if closed or reply.finish_reason == "length":
            reply = replace(reply, text=text, reasoning=reasoning)
    if reply.reasoning and reply.first_64_tokens and OPEN not in reply.first_64_tokens:
        return replace(reply, first_64_tokens=OPEN + reply.first_64_tokens)
    return reply
