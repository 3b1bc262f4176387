"""A table as people read it: its title, its caption and the columns that fit a page. The CSV has all columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from bgmbench.eval.tables.common.cells import Cell, Label, number, signed
from bgmbench.eval.tables.common.display import TWINS, plain_zeros, way_of_asking
from bgmbench.eval.tables.common.rows import ALL, Row
from bgmbench.eval.tables.findings import TABLES
from bgmbench.eval.tables.tracks import MODEL_COLUMN


@dataclass(frozen=True)
class Shown:
    """Every cell as plain text."""

    title: str
    caption: str
    headings: list[str]
    is_text: list[bool]
    """Of each column; the others hold figures."""
    rows: list[list[str]]
    units: list[str]
    """Of each of the first columns, which name the row. Empty for text."""

    @property
    def names(self) -> int:
        """How many columns name the row."""
        return len(self.units)


_WAYS: dict[str, tuple[str, str | Cell]] = {
    "snr_db": ("SNR", Label(number("snr_db", "+g"), "dB")),
    "strategy": ("Strategy", "strategy"),
}


def shown(name: str, rows: Sequence[Row]) -> Shown:
    """The SNR and the strategy get columns if they vary, and otherwise go into the caption. Empty text gets none."""
    table = TABLES[name]
    models = dict.fromkeys(column for row in rows for column in row if column.startswith(MODEL_COLUMN))
    rows, ways = [models | row for row in rows], {way_of_asking(row) for row in rows}
    blank = (None, "", ALL) if "category" in table.columns else (None, "")
    twins = f" {TWINS}" if any(row.get("twins_left_out") for row in rows) else ""
    cells = [
        *(cell for column, cell in _WAYS.items() if len({row.get(column) for row in rows}) > 1),
        *(each for each in table.cells.items() if callable(each[1]) or any(row[each[1]] not in blank for row in rows)),
        *((model.removeprefix(MODEL_COLUMN), signed(model)) for model in models if len(models) > 1),
    ]
    cells = list(dict(cells).items())  # a table may have the strategy in any case
    names = takewhile(lambda each: isinstance(each[1], str | Label), cells)
    return Shown(
        table.title,
        table.caption + twins + (f" Asked{way}." if len(ways) == 1 and (way := ways.pop()) else ""),
        [heading for heading, _ in cells],
        [isinstance(cell, str) for _, cell in cells],
        [[row[cell] or "" if isinstance(cell, str) else plain_zeros(cell(row)) for _, cell in cells] for row in rows],
        [cell.unit if isinstance(cell, Label) else "" for _, cell in names],
    )
