"""Typed rows as a CSV file."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bgmbench.schemas.files import write_file


def write_rows(path: Path, rows: Sequence[NamedTuple]) -> None:
    """A figure that could not be had is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows([rows[0]._fields, *([_cell(value) for value in row] for row in rows)])
    write_file(path, text.getvalue().encode())


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, 4)
    return value
