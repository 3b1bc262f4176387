"""A suite that needs no voice: which of two to five tones is the highest. Also simulated models that hear them."""

from itertools import pairwise

import numpy as np

from bgmbench.builders import build
from bgmbench.builders.suites import SUITES
from bgmbench.builders.suites.tasks import AudioItem, Task
from bgmbench.schemas.items import Clip, Item, clip_choices
from tests.support import RATE, write_tracks

LETTERS = "ABCDE"


def tone(hertz):
    return (2000 * np.sin(2 * np.pi * hertz * np.arange(RATE // 8) / RATE)).astype(np.int16)


def highest_tone(booth):
    lower, reference = booth.chance().sample(range(200, 1200, 80), 4), [tone(3000)] * (booth.task == "scene")
    for size in range(2, 6):
        place, pitches = booth.balanced(size, f"place {size}"), lower[: size - 1]
        pitches.insert(place, 1600 + 8 * booth.number)
        texts = (*(Clip("a whistle") for _ in reference), *(Clip(f"{hertz} hertz") for hertz in pitches))
        names = (booth.task, f"{booth.problem}-{size}", booth.problem, booth.problem)
        about = {"instruction": "Which is highest?", "category": booth.task, "candidates": size}
        item = Item(*names, texts, LETTERS[place], "choice", clip_choices(size), **about)
        yield AudioItem(item, [*reference, *map(tone, pitches)])


def build_tones(folder, patch, problems=6):
    """`pitch` is mixed with two tracks. `scene` has one problem, with a reference clip and no mixes."""
    for name in ("pitch", "scene"):
        patch.setitem(SUITES["choose"].tasks, name, Task(name, highest_tone, 4, 1, 4, mixed=name == "pitch"))
    write_tracks(folder, {"jazz": 2})
    (folder / "recipe.toml").write_text(
        'name = "tones"\nsuite = "choose"\nmusic = "tracks.csv"\n[check]\nenabled = false\n'
        f"[settings]\npitch = {{ items = {4 * problems} }}\nscene = {{}}\n"
    )
    return build(folder / "recipe.toml", folder / "dataset", workers=1, stems_only=True)


def pitch_of(clip):
    return int(np.argmax(np.abs(np.fft.rfft(clip)))) * RATE // len(clip)


def candidates_in(parts):
    return [pitch_of(clip) for label, clip in pairwise(parts) if str(label)[0] == "("]


def highest(parts):
    return f"Audio {1 + np.argmax(candidates_in(parts))}"


def deaf_to_the_last(parts):
    """A known position bias: it never picks the last clip, and takes the first where that would be right."""
    pitches = candidates_in(parts)
    best = int(np.argmax(pitches))
    return f"({LETTERS[0 if best == len(pitches) - 1 else best]})"
