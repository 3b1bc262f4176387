"""Users' tables, as a spreadsheet, a program or a person saved them.

Every cell stays the text that was typed, so `007` and `None` are never turned into something else.
"""

import csv
import difflib
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bgmbench.loaders.text_files import read_text
from bgmbench.schemas.errors import InputError, Problems

DELIMITERS = ",;\t|"
TITLE_ROWS = 30
_SYNONYMS = {"license": "licence", "options": "choices"}


@dataclass(frozen=True)
class Columns:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The table's own name for some of them."""

    def named(self, header: Sequence[str]) -> list[str]:
        """Our name for each heading. A renamed column hides one that had our name by chance."""
        ours = {_plain_name(theirs): name for name, theirs in self.renamed.items()}
        names = [_plain_name(heading) for heading in header]
        return [ours.get(name, "" if name in self.renamed else name) for name in names]

    def check(self, header: Sequence[str], place: object) -> None:
        names, known = self.named(header), self.required + self.optional
        problems = Problems()
        if missing := [self.renamed.get(name, name) for name in (*self.required, *self.renamed) if name not in names]:
            found = ", ".join(header)[:200] or "nothing"
            problems.append(f"{place}: has no column `{'`, `'.join(missing)}` (found {found}); add or rename it")
        problems += [f"{place}: has two columns `{name}`; remove one" for name in known if names.count(name) > 1]
        problems.raise_any()
        for name in names:
            absent = [other for other in self.optional if other not in names and len(other) > 2]
            if name not in known and (close := difflib.get_close_matches(name, absent, n=1, cutoff=0.8)):
                raise InputError(
                    f"{place}: has a column `{name}`; rename it to `{close[0]}`, or to something unlike it"
                )


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line, for messages."""
    cells: Mapping[str, Any]
    decimal_commas: bool = False
    """Spreadsheets separate cells with semicolons where the comma is the decimal mark."""

    def text(self, column: str) -> str:
        """The cell as trimmed text; empty if there is none."""
        return as_text(self.cells.get(column))

    def number(self, column: str) -> float | None:
        if not (text := self.text(column)):
            return None
        if self.is_ambiguous_number(column) or not re.fullmatch(
            r"[+-]?[0-9]+([.,]\d{1,2}|\.\d+)?([eE][+-]?\d\d?)?", text
        ):
            raise InputError(f"`{column}` is `{text}`; write a plain number such as 12.5")
        return float(text.replace(",", "."))

    def is_ambiguous_number(self, column: str) -> bool:
        return self.decimal_commas and bool(re.fullmatch(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*", self.text(column)))


def as_text(value: object) -> str:
    if isinstance(value, float):  # a column of whole numbers with a gap is stored as floats, the gap as NaN
        value = None if value != value else f"{Decimal(repr(value)):f}".removesuffix(".0")
    text = "" if value is None else json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)
    return unicodedata.normalize("NFC", re.sub(r"\r+\n?", "\n", text).replace("\xa0", " ")).strip()


def read_table(path: Path, columns: Columns, problems: Problems) -> Iterator[Row]:
    """The rows that hold anything. A broken row goes to `problems`; a broken file raises."""
    if not path.is_file():
        raise InputError(f"{path}: no such file; correct the name")
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return rows_of(_parquet_records(path), columns)
    if suffix in (".jsonl", ".ndjson"):
        return rows_of(_json_records(path, problems), columns)
    if suffix in (".csv", ".tsv", ".txt"):
        return _delimited_rows(path, columns, problems)
    raise InputError(f"{path}: cannot read `{suffix}` files; save it as .csv, .tsv, .jsonl or .parquet")


def rows_of(records: Iterable[tuple[str, Mapping[str, Any]]], columns: Columns) -> Iterator[Row]:
    """Rows from records, each given with its place."""
    names: dict[tuple[str, ...], list[str]] = {}
    for place, record in records:
        if all(value in (None, "") for value in record.values()):
            continue
        if (header := tuple(record)) not in names:
            columns.check(header, place)
            names[header] = columns.named(header)
        yield Row(place, dict(zip(names[header], record.values(), strict=True)))


def records_in(batches: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        for index, kind in enumerate(batch.schema.types):
            if kind == pa.float32():  # widened directly, 0.1 would become 0.10000000149
                batch = batch.set_column(index, batch.schema.names[index], batch[index].cast("string").cast("float64"))
        yield from batch.to_pylist()


def _plain_name(heading: str) -> str:
    name = re.sub(r"[\W_]+", "_", heading.lower()).strip("_")
    return _SYNONYMS.get(name, name)


def _parquet_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        for number, record in enumerate(records_in(pq.ParquetFile(path).iter_batches(batch_size=64)), 1):
            yield f"{path}, row {number}", record
    except pa.ArrowException as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error}); write it again") from None


def _json_records(path: Path, problems: Problems) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            record = json.loads(line.strip() or "{}")
            json.dumps(record, ensure_ascii=False).encode()  # half a surrogate pair is no text
        except ValueError:
            record = None
        if isinstance(record, dict):
            yield f"{path}, line {number}", record
        else:
            problems.append(f"{path}, line {number}: is not a JSON object; write one object on each line")


def _delimited_rows(path: Path, columns: Columns, problems: Problems) -> Iterator[Row]:
    text = read_text(path)
    delimiter, titles, header = find_header(text, columns)
    columns.check(header, path)
    names = columns.named(header)
    reader = csv.reader(islice(io.StringIO(text), titles + 1, None), delimiter=delimiter, skipinitialspace=True)
    lines = text.split("\n")
    first = titles + 1
    try:
        for cells in reader:
            place, last = f"{path}, line {first + 1}", titles + 1 + reader.line_num
            raw, first = "\n".join(lines[first:last]), last
            if not any(cell.strip() for cell in cells) or columns.named(cells) == names:
                continue
            if not _quotes_close(raw, delimiter):
                problems.append(
                    f'{place}: a quotation mark is not closed at the end of its cell; write " as "" in quotes'
                )
            elif len(cells) > len(header) or any(cell.strip() for cell in cells[header_width(header) :]):
                problems.append(f"{place}: has more cells than the header; put quotes around a cell with {delimiter!r}")
            else:
                yield Row(place, dict(zip(names, cells, strict=False)), delimiter == ";")
    except csv.Error as error:
        raise InputError(f"{path}, line {first + 1}: {error}; close the quotation mark, or shorten the cell") from None


def find_header(text: str, columns: Columns) -> tuple[str, int, list[str]]:
    """The delimiter, the lines above the header, and the header: the first line that names the most columns."""
    wanted = {*columns.required, *columns.optional}
    candidates = [
        (delimiter, number, next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []))
        for number, line in enumerate(text.split("\n", TITLE_ROWS)[:TITLE_ROWS])
        for delimiter in DELIMITERS
    ]
    return max(candidates, key=lambda candidate: len(wanted.intersection(columns.named(candidate[2]))))


def header_width(header: Sequence[str]) -> int:
    return max(index for index, heading in enumerate(header, 1) if heading.strip())


def _quotes_close(raw: str, delimiter: str) -> bool:
    """The csv module would drop a stray quotation mark, or swallow the rows after it, without a word."""
    cell = rf' *+(?:"(?:[^"]|"")*+" *|(?!")[^{delimiter}]*+)'
    return bool(re.fullmatch(rf"{cell}(?:[{delimiter}]{cell})*+", raw))
