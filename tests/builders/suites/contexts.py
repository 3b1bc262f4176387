"""Contexts for tasks that need no voice."""

from bgmbench.builders.speech.takes import SpeechMaker
from bgmbench.builders.suites.tasks import ProblemContext
from bgmbench.schemas.recipe import CheckRecipe


def contexts(task, problems, seed=0, attempt=0):
    maker = SpeechMaker(None, seed, CheckRecipe(enabled=False), None)
    return [ProblemContext(task, number, attempt, maker, ()) for number in range(problems)]
