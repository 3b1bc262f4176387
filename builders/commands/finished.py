"""Knowing at a glance that a build has nothing to do.

A build that ends leaves a note in the cache, of everything that it started from and of the folder as it left it.
If anything differs from the note, the build takes its usual course, which redoes only what it must.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from bgmbench.builders.backgrounds.tracks import recordings_of
from bgmbench.builders.commands.inputs import fetch_voices, fetch_whisper
from bgmbench.builders.jobs.cache import Cache
from bgmbench.builders.jobs.software import source_digest, versions
from bgmbench.builders.recipes.reading import BUILT_IN, RecipeFile, read_recipe
from bgmbench.builders.suites import task_for
from bgmbench.loaders.dataset import chosen_settings
from bgmbench.loaders.downloads import Download, cache_folder
from bgmbench.loaders.hub_tables import pinned
from bgmbench.loaders.music import Recording
from bgmbench.loaders.questions import read_questions
from bgmbench.schemas.errors import Problems
from bgmbench.schemas.files import LOCK
from bgmbench.schemas.records import digest


def fingerprint(
    recipe: str | Path, settings: Sequence[str] | None, items: int | None, stems_only: bool, sources: Path
) -> str | None:
    """Changes with anything that the dataset depends on. None for bad input, which the build itself reports."""
    problems = Problems()
    with problems.collecting():
        file = read_recipe(recipe, problems)
        chosen = chosen_settings(list(file.recipe.settings), settings, recipe)
        questions = [(setting, _questions(file, setting)) for setting in chosen]
        tracks = [_track(recording, sources) for recording in recordings_of(file, problems)]
        voices, whisper = [files.voice for files in fetch_voices(file)], fetch_whisper(file)
        tables = _stamp(file.path), _stamp(file.folder / file.recipe.music)
        program = versions(), source_digest()
        if not problems:
            return digest(items, stems_only, tables, questions, tracks, voices, whisper and whisper.identity, program)
    return None


def is_finished(folder: Path, inputs: str | None) -> bool:
    return inputs is not None and Cache(cache_folder()).holds("builds", (inputs, _stamps(folder)))


def note_finished(folder: Path, inputs: str | None) -> None:
    Cache(cache_folder()).value("builds", (inputs, _stamps(folder)), lambda: True, bool)


def _questions(file: RecipeFile, setting: str) -> object:
    options = file.recipe.settings[setting]
    if suite := file.recipe.suite:
        return dict(task_for(suite, setting, file).sources)
    if setting in BUILT_IN:
        return None  # the code pins its files by checksum
    if options.dataset:
        options = replace(options, dataset=pinned(options.dataset))
    clips = (clip for _, item in read_questions(setting, options, file.folder, Problems()) for clip in item.clips)
    recordings = [_stamp(Path(clip.recording)) for clip in clips if clip.recording]
    return options.dataset or _stamp(file.folder / str(options.file)), recordings


def _track(recording: Recording, sources: Path) -> object:
    is_pinned = isinstance(recording.file, Download) and recording.sha256
    return is_pinned or _stamp(recording.fetch(sources))


def _stamps(folder: Path) -> list[object]:
    walk = os.walk(folder, followlinks=True)  # `data` may have been moved to a larger disk
    return [_stamp(path) for path in sorted(Path(at, name) for at, _, names in walk for name in names if name != LOCK)]


def _stamp(path: Path) -> object:
    """Every write or replacement changes it. Unlike the time of modification, `ctime` cannot be set back."""
    if not path.is_file():
        return None
    status = path.stat()
    return path.resolve().as_uri(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
