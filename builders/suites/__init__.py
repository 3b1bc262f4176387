"""The suites: settings whose audio is made or imported together with its answer."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from bgmbench.builders.recipes.reading import RecipeFile
from bgmbench.builders.suites import choose, listen, paradox
from bgmbench.builders.suites.tasks import Task
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.recipe import SettingRecipe, Suite
from bgmbench.schemas.records import suggest


class Entry(NamedTuple):
    tasks: Mapping[str, Task]
    """By the name of each setting that they fill."""
    importer: Callable[[str, str], Task] | None = None
    """From a setting's name and the Hub dataset that it names."""


SUITES: dict[Suite, Entry] = {
    "choose": Entry(choose.TASKS, choose.imported),
    "paradox": Entry(paradox.TASKS, paradox.imported),
    "listen": Entry(listen.TASKS),
}


def task_for(suite: Suite, setting: str, file: RecipeFile) -> Task:
    """The task that fills one setting of the recipe. An imported one is downloaded."""
    (tasks, importer), options = SUITES[suite], file.recipe.settings[setting]
    place = f"{file.path}: `settings.{setting}`"
    if options != SettingRecipe(items=options.items, dataset=options.dataset if importer else None):
        raise InputError(
            f"{place} is in the suite `{suite}`, and takes only `items`{' and `dataset`' if importer else ''}"
        )
    if importer and options.dataset:
        return importer(setting, options.dataset)
    if setting not in tasks:
        raise InputError(f"{place} is no task of the suite `{suite}`; {suggest(setting, list(tasks))}")
    return tasks[setting]
