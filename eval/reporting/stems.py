"""The audio behind a report, where it can still be had. Only audio with the hashes that a run recorded is used."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from bgmbench.audio.features import Features, features_of
from bgmbench.audio.samples import Samples, sha256, to_flac
from bgmbench.eval.protocol.requests import requests
from bgmbench.eval.reporting.inputs import Inputs
from bgmbench.loaders.cache import Cache
from bgmbench.loaders.dataset import Dataset, open_dataset
from bgmbench.loaders.downloads import cache_folder
from bgmbench.loaders.music import with_known_corpora
from bgmbench.schemas import licences
from bgmbench.schemas.code import code_digest
from bgmbench.schemas.dataset import CLEAN, INPUT_SHA256, Manifest, Track
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.progress import Progress, counted, silent
from bgmbench.schemas.run import IMPORTED, Key, Run

WITHOUT = "so questions, clips or acoustic features are left out; name the run's dataset with --dataset"


@dataclass
class Stems:
    inputs: Inputs
    datasets: list[Dataset] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What could not be had. They may name paths, so they are for the terminal and not for the page."""

    @staticmethod
    def find(inputs: Inputs, named: Sequence[str | Path]) -> "Stems":
        stems = Stems(inputs, [open_dataset(name) for name in named])
        in_tables = {track for panel in inputs.panels if not panel.is_of_a_run for track in panel.genres}
        for name, dataset in zip(named, stems.datasets, strict=True):
            of_a_table = any(track.track_id in in_tables for track in dataset.manifest.tracks)
            if not of_a_table and not any(_is_of(run, dataset) for run, _ in inputs.runs):
                raise InputError(f"{name}: is not the dataset of anything here; correct --dataset, or leave it out")
        given, tried = list(stems.datasets), set[str]()
        for folder in inputs.folders:
            run, location = folder.description(), folder.dataset_location()
            if any(_is_of(run, dataset) for dataset in given):
                continue
            if not location or (Path(location).is_absolute() and not Path(location).is_dir()):
                stems.notes.append(f"{folder.path}: its dataset is gone, {WITHOUT}")
                continue
            with stems._optional():
                stems.datasets += [] if location in tried else [open_dataset(location)]
                tried.add(location)
                if not any(_is_of(run, dataset) for dataset in stems.datasets):
                    stems.notes.append(f"{folder.path}: {location} is another dataset now, {WITHOUT}")
        return stems

    @cached_property
    def tracks(self) -> dict[str, Track]:
        """Those that were asked. A table's are described by a dataset that has their ids and genres."""
        genres = {track: genre for panel in self.inputs.panels for track, genre in panel.genres.items()}
        of_runs = {(p.model, track) for p in self.inputs.panels if p.is_of_a_run for track in p.genres}
        known = [track for dataset in self.datasets for track in dataset.manifest.tracks]
        known += [t for run, _ in self.inputs.runs for t in run.tracks if (run.model.name, t.track_id) in of_runs]
        asked = {track.track_id: track for track in known if genres.get(track.track_id) == track.genre}
        for track in known:  # a licence may have been withdrawn since the run, or the other way round
            if licences.why_not_public(track.licence) and track.track_id in asked:
                asked[track.track_id] = replace(asked[track.track_id], licence=track.licence)
        return {name: with_known_corpora(track, *known) for name, track in asked.items()}

    def manifest(self, run: Run, setting: str) -> Manifest | None:
        """Returns that of the run's dataset that has this setting, if it was read."""
        manifests = (dataset.manifest for dataset in self.datasets if _is_of(run, dataset))
        return next((manifest for manifest in manifests if setting in manifest.settings), None)

    def instructions(self, run: Run, settings: Collection[str]) -> dict[str, str]:
        """The written part of each item of these settings, by the hash of its clean request."""
        found: dict[str, str] = {}
        for dataset in (dataset for dataset in self.datasets if _is_of(run, dataset)):
            with self._optional():
                items = (
                    i for name in dataset.manifest.shared_settings if name in settings for i in dataset.items(name)
                )
                found |= {item.input_sha256(item.speech_sha256): item.instruction for item in items}
        return found

    def features(self, progress: Progress = silent) -> dict[str, Features]:
        """Of each asked track whose audio can be had, by its id."""
        loops = self._asked_loops()
        names = counted(loops, len(loops), "Measuring tracks", progress)
        return {name: _features(loops[name]) for name in names}

    def _asked_loops(self) -> dict[str, Samples]:
        found: dict[str, Samples] = {}
        for dataset in self.datasets:
            with self._optional():
                for name, loop in dataset.loops().items() if len(found) < len(self.tracks) else ():
                    if name in self.tracks and name not in found and sha256(loop) == self.tracks[name].audio_sha256:
                        found[name] = loop
        return found

    def clips(self, run: Run, hashes: Mapping[Key, str]) -> dict[Key, bytes]:
        """As FLAC, each with the very samples of the request that has this `input_sha256`."""
        clips: dict[Key, bytes] = {}
        own = [dataset for dataset in self.datasets if _is_of(run, dataset)]
        for dataset in own:
            conditions = {CLEAN, *(track.track_id for track in dataset.manifest.tracks)}
            with self._optional():
                clips |= _lite_clips(dataset, run, hashes)
                due = [key for key in hashes if key not in clips and key.condition in conditions]
                for request in requests(dataset, due, run.dataset.snr_basis):
                    if request.input_sha256 == hashes[request.key]:
                        parts = [part for part in request.prompt if isinstance(part, np.ndarray)]
                        clips[request.key] = to_flac(np.concatenate(parts))
        if own and len(clips) < len(hashes):
            self.notes.append(f"{run.model.name}: the dataset lacks audio that this run heard, {WITHOUT}")
        return clips

    @contextmanager
    def _optional(self) -> Iterator[None]:
        """The tables need no audio, so a dataset that cannot be read does not stop them."""
        try:
            yield
        except InputError as error:
            self.notes.append(f"clips or acoustic features are left out: {error}")


def _lite_clips(dataset: Dataset, run: Run, hashes: Mapping[Key, str]) -> dict[Key, bytes]:
    """Returns an imported lite run's clips from the config that its user has downloaded, in place of the stems."""
    if run.engines != (IMPORTED,) or not run.is_lite:
        return {}
    clips = {}
    keys = {checksum: key for key, checksum in hashes.items()}
    for setting in dataset.manifest.lite.keys() & {key.setting for key in hashes}:
        for row in dataset.lite_rows(setting, audio=True):
            if row[INPUT_SHA256] in keys:
                clips[keys[row[INPUT_SHA256]]] = row["audio"]["bytes"]
    return clips


def _features(loop: Samples) -> Features:
    """Measures the loop, once for the same audio and code."""
    key = (sha256(loop), code_digest("audio"), version("librosa"))
    return Cache(cache_folder()).value("features", key, partial(features_of, loop), Features)


def _is_of(run: Run, dataset: Dataset) -> bool:
    recipe, hashes = dataset.manifest.recipe, {track.track_id: track.audio_sha256 for track in run.tracks}
    return (recipe.name, recipe.seed) == (run.dataset.name, run.dataset.seed) and all(
        hashes.get(track.track_id, track.audio_sha256) == track.audio_sha256 for track in dataset.manifest.tracks
    )
