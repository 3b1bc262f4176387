"""What a model is given for a request. The wording is part of the protocol: changing it changes results."""

from collections.abc import Sequence
from string import ascii_uppercase

from bgmbench.audio.samples import Samples
from bgmbench.eval.models.interface import TRANSCRIBE, Prompt
from bgmbench.eval.protocol.strategies import Strategy
from bgmbench.schemas.dataset import SpokenItem
from bgmbench.schemas.run import Probe
from bgmbench.text.answers import answer_type_named

THINK = 'Think step by step. Then end with "The answer is" and your answer.'
UNHEARD = "Answer the question."


def prompt_for(
    item: SpokenItem, clips: Sequence[Samples], probe: Probe, strategy: Strategy, order: Sequence[int] | None
) -> Prompt:
    """`order` gives the candidate at each position. The labels stay in theirs."""
    request = answer_type_named(item.answer_type).request
    if probe == "transcribe":
        return [TRANSCRIBE, *clips]
    if probe == "no_audio" and not item.instruction:  # the question itself was in the audio
        return [f"{UNHEARD} {request}".strip()]
    contents: Prompt = clips
    if probe == "text":
        contents = item.text.split("\n") if item.candidates else [item.text]
    elif probe == "no_audio":
        contents = [""] * len(clips)
    if item.candidates:
        contents = [*_labelled(contents, item.choices, order or range(item.candidates)), request]
    return [part for part in (item.instruction, *contents, THINK if strategy.thinks else "") if len(part)]


def _labelled(contents: Prompt, names: Sequence[str], order: Sequence[int]) -> Prompt:
    references, candidates = contents[: -len(names)], contents[-len(names) :]
    labels = [f"({letter}) {name}:" for letter, name in zip(ascii_uppercase, names, strict=False)]
    pairs = [*(("Reference:", clip) for clip in references), *zip(labels, (candidates[n] for n in order), strict=True)]
    return [part for pair in pairs for part in pair]
