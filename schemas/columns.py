"""Records as Parquet columns that `datasets` understands, without importing it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import inspect

from bgmbench.schemas.files import replacing
from bgmbench.schemas.records import Record

_DTYPES = {
    inspect.StrType: "string",
    inspect.LiteralType: "string",
    inspect.IntType: "int64",
    inspect.FloatType: "float64",
    inspect.BoolType: "bool",
}
AUDIO_ROWS_PER_GROUP = 20  # the Hub's viewer fails on row groups of hundreds of MB


@dataclass(frozen=True)
class Column:
    """One column of a dataset."""

    name: str
    dtype: str
    description: str = ""
    is_list: bool = False

    @property
    def arrow(self) -> pa.DataType:
        """Its type in the Parquet file."""
        if self.dtype == "audio":
            return pa.struct({"bytes": pa.binary(), "path": pa.string()})
        return pa.list_(pa.type_for_alias(self.dtype)) if self.is_list else pa.type_for_alias(self.dtype)

    @property
    def feature(self) -> dict[str, Any]:
        """Its type as `datasets` reads it from the file's metadata."""
        if self.dtype == "audio":
            return {"_type": "Audio", "sampling_rate": 16_000}
        value = {"_type": "Value", "dtype": self.dtype}
        return {"_type": "Sequence", "feature": value} if self.is_list else value  # `List` breaks datasets 3.6

    @property
    def card_feature(self) -> dict[str, Any]:
        """Its type as `datasets` reads it from the card's header."""
        if self.dtype == "audio":
            return {"name": self.name, "dtype": {"audio": {"sampling_rate": 16_000}}}
        return {"name": self.name, "sequence" if self.is_list else "dtype": self.dtype}


AUDIO = Column("audio", "audio", "16 kHz mono 16-bit FLAC.")


@cache
def columns_of(kind: type[Record]) -> tuple[Column, ...]:
    """A column for each field of a record, with the field's description. A dictionary is no column."""
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    fields = (field for field in info.fields if not isinstance(field.type, inspect.DictType))
    return tuple(_column(field.name, field.type) for field in fields)


def as_row(record: Record) -> dict[str, Any]:
    """The record's fields by name."""
    return msgspec.structs.asdict(record)


def write_parquet(path: Path, columns: Sequence[Column], rows: Iterable[dict[str, Any]]) -> None:
    """Streams the rows to a file that is whole or absent. A column that a row lacks is null."""
    features = {column.name: column.feature for column in columns}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    schema = pa.schema({column.name: column.arrow for column in columns}, metadata)
    # FLAC does not compress further.
    options = {
        "compression": "none",
        "use_dictionary": False,
        "write_batch_size": 1,  # or a whole row group becomes one page, which is slow to gather
        "write_statistics": [c.name for c in columns if c != AUDIO],
    }
    pending, group = iter(rows), AUDIO_ROWS_PER_GROUP if AUDIO in columns else 20_000
    with (
        replacing(path) as file,
        pq.ParquetWriter(file, schema, write_page_index=True, **(options if AUDIO in columns else {})) as writer,
    ):
        while batch := list(islice(pending, group)):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def _column(name: str, kind: inspect.Type, description: str = "", is_list: bool = False) -> Column:
    match kind:
        case inspect.Metadata():
            return _column(name, kind.type, description or (kind.extra_json_schema or {})["description"], is_list)
        case inspect.UnionType():
            return _column(
                name, next(t for t in kind.types if not isinstance(t, inspect.NoneType)), description, is_list
            )
        case inspect.VarTupleType():
            return _column(name, kind.item_type, description, is_list=True)
    return Column(name, _DTYPES[type(kind)], description, is_list)
