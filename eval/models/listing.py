"""What `bgmbench models` says."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from bgmbench.eval.models.catalogue import catalogue
from bgmbench.eval.models.model_files import read_recipe
from bgmbench.eval.models.served.model import IN_WEIGHTS
from bgmbench.eval.models.served.serving import INTERLEAVE, serve_command
from bgmbench.schemas.model import ModelRecipe

HEADINGS = ("Model", "Weights", "Needs", "Official", "Run")
PORT = 8000


def catalogue_rows() -> Iterator[list[str]]:
    for name, entry in catalogue().items():
        marks = ["yes" if entry.official else "no", "yes" if entry.has_run else "never"]
        yield [name, _weights(read_recipe(name)[0]), entry.needs, *marks]


def description(model: str) -> Iterator[str]:
    """Comments and then the serve command, so that a shell can take the whole of it."""
    recipe, beside = read_recipe(model)
    lines = [f"{recipe.name}: {_weights(recipe)}, with the back end `{recipe.backend}`."]
    if entry := catalogue().get(recipe.base or ""):
        status = "has run" if entry.has_run else "has never run"
        lines += [f"It needs {entry.needs}. bgmbench {status} the real {recipe.base}.", entry.note]
    if recipe.key_variable:
        lines.append(f"Its key is read from {recipe.key_variable}.")
    if recipe.backend == "vllm" and recipe.audio.max_clips != 1 and INTERLEAVE not in recipe.serve_args:
        lines.append(f"For items with several clips, add {INTERLEAVE}.")
    yield from (f"# {line}" for line in "\n".join(lines).splitlines() if line)
    if recipe.backend == "vllm":
        yield _shell_command(recipe, beside)


def _weights(recipe: ModelRecipe) -> str:
    return recipe.weights or f"{recipe.whisper} + {recipe.llm}"


def _shell_command(recipe: ModelRecipe, beside: Path) -> str:
    """An adapter must be a folder, which for one on the Hub only `hf download` can name."""

    def located(name: str) -> tuple[str, list[str]]:
        repo, _, revision = name.partition("@")
        if (beside / name).is_dir():
            return str((beside / name).resolve()), []
        return repo, ["--revision", revision] if revision else []

    def folder(name: str) -> str:
        if name.startswith(IN_WEIGHTS):
            return f"{folder(str(recipe.weights))}/{shlex.quote(name.removeprefix(IN_WEIGHTS))}"
        place, revision = located(name)
        fetch = shlex.join(["hf", "download", place, *revision, "--quiet"])
        return shlex.quote(place) if (beside / name).is_dir() else f'"$({fetch})"'

    (weights, revision), slot = located(str(recipe.weights)), "%ADAPTER%"
    words = [*serve_command(recipe, weights, slot if recipe.adapter else None, PORT), *revision]
    return " ".join(
        shlex.quote(word.removesuffix(slot)) + folder(recipe.adapter) if word.endswith(slot) else shlex.quote(word)
        for word in words
    )
