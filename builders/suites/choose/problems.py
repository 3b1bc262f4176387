"""From a problem's clips to its four items. The right candidate comes first until `nested` deals out the places."""

import random
from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from bgmbench.audio.samples import Decibels, Samples, count, level
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext, UnfairError
from bgmbench.schemas.dataset import NO_VOICE
from bgmbench.schemas.items import Clip, Item, clip_choices

SIZES = (2, 3, 4, 5)
CANDIDATES = max(SIZES)
MARGIN = count(0.15)  # the least silence at either end
LOUDEST: Decibels = 1.5  # over the usual level, which leaves 2 dB for peaks


class Sound(NamedTuple):
    """One clip, with its words, its voice, and Whisper's transcript if it was asked."""

    samples: Samples
    text: str = ""
    voice: str = NO_VOICE
    heard: str | None = None


def padded(chance: random.Random, sounds: Sequence[Sound]) -> list[Sound]:
    """The sounds, padded with silence to one length. Each lies at a random place in it."""
    length = max(len(sound.samples) for sound in sounds) + 2 * MARGIN
    rooms = [length - len(sound.samples) for sound in sounds]
    leads = [chance.randint(MARGIN, room - MARGIN) for room in rooms]
    return [
        sound._replace(samples=np.pad(sound.samples, (lead, room - lead)))
        for sound, lead, room in zip(sounds, leads, rooms, strict=True)
    ]


def levelled(chance: random.Random, sounds: Sequence[Sound], spread: Decibels = 3) -> list[Sound]:
    """The sounds, each at a random level. That hides how far a voice's or a rhythm's peaks rise over its mean."""
    gains = [10 ** (chance.uniform(LOUDEST - spread, LOUDEST) / 20) for _ in sounds]
    return [
        sound._replace(samples=np.rint(level(sound.samples) * gain).astype(np.int16))
        for sound, gain in zip(sounds, gains, strict=True)
    ]


def require_lead(values: Sequence[float], margin: float, attribute: str) -> None:
    """Raises `UnfairError` unless the first value passes each of the others by `margin`. NaN never does."""
    if not all(values[0] - other >= margin for other in values[1:]):
        raise UnfairError(f"the right clip does not lead clearly in {attribute}")


def nested(
    context: ProblemContext,
    question: str,
    candidates: Sequence[Sound],
    reference: Sound | None = None,
    cluster: str | None = None,
) -> list[AudioItem]:
    """An item for each size, of the first so many candidates. Each is shuffled without regard to the others.

    Their cluster is their problem, unless one is given, such as a real speaker who is right in several problems.
    """
    chance, items = random.Random(f"{context.maker.seed} {context.problem} places"), []
    for size in SIZES:
        options, place = chance.sample(candidates[1:size], size - 1), context.balanced(size, f"place among {size}")
        options.insert(place, candidates[0])
        sounds = [reference, *options] if reference else options
        item = Item(
            setting=context.task,
            item_id=f"{context.problem}-of-{size}",
            problem=context.problem,
            cluster=cluster or context.problem,
            clips=tuple(Clip(sound.text) for sound in sounds),
            answer=ascii_uppercase[place],
            answer_type="choice",
            choices=clip_choices(size),
            task=context.task,
            instruction=question,
            candidates=size,
        )
        said, voices = "\n".join(sound.text for sound in sounds), sorted({sound.voice for sound in sounds})
        heard = None if sounds[0].heard is None else "\n".join(sound.heard or "" for sound in sounds)
        items.append(AudioItem(item, [sound.samples for sound in sounds], said, ", ".join(voices), heard))
    return items
