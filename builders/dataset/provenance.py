"""What a manifest says of how its dataset was made, with no path or name from this machine."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from msgspec.structs import replace

from bgmbench.builders.commands.inputs import Inputs
from bgmbench.schemas.dataset import Setting
from bgmbench.schemas.files import file_sha256
from bgmbench.schemas.recipe import PACKAGED_MUSIC, Recipe

_PACKAGES = ("bgmbench", "av", "numpy", "num2words", "pyarrow", "soundfile", "soxr")
_EXTRAS = ("coqui-tts", "onnxruntime", "piper-tts", "torch", "transformers")


def software() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in (*_PACKAGES, *_EXTRAS):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions


def resolved(inputs: Inputs, built: Mapping[str, Setting]) -> Recipe:
    """The recipe as it was built. A file is named by its checksum, and a model by its revision."""
    recipe, whisper = inputs.file.recipe, inputs.studio.whisper

    def checksum(name: str) -> str:
        return f"sha256:{file_sha256(inputs.file.folder / name)}"

    settings = {
        name: replace(options, items=built[name].items, file=options.file and checksum(options.file))
        for name, options in recipe.settings.items()
        if name in built
    }
    return replace(
        recipe,
        music=recipe.music if recipe.music in PACKAGED_MUSIC else checksum(recipe.music),
        settings=settings,
        voice=recipe.voice and replace(recipe.voice, model=tuple(files.voice.name for files in inputs.voices)),
        check=replace(recipe.check, model=whisper.identity if whisper else "none"),
    )


def licence_texts(inputs: Inputs) -> dict[str, bytes]:
    """The upstream licence files that travel with the questions, by their path in the dataset."""
    return {
        licence_path(each.setting): each.licence_file.read_bytes() for each in inputs.questions if each.licence_file
    }


def licence_path(setting: str) -> str:
    return f"licences/{setting}.txt"
