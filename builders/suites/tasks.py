"""A suite's task: it draws a problem, makes its audio, and so knows its answer."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bgmbench.audio.samples import Samples, Seconds
from bgmbench.builders.speech.spoken import spoken_form
from bgmbench.builders.speech.takes import SpeechMaker
from bgmbench.builders.speech.voices.files import VoiceFiles
from bgmbench.hub.checkpoints import require_extra
from bgmbench.schemas.dataset import NO_VOICE
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.items import Item
from bgmbench.schemas.records import draw

if TYPE_CHECKING:
    from bgmbench.builders.suites.recorded import RecordedTask


class UnfairError(Exception):
    """This draw does not give what its answer says, so the problem is drawn again."""


@dataclass(frozen=True)
class AudioItem:
    """An item with its finished clips, which are stored as they are."""

    item: Item
    clips: Sequence[Samples]
    spoken_text: str = ""
    voice: str = NO_VOICE
    transcript: str | None = None
    """What Whisper heard of `spoken_text`, if it was asked."""


@dataclass(frozen=True)
class ProblemContext:
    """What a task is given for one attempt at one problem: seeded randomness, the voices and Whisper."""

    task: str
    number: int
    attempt: int
    maker: SpeechMaker
    voices: Sequence[VoiceFiles]

    @property
    def problem(self) -> str:
        """The problem's id."""
        return f"{self.task}-{self.number:04}"

    def chance(self) -> random.Random:
        """A new random generator, whose state depends only on the seed, the problem and the attempt."""
        return random.Random(draw(self.maker.seed, self.problem, self.attempt))

    def balanced(self, outcomes: int, purpose: str) -> int:
        """A number below `outcomes`, the same in every attempt. Each comes once in `outcomes` problems."""
        round_number, place = divmod(self.number, outcomes)
        return sorted(range(outcomes), key=lambda n: draw(self.maker.seed, self.task, purpose, round_number, n))[place]

    def say(self, sentence: str, voice: str, take: int = 0) -> Samples:
        """The sentence, levelled and with no pause around it. It is spoken once for all problems and tasks."""
        for files in self.voices:
            if files.voice.name == voice:
                require_extra(files.voice.engine, "parselmouth")  # Praat measures and reshapes a suite's speech
                return self.maker.sentence(spoken_form(sentence), files, take)
        raise InputError(f"the task `{self.task}` needs the voice {voice}; add it to `voice.model`")

    def hear(self, clips: Sequence[Samples]) -> list[str] | None:
        """Whisper's transcript of each clip. None if the recipe's check is off."""
        return self.maker.transcripts(clips)


@dataclass(frozen=True)
class Task:
    """One kind of problem of a suite: how to make it, and how many items it gives."""

    name: str
    make: Callable[[ProblemContext], Sequence[AudioItem]]
    """One problem's items, of every setting that the task fills. It may raise `UnfairError`."""
    items: int
    """How many items each of its settings has, unless the recipe says."""
    seconds: Seconds
    """Roughly how long an item lasts."""
    items_per_problem: int = 1
    """How many items a problem gives in each setting."""
    mixed: bool = True
    """False if a background would change the answer."""
    attempts: int = 20
    problems: int | None = None
    """How many there are, if they are read and not drawn."""
    licence: str = "CC0-1.0"
    credit: str = "Made by bgmbench's generator"
    sources: Mapping[str, str] = field(default_factory=dict)
    """The commit or checksum of what it reads, by name."""
    licence_file: Path | None = None
    """Copied into a dataset, where the licence asks for that."""


class SuiteTasks(NamedTuple):
    """What a suite's folder offers, under the name `SUITE`."""

    tasks: Mapping[str, Task]
    """By the name of each setting that they fill."""
    importer: Callable[[str, str], Task] | None = None
    """Makes a task from a setting's name and the Hub dataset that the setting names."""
    for_training: Mapping[str, Task] = {}
    """For each setting, its task's counterpart for preference pairs, which shares no sentence with it."""
    recorded: Mapping[str, "RecordedTask"] = {}
    """The tasks on real recordings, by setting. They are in a recipe of their own, as each downloads a corpus."""
