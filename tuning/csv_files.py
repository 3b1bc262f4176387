"""Typed rows as a CSV file."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bgmbench.schemas.files import write_file
from bgmbench.text.markup import as_csv


def write_rows(path: Path, rows: Sequence[NamedTuple]) -> None:
    """A figure that could not be had is an empty cell."""
    write_file(path, as_csv([rows[0]._fields, *(map(_cell, row) for row in rows)]))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, 4)
    return value
