"""Booths for tasks that need no voice."""

from bgmbench.builders.speech.takes import Studio
from bgmbench.builders.suites.tasks import Booth
from bgmbench.schemas.recipe import CheckRecipe


def booths(task, problems, seed=0, attempt=0):
    studio = Studio(None, seed, CheckRecipe(enabled=False), None)
    return [Booth(task, number, attempt, studio, ()) for number in range(problems)]
