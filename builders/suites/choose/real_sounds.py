"""Events, from ESC-10: which clip is the dog, the rain or the clock.

Each kind of sound is right as often as it is wrong, so nothing in a clip helps without the question.
"""

import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from bgmbench.audio.samples import Decibels, Samples, count, frame_powers
from bgmbench.builders.suites.choose.problems import CANDIDATES, SIZES, Sound, nested, padded
from bgmbench.builders.suites.recorded import Cast, CorpusClip, RecordedTask, at_random_levels, faded
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext
from bgmbench.loaders.corpora import ESC10
from bgmbench.loaders.tasks.source import pinned
from bgmbench.schemas.dataset import RECORDING

SOUNDS = {
    "001 - Dog bark": "a dog",
    "002 - Rain": "rain",
    "003 - Sea waves": "sea waves",
    "004 - Baby cry": "a crying baby",
    "005 - Clock tick": "a ticking clock",
    "006 - Person sneeze": "a sneeze",
    "007 - Helicopter": "a helicopter",
    "008 - Chainsaw": "a chainsaw",
    "009 - Rooster": "a rooster",
    "010 - Fire crackling": "a crackling fire",
}
FRAME, FRAMES = count(0.05), 40  # two seconds, which enough sneezes last
PADDING: Decibels = -70  # against the loudest frame
SHAREABLE = re.compile(r"^- \[(\S+\.ogg)\]:.*\[(?:CC0|CC-BY)\]\s*$", re.MULTILINE)


def _casts(folder: Path, chance: random.Random) -> list[Cast]:
    """In each round the sounds stand in a ring. Each is right once, with the next four as its wrong candidates."""
    unused = _one_clip_of_each_recording(folder, chance)
    rounds = min(len(unused[sound]) for sound in SOUNDS.values()) // CANDIDATES
    casts: list[Cast] = []
    for _ in range(rounds):
        ring = 2 * chance.sample(list(SOUNDS.values()), len(SOUNDS))
        casts += ([unused[sound].pop() for sound in ring[first : first + CANDIDATES]] for first in range(len(SOUNDS)))
    return casts


def _one_clip_of_each_recording(folder: Path, chance: random.Random) -> dict[str, list[CorpusClip]]:
    """Lists the usable clips of each sound, shuffled. The two under Sampling+ may not be shared, and are left out."""
    shareable = set(SHAREABLE.findall((folder / "README.txt").read_text("utf-8")))
    paths = [path for path in ESC10.files_in(folder) if path.name in shareable]
    by_sound, taken = defaultdict(list), set()
    for path in chance.sample(paths, len(paths)):
        clip = CorpusClip(path, SOUNDS[path.parent.name], origin=path.stem.split("-")[1])
        if clip.origin not in taken and len(_loudest_stretch(clip)):
            taken.add(clip.origin)
            by_sound[clip.label].append(clip)
    return by_sound


def _loudest_stretch(clip: CorpusClip) -> Samples:
    """Returns the clip's loudest two seconds that have no padding, or no samples if it has no such stretch."""
    samples = clip.samples()
    powers = frame_powers(samples, FRAME)[: len(samples) // FRAME]
    stretches = np.lib.stride_tricks.sliding_window_view(powers, FRAMES)
    is_unpadded = stretches.min(axis=1) > powers.max() * 10 ** (PADDING / 10)
    if not is_unpadded.any():
        return samples[:0]
    first = int(np.argmax(stretches.sum(axis=1) * is_unpadded))
    return faded(samples[first * FRAME : (first + FRAMES) * FRAME])


def _named_sound(cast: Cast, context: ProblemContext) -> list[AudioItem]:
    chance = context.chance()
    # By RMS alone, or a tick would be known as the quietest.
    stretches = at_random_levels(chance, [_loudest_stretch(clip) for clip in cast], peak_weight=0)
    sounds = [Sound(samples, voice=RECORDING) for samples in stretches]
    return nested(context, f"Which clip has the sound of {cast[0].label}?", padded(chance, sounds))


[CREDITS] = pinned("recordings/esc10/README.txt")
NAMED_SOUND = RecordedTask(
    "named_sound", ESC10, _casts, _named_sound, items=120, seconds=8, items_per_problem=len(SIZES), licence_file=CREDITS
)
