"""Writing a dataset folder so that, at any moment, it is the old dataset, the new one, or plainly none.

Shards get new names and only the card names them, so readers see none of them before the card is switched.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from bgmbench.builders.dataset.card import with_card
from bgmbench.builders.dataset.disk_space import audio_bytes, require_space
from bgmbench.builders.dataset.shards import ShardJob
from bgmbench.builders.jobs.workers import Workers
from bgmbench.loaders.dataset import Dataset, open_dataset, read_rows
from bgmbench.schemas.dataset import CARD, CLEAN, MANIFEST, MIXES, RETAKES, ROOMS, TRACKS, Manifest, Shard
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.files import PARTIAL, holds_files, owning, write_file
from bgmbench.schemas.records import write_document

logger = logging.getLogger(__name__)

BUILDING = ".building"
SHARD_FILES = "data/*/*/*-" + "[0-9a-f]" * 16 + ".parquet"
# Without a card, `load_dataset` would take whatever shards it finds for the whole dataset.
UNFINISHED_CARD = b"""---
configs:
- config_name: clean
  default: true
  data_files: this-build-is-unfinished-run-its-command-again.parquet
---
This build is unfinished. Run its command again to resume it.
"""


def dataset_in(folder: Path) -> Dataset | None:
    """The finished dataset that a build would replace. A folder with other things in it is refused."""
    if (folder / MANIFEST).exists():
        return open_dataset(folder)
    if folder.is_file() or (holds_files(folder) and not (folder / BUILDING).exists()):
        raise InputError(f"{folder}: holds something other than a bgmbench dataset; choose another --out")
    return None


@dataclass(frozen=True)
class DatasetWriter:
    """Writes shards into a dataset's folder, and then the card and the manifest that make them its content."""

    folder: Path
    known: Mapping[str, Shard]
    """The shards of the dataset that was there, whose checksums need no second reading."""
    workers: Workers

    def write(self, stage: str, jobs: Iterable[ShardJob]) -> list[Shard]:
        """Runs the jobs that are not done yet, and returns the shards of all of them."""
        jobs = list(jobs)
        require_space(self.folder, sum(audio_bytes(job.samples) for job in jobs if not job.is_done(self.folder)))
        due = [job for job in jobs if not (job.is_done(self.folder) and all(s.path in self.known for s in job.planned))]
        written = self.workers.run(stage, [partial(job.run, self.folder) for job in due])
        shards = {**self.known, **{shard.path: shard for made in written for shard in made}}
        return [shards[each.path] for job in jobs for each in job.planned]

    def clipped(self, shards: Iterable[Shard]) -> dict[str, int]:
        """How many mixes of each genre reach full scale."""
        files = (self.folder / shard.path for shard in shards if shard.config == MIXES)
        rows = (row for file in files for row in read_rows(file, ["genre", "clipped_samples"]))
        counts = Counter(row["genre"] for row in rows if row["clipped_samples"])
        if counts:
            logger.warning("%d mixes reach full scale; see `clipped_samples` and `measured_snr_db`.", counts.total())
        return dict(counts)

    def finish(self, manifest: Manifest, documents: Mapping[str, bytes]) -> None:
        """Switches the folder to the new dataset, and deletes the shards that it no longer lists."""
        manifest, card = with_card(_in_order(manifest))
        for path, content in {**documents, CARD: card}.items():
            write_file(self.folder / path, content)
        write_document(self.folder / MANIFEST, manifest)
        kept = {self.folder / shard.path for shard in manifest.shards}
        for file in {*self.folder.glob(SHARD_FILES), *self.folder.rglob(PARTIAL)} - kept:
            file.unlink(missing_ok=True)
        for folder in [*self.folder.glob("data/*/*/"), *self.folder.glob("data/*/")]:
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
        (self.folder / BUILDING).unlink()


def _in_order(manifest: Manifest) -> Manifest:
    """The same shards give the same manifest, whichever commands wrote them."""
    splits, genres = (
        [*manifest.settings, TRACKS, ROOMS],
        [CLEAN, RETAKES, *(each.genre for each in manifest.recordings)],
    )
    shards = sorted(manifest.shards, key=lambda s: (s.config, splits.index(s.split), genres.index(s.genre), s.part))
    return replace(manifest, shards=tuple(shards))


@contextmanager
def writing(folder: Path, workers: Workers) -> Iterator[DatasetWriter]:
    """Locks the folder, and marks it as being built until `DatasetWriter.finish`."""
    with owning(folder):
        previous = dataset_in(folder)
        (folder / BUILDING).touch()
        if not previous:
            write_file(folder / CARD, UNFINISHED_CARD)
        yield DatasetWriter(
            folder, {shard.path: shard for shard in previous.manifest.shards} if previous else {}, workers
        )
