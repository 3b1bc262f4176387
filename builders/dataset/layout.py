"""Where a dataset's rows go, and which columns they have."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from bgmbench.schemas.columns import AUDIO, Column, columns_of
from bgmbench.schemas.dataset import DATASET_FORMAT, MIXES, SUITE_COLUMNS, TRACKS, Mix, Shard, SpokenItem, Track
from bgmbench.schemas.files import file_sha256
from bgmbench.schemas.records import digest

ITEMS_PER_SHARD = 100  # about 250 MB for a genre of five tracks
ONLY_IN_MANIFEST = ("kind", "training_corpora")
"""Fields of a track that are no columns: a config's files must all have the same, and stored ones lack these."""


def columns_for(config: str, suite: str | None = None, own: Iterable[str] = ()) -> list[Column]:
    """The Parquet columns of a config. A suite's dataset has a few more than others. `own` are the user's."""
    if config == MIXES:
        return list(columns_of(Mix))
    if config == TRACKS:
        return [AUDIO, *(column for column in columns_of(Track) if column.name not in ONLY_IN_MANIFEST)]
    mix_only = [column for column in columns_of(Mix) if column.name not in SpokenItem.__struct_fields__]
    of_item = [column for column in columns_of(SpokenItem) if suite or column.name not in SUITE_COLUMNS]
    return [AUDIO, *of_item, *mix_only, *(Column(name, "string", "From the table of questions.") for name in own)]


@dataclass(frozen=True)
class PlannedShard:
    """A shard that may not be written yet."""

    config: str
    split: str
    genre: str
    part: int
    content: str
    """A digest of everything that decides its rows."""

    @staticmethod
    def of(config: str, split: str, genre: str, part: int, *inputs: object) -> "PlannedShard":
        """The shard whose name ends in a digest of `inputs`."""
        return PlannedShard(config, split, genre, part, digest(DATASET_FORMAT, *inputs)[:16])

    @property
    def path(self) -> str:
        prefix = f"{self.genre}-" if self.config != self.genre else ""
        return f"data/{self.config}/{self.split}/{prefix}{self.part:05}-{self.content}.parquet"

    def written(self, folder: Path) -> Shard:
        """The manifest's entry for it, read from its file."""
        file = folder / self.path
        rows, size = pq.read_metadata(file).num_rows, file.stat().st_size
        return Shard(self.path, self.config, self.split, self.genre, self.part, rows, size, file_sha256(file))
