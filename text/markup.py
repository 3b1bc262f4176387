"""Users' and models' text, kept as text in each kind of document."""

import csv
import io
import re
from collections.abc import Iterable


def markdown_text(value: object) -> str:
    """The value as one line of Markdown, safe in a table's cell. An underscore inside a word needs no escape."""
    return re.sub(r"[\\`*\[\]<>|&#~$!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).split()))


def spreadsheet_text(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would otherwise run it as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def from_spreadsheet(cell: str) -> str:
    """The text without the apostrophe that `spreadsheet_text` puts before it."""
    return cell[1:] if cell and cell == spreadsheet_text(cell[1:]) else cell


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """The rows as UTF-8 CSV in which no text is a formula."""
    text = io.StringIO()
    cells = ([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue().encode()


def byte_size(size: float) -> str:
    """A number of bytes in decimal MB or GB, such as `1.5 GB`."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def time_span(seconds: float) -> str:
    """A rough time, such as `2.5 hours`: two figures, in the largest unit of which there are two."""
    units = {"days": 86_400, "hours": 3600, "minutes": 60}
    unit, size = next(((unit, size) for unit, size in units.items() if seconds >= 2 * size), ("s", 1))
    return f"{float(f'{seconds / size:.2g}'):g} {unit}"
