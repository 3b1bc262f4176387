"""Tasks on real recordings. All of a task's problems are cast at once, so that no recording is in two of them."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from bgmbench.audio.recordings.decoding import resample
from bgmbench.audio.samples import SAMPLE_RATE, Decibels, Samples, Seconds, at_peak, count, level, peak, power
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext, Task
from bgmbench.loaders.corpora import Corpus
from bgmbench.loaders.downloads import Download, fetch
from bgmbench.schemas.records import draw

FADE = count(0.02)
LEVEL_SPREAD: Decibels = 9


class CorpusClip(NamedTuple):
    """One file of a corpus."""

    path: Path
    label: str
    """What the corpus says it is, such as `angry` or `dog`."""
    origin: str
    """Its speaker, or the longer recording that it was cut from."""
    text: str = ""
    """Its words, where they are known."""

    def samples(self) -> Samples:
        """Reads the whole file, at full scale. Unlike `decode`, it leaves padding at zero, where it can be found."""
        signal, rate = soundfile.read(self.path, dtype="float32")
        return at_peak(signal if rate == SAMPLE_RATE else resample(signal, rate))


Cast = Sequence[CorpusClip]
"""Clips that are alike in everything but their labels."""


@dataclass(frozen=True)
class RecordedTask:
    """A task that can be made once its corpus is at hand."""

    name: str
    corpus: Corpus
    cast: Callable[[Path, random.Random], Sequence[Cast]]
    """Gives every cast that the corpus's folder allows, in the order in which they are used."""
    make: Callable[[Cast, ProblemContext], Sequence[AudioItem]]
    items: int
    seconds: Seconds
    items_per_problem: int = 1
    problems_per_cast: int = 1
    licence_file: Download | None = None

    def task(self, sources: Path, seed: int) -> Task:
        """Casts the problems. The corpus is downloaded if `sources` lacks it."""
        casts = self.cast(self.corpus.fetch(sources), random.Random(draw(seed, self.name)))
        return Task(
            self.name,
            partial(self._problem, casts),
            self.items,
            self.seconds,
            self.items_per_problem,
            attempts=1,
            problems=len(casts) * self.problems_per_cast,
            licence=self.corpus.licence,
            credit=self.corpus.credit,
            sources={self.corpus.path: self.corpus.checksum},
            licence_file=fetch(self.licence_file, sources) if self.licence_file else None,
        )

    def _problem(self, casts: Sequence[Cast], context: ProblemContext) -> Sequence[AudioItem]:
        return self.make(casts[context.number // self.problems_per_cast], context)


def speakers_in_turn(casts: Iterable[Cast], chance: random.Random) -> list[Cast]:
    """Orders casts by their first clip's speaker, so that nobody comes twice before everybody has come once."""
    by_speaker = defaultdict(list)
    for cast in casts:
        by_speaker[cast[0].origin].append(cast)
    queues = [chance.sample(queue, len(queue)) for queue in by_speaker.values()]
    chance.shuffle(queues)
    return [cast for cast in chain.from_iterable(zip_longest(*queues)) if cast]


def at_random_levels(chance: random.Random, clips: Sequence[Samples], peak_weight: float = 0.5) -> list[Samples]:
    """Gives each clip a random level, and then all of them one gain that leaves room for every peak.

    At one RMS level, an angry voice has the highest peaks. So the level that is drawn lies between a clip's RMS level
    and its peak, `peak_weight` of the way to the peak.
    """
    signals = []
    for clip in clips:
        size = math.sqrt(power(clip)) ** (1 - peak_weight) * peak(clip) ** peak_weight
        signals.append(clip / size * 10 ** (chance.uniform(0, LEVEL_SPREAD) / 20))
    together = level(at_peak(np.concatenate(signals, dtype=np.float32)))
    return np.split(together, np.cumsum([len(clip) for clip in clips[:-1]]))


def faded(samples: Samples) -> Samples:
    """Removes any DC offset and fades both ends, so that no click tells where a clip was cut."""
    from_an_end = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    signal = (samples - samples.mean()) * np.minimum(from_an_end / FADE, 1)
    return at_peak(signal.astype(np.float32))
