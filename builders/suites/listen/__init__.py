"""The suite `listen`: questions on short pieces of music, each of which is also written out as ABC text."""

from typing import Any

from bgmbench.builders.suites.listen.perception import CONTOUR, LONGEST_NOTE, NOTE_COUNT
from bgmbench.builders.suites.listen.question_types import QuestionType
from bgmbench.builders.suites.listen.reasoning import KEY_CHANGE, LAST_DEGREE, VARIATION
from bgmbench.builders.suites.listen.understanding import CADENCE, METRE, MODE
from bgmbench.builders.suites.tasks import SuiteTasks

QUESTION_TYPES: tuple[QuestionType[Any], ...] = (
    CONTOUR,
    NOTE_COUNT,
    LONGEST_NOTE,
    MODE,
    METRE,
    CADENCE,
    VARIATION,
    KEY_CHANGE,
    LAST_DEGREE,
)
SUITE = SuiteTasks({each.name: each.task for each in QUESTION_TYPES})
