"""A submitted setting's scores, published so that later submissions need not download and grade its responses.

`reproduce` never uses them. It grades the responses, and names a file that says otherwise.
"""

import io
from collections.abc import Sequence
from itertools import starmap

import pyarrow as pa
import pyarrow.parquet as pq

from bgmbench.eval.grading import GRADER_VERSION
from bgmbench.eval.panels.scores import Score
from bgmbench.schemas.dataset import GradedItem
from bgmbench.schemas.records import digest
from bgmbench.schemas.run import Key

Scores = Sequence[tuple[Key, Score]]
_MADE_FROM = b"made_from"


def scores_path(run_id: str, setting: str) -> str:
    return f"tables/scores/{run_id}/{setting}.scores.parquet"


def made_from(items: Sequence[GradedItem], responses_sha256: str) -> bytes:
    """A digest of all that the scores depend on."""
    return digest(GRADER_VERSION, Key._fields, Score._fields, items, responses_sha256).encode()


def scores_file(scores: Scores, origin: bytes) -> bytes:
    """Parquet, with a row for each score. `origin` is what `made_from` gave."""
    file = io.BytesIO()
    pq.write_table(pa.table(_columns(scores), metadata={_MADE_FROM: origin}), file, compression="zstd")
    return file.getvalue()


def read_scores(content: bytes, origin: bytes) -> Scores | None:
    """None if the file is damaged, or was made from something else."""
    table = _table(content)
    if (table.schema.metadata or {}).get(_MADE_FROM) != origin:
        return None
    keys, scores = (zip(*(table[name].to_pylist() for name in kind._fields), strict=True) for kind in (Key, Score))
    return list(zip(starmap(Key, keys), starmap(Score, scores), strict=True))


def same_scores(published: bytes, recomputed: bytes) -> bool:
    """A column that a later bgmbench adds is no difference."""
    theirs, ours = _table(published).to_pydict(), _table(recomputed).to_pydict()
    return bool(theirs) and all(ours.get(name) == column for name, column in theirs.items())


def _columns(scores: Scores) -> dict[str, list[object]]:
    return {
        name: [row[side][place] for row in scores]
        for side, names in enumerate((Key._fields, Score._fields))
        for place, name in enumerate(names)
    }


def _table(content: bytes) -> pa.Table:
    try:
        return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    except (OSError, pa.ArrowException):
        return pa.table({})
