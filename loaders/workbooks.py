"""The cells of an .xlsx workbook, as the text that was typed.

A spreadsheet stores `007` as a number with a format, and `3/4` as a date. Where the text can be had back, it is.
Where it cannot, the cell is `Doubtful`.
"""

import re
import warnings
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Self
from zipfile import ZipFile

from bgmbench.schemas.errors import InputError

MAX_UNPACKED_BYTES = 100_000_000
_MOST_DIGITS, _MOST_CHARACTERS = 15, 32_767  # all that a spreadsheet keeps of a number, and of a text
_RETYPE = "format the column as Text, and type it again"


class Doubtful(str):
    """The text of a cell that may not be what its author meant, with the reason and the cure."""

    reason: str

    def __new__(cls, text: object, reason: str) -> Self:
        cell = super().__new__(cls, text)
        cell.reason = reason
        return cell


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet that holds anything, by its name, without the empty columns."""
    import openpyxl

    try:
        with ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):  # of styles and extensions it drops
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"unpacked, it is over the limit of {MAX_UNPACKED_BYTES // 10**6} MB")
            # The library gives a cell's formula or its result, never both.
            with closing(openpyxl.load_workbook(path, read_only=True)) as book:
                formulas = {sheet.title: _formulas(sheet) for sheet in book.worksheets}
            sheets = openpyxl.load_workbook(path, data_only=True).worksheets
    except Exception as error:  # a damaged file raises whatever the zip, XML or cell parser does
        raise InputError(f"{path}: is not a readable workbook ({error}); save it again, or as CSV") from None
    grids = {sheet.title: _grid(sheet, formulas[sheet.title]) for sheet in sheets if sheet.sheet_state == "visible"}
    return {name: rows for name, rows in grids.items() if rows}


def _formulas(sheet: Any) -> list[tuple[int, int]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    return [(cell.row, cell.column) for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]


def _grid(sheet: Any, formulas: list[tuple[int, int]]) -> list[list[str]]:
    columns = [[_typed(cell) for cell in column] for column in sheet.iter_cols()]
    # A program that writes a formula stores no result, or 0 for every one.
    results = {(row, column): sheet.cell(row, column) for row, column in formulas}
    is_computed = any(cell.value not in (None, 0) or cell.data_type != "n" for cell in results.values())
    for (row, column), cell in results.items():
        if not is_computed or (cell.value is None and cell.data_type == "n"):
            reason = "is a formula with no stored result; write its value instead, or text that starts with = as Text"
            columns[column - 1][row - 1] = Doubtful("", reason)
    for merged in sheet.merged_cells.ranges:  # a cell merged downwards holds for each of its rows
        cells = columns[merged.min_col - 1]
        cells[merged.min_row : merged.max_row] = [cells[merged.min_row - 1]] * (merged.max_row - merged.min_row)
    return [list(row) for row in zip(*filter(any, columns), strict=True)]


def _typed(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Doubtful(value, f"is the spreadsheet's error {value}; correct or clear the cell")
    if isinstance(value, str):
        if len(value) == _MOST_CHARACTERS:
            return Doubtful(value, "was cut off at the most that a spreadsheet's cell holds; use CSV or JSON Lines")
        return value.replace("_x000D_", "")  # how a carriage return is stored
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, re.sub(r'"[^"]*"|\\.|\[[^]]*]', "", cell.number_format))
    text = str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
    return Doubtful(text, f"is stored as the date or time {text}; {_RETYPE}")


def _number(value: float, style: str) -> str:
    """`style` is the cell's number format, without its literal text."""
    number = Decimal(f"{value:.{_MOST_DIGITS}g}")
    if abs(number) >= 10**_MOST_DIGITS or "?/" in style:
        return Doubtful(value, f"is stored as the number {value}, which may be rounded; {_RETYPE}")
    if "%" in style:
        return f"{number.scaleb(2):f}%"
    return f"{number:f}".zfill(len(style) if re.fullmatch("0+", style) else 0)
