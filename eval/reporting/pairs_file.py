"""A report's `pairs.parquet`. It has text only where the page could show it: see `explorer`."""

from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from bgmbench.eval.reporting.inputs import Inputs
from bgmbench.eval.reporting.pair_rows import PairRows
from bgmbench.eval.reporting.privacy import StandIns
from bgmbench.eval.reporting.stems import Stems
from bgmbench.schemas import licences
from bgmbench.schemas.dataset import Setting
from bgmbench.schemas.pairs import SOURCE_COLUMNS

PAIRS_FILE = "pairs.parquet"


def write_pairs(inputs: Inputs, stems: Stems, stand_ins: StandIns | None, file: BinaryIO) -> None:
    """Streams the pairs to `file`. With `stand_ins` it is private, and has no text at all."""
    sources = {} if stand_ins else _shareable(inputs, stems)
    rows = PairRows(inputs, lambda model, setting: (model, setting) in sources)
    schema = pa.schema([*rows.schema, *((name, pa.string()) for name in SOURCE_COLUMNS)])
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for table in rows:
            source = sources.get((table["model"][0].as_py(), table["setting"][0].as_py()))
            for name in SOURCE_COLUMNS:
                cell = pa.scalar(getattr(source, name, None) or None, pa.string())
                table = table.append_column(name, pa.repeat(cell, len(table)))
            writer.write_table(stand_ins.in_pairs(table) if stand_ins else table)


def _shareable(inputs: Inputs, stems: Stems) -> dict[tuple[str, str], Setting]:
    """By model and setting. A response may quote its question, which is shared only with its credit and canary."""
    found = {}
    for run, _ in inputs.runs:
        withheld = {item.setting for item in run.items if licences.why_not_public(item.licence)}
        for name in {item.setting for item in run.items} - withheld:
            if (source := stems.setting(run, name)) and not licences.why_not_public(source.licence):
                found[run.model.name, name] = source
    return found
