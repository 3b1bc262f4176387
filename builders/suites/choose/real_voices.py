"""Affect and speaker on real voices: which clip is angry, and which is a child's."""

import random
from functools import partial
from pathlib import Path

from bgmbench.builders.suites.ages import child_and_adults, speech_of
from bgmbench.builders.suites.choose.problems import CANDIDATES, SIZES, Sound, nested, padded
from bgmbench.builders.suites.emotions import equally_long, performances
from bgmbench.builders.suites.recorded import Cast, RecordedTask, at_random_levels, speakers_in_turn
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext
from bgmbench.loaders.corpora import EMODB, SPEECHOCEAN
from bgmbench.schemas.dataset import RECORDING


def _anger_and_others(folder: Path, chance: random.Random) -> list[Cast]:
    """The wrong clips have four different emotions, so that the angry one is not the odd one out."""
    casts = []
    for by_emotion in performances(folder, chance):
        if "angry" in by_emotion and len(by_emotion) >= CANDIDATES:
            angry = by_emotion.pop("angry")
            casts.append([angry, *chance.sample(list(by_emotion.values()), CANDIDATES - 1)])
    return speakers_in_turn(casts, chance)


def _angry_voice(cast: Cast, context: ProblemContext) -> list[AudioItem]:
    chance = context.chance()
    sounds = [Sound(samples, voice=RECORDING) for samples in at_random_levels(chance, equally_long(cast))]
    return nested(
        context, "In which clip does the speaker sound angry?", padded(chance, sounds), cluster=cast[0].origin
    )


def _child_speaker(cast: Cast, context: ProblemContext) -> list[AudioItem]:
    chance = context.chance()
    speech = at_random_levels(chance, [speech_of(clip) for clip in cast])
    sounds = [Sound(samples, clip.text, RECORDING) for samples, clip in zip(speech, cast, strict=True)]
    return nested(context, "In which clip is the speaker a child?", padded(chance, sounds), cluster=cast[0].origin)


ANGRY_VOICE = RecordedTask(
    "angry_voice", EMODB, _anger_and_others, _angry_voice, items=200, seconds=8, items_per_problem=len(SIZES)
)
CHILD_SPEAKER = RecordedTask(
    "child_speaker",
    SPEECHOCEAN,
    partial(child_and_adults, CANDIDATES - 1),
    _child_speaker,
    items=200,
    seconds=11,
    items_per_problem=len(SIZES),
)
