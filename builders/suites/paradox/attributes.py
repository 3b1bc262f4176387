"""What every task is: a remark that claims something of the sentences after it, and those sentences."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bgmbench.audio.samples import Samples
from bgmbench.audio.silences import trimmed
from bgmbench.builders.suites.tasks import ProblemContext
from bgmbench.schemas.errors import InputError

PLACES = {"The first": "first", "The second": "second", "The third": "third"}
THREE_SENTENCES = "The recording has an opening remark, and then three sentences."


@dataclass(frozen=True)
class StimulusInputs:
    """What a stimulus must show, and what it is made from."""

    context: ProblemContext
    chance: random.Random
    truth: int
    """The index of the right option among the attribute's `claims`."""
    sentences: Sequence[str]

    def voices(self, least: int = 1) -> list[str]:
        """The names of the recipe's voices, in a random order. There must be `least` of them."""
        if len(names := list(dict.fromkeys(files.voice.name for files in self.context.voices))) < least:
            needed = "a voice" if least == 1 else f"{least} voices"
            raise InputError(f"the task `{self.context.task}` needs {needed}; add to the recipe's `voice.model`")
        return self.chance.sample(names, len(names))

    def say(self, sentence: str, voice: str) -> Samples:
        """The sentence, from its first sound to its last."""
        return trimmed(self.context.say(sentence, voice))

    def read(self, voices: Sequence[str]) -> list[Samples]:
        """The problem's sentences, each in its voice."""
        return [self.say(sentence, voice) for sentence, voice in zip(self.sentences, voices, strict=True)]


@dataclass(frozen=True)
class Stimulus:
    """All that twins share: the question, the voices and the sentences as they sound."""

    question: str
    voices: Sequence[str]
    """The voice of the remark, and of each reading."""
    readings: Sequence[Samples]
    holds: Callable[[Samples, Sequence[Samples]], bool]
    """Whether the remark and the readings, as cut from a finished clip, show the answer by a clear margin."""
    extreme: str = ""
    """Such as `fastest`, where the question asks for one."""


@dataclass(frozen=True)
class Attribute:
    """One property of a voice that a task asks about, such as its speed."""

    name: str
    claims: Mapping[str, str]
    """Each option, and the word with which a remark claims it."""
    test_remarks: Sequence[str]
    """With a place for the `claim`, and for the stimulus's `extreme` if it has one."""
    training_remarks: Sequence[str]
    make: Callable[[StimulusInputs], Stimulus]
    sentences: int = 3
    attempts: int = 40
