"""Making a suite's setting: problems are drawn in order, and one that comes out unfair is drawn again."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from bgmbench.audio.samples import Seconds
from bgmbench.builders.jobs.software import source_digest
from bgmbench.builders.jobs.workers import Workers
from bgmbench.builders.settings.questions import Questions
from bgmbench.builders.speech.takes import SpeechCheck, SpeechMaker, Take, described
from bgmbench.builders.speech.voices.files import VoiceFiles
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext, Task, UnfairError
from bgmbench.schemas.dataset import SpokenItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.items import LeftOut
from bgmbench.schemas.recipe import Suite
from bgmbench.schemas.records import Record
from bgmbench.text.transcripts import compare

logger = logging.getLogger(__name__)

MOST_FAILURES_IN_A_ROW = 10


class MadeProblem(Record, frozen=True):
    """One problem. Its items' samples are in the cache under their hashes."""

    problem: str
    items: tuple[SpokenItem, ...] = ()
    fault: str = ""


@dataclass(frozen=True)
class SuiteSetting:
    questions: Questions
    task: Task
    voices: Sequence[VoiceFiles]
    suite: Suite | None

    @property
    def seconds(self) -> Seconds:
        return self.questions.count * self.task.seconds

    def speak(self, maker: SpeechMaker, workers: Workers) -> list[Take]:
        setting, wanted, task = self.questions.setting, self.questions.count, self.task
        made, kept = list[MadeProblem](), list[SpokenItem]()
        while numbers := self._next_problems(len(made), wanted - len(kept)):
            keys = {number: self._key(maker, number) for number in numbers}
            jobs = {n: partial(_made, task, self.suite, maker, self.voices, n, key) for n, key in keys.items()}
            workers.run(f"Making {setting}", [jobs[n] for n in numbers if not maker.cache.holds("problems", keys[n])])
            made += (job() for job in jobs.values())
            kept = [item for each in made for item in each.items if item.setting == setting][:wanted]
            is_stuck = len(made) >= MOST_FAILURES_IN_A_ROW and not any(m.items for m in made[-MOST_FAILURES_IN_A_ROW:])
            if is_stuck and task.problems is None:  # rows that are read come to an end, and later ones may be sound
                break
        failed = [LeftOut(setting, each.problem, each.fault) for each in made if not each.items]
        if not kept or (len(kept) < wanted and task.problems is None):
            raise InputError(f"{setting}: its problems keep failing, the last because {failed[-1].reason}")
        if failed:
            logger.warning("%s: %d problems are left out, the first because %s", setting, len(failed), failed[0].reason)
        self.questions.left_out += failed
        return [Take(item, partial(maker.cache.stored, item.speech_sha256), None, None) for item in kept]

    def _next_problems(self, first: int, items: int) -> range:
        stop = first + math.ceil(items / self.task.items_per_problem)
        return range(first, stop if self.task.problems is None else min(stop, self.task.problems))

    def _key(self, maker: SpeechMaker, number: int) -> object:
        task, voices = self.task, [(files.voice, files.engine_version, files.device) for files in self.voices]
        check = maker.whisper and (maker.whisper.identity, maker.device, maker.check.max_word_error_rate)
        return self.suite, task.name, source_digest(), dict(task.sources), number, maker.seed, voices, check


def _made(
    task: Task, suite: Suite | None, maker: SpeechMaker, voices: Sequence[VoiceFiles], number: int, key: object
) -> MadeProblem:
    def described_and_stored(made: AudioItem, attempt: int) -> SpokenItem:
        said, heard = made.spoken_text, made.transcript
        check = None if heard is None else SpeechCheck(heard, compare(said, heard), None)
        item = described(made.item, made.clips, said, task.licence, made.voice, attempt, check)
        maker.cache.store(np.concatenate(made.clips))
        return replace(item, suite=suite)

    def make() -> MadeProblem:
        for attempt in range(task.attempts):
            context = ProblemContext(task.name, number, attempt, maker, voices)
            try:
                return MadeProblem(
                    context.problem, tuple(described_and_stored(each, attempt) for each in task.make(context))
                )
            except UnfairError as error:
                fault = str(error)
        return MadeProblem(context.problem, fault=fault)

    return maker.cache.value("problems", key, make, MadeProblem)
