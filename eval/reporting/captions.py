"""A table as people read it: its title, its caption and the columns that fit a page; and the note on its figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from bgmbench.eval.protocol.strategies import PLAIN
from bgmbench.eval.tables.columns.column import Column, points
from bgmbench.eval.tables.columns.shared import VIEW
from bgmbench.eval.tables.common.display import TWINS, at_snrs, plain_zeros, way_of_asking
from bgmbench.eval.tables.common.rows import ALL, Row
from bgmbench.eval.tables.common.table import BACKGROUND, Findings, Table
from bgmbench.eval.tables.common.wording import reworded
from bgmbench.eval.tables.findings import TABLES
from bgmbench.eval.tables.sounds.tracks import MODEL_COLUMN
from bgmbench.schemas.dataset import MUSIC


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


def shown(name: str, rows: Sequence[Row], sound: str = MUSIC) -> Shown:
    """Returns some rows of a table as text. An SNR and a strategy that all of them share go into the caption.

    `sound` is what its title, caption and headings call the background.
    """
    table = TABLES[name]
    models = dict.fromkeys(column for row in rows for column in row if column.startswith(MODEL_COLUMN))
    rows = [models | row for row in rows]
    columns = _columns(table, rows)
    if len(models) > 1:
        columns += [points(model, model.removeprefix(MODEL_COLUMN), "One model's change") for model in models]
    cells = [(column, heading, cell) for column in columns for heading, cell in column.cells.items()]
    names = takewhile(lambda column: column.is_text or column.unit, columns)
    return Shown(
        reworded(table.title, sound),
        reworded(_caption(table, rows), sound),
        [heading if column.name in models else reworded(heading, sound) for column, heading, _ in cells],
        [column.is_text and not column.unit for column, _, _ in cells],
        [[cell(row) if column.is_text else plain_zeros(cell(row)) for column, _, cell in cells] for row in rows],
        [column.unit for column in names],
    )


def figure_note(table: Table, found: Findings) -> str:
    """Returns what a figure's file says of how its answers were asked for, such as `Music at +10 dB SNR`."""
    if table.across_snrs:
        return ""  # the SNR is its horizontal axis
    rows = table.rows_in(found)
    snrs_db = {row["snr_db"] for row in rows if row["snr_db"] is not None}
    if snrs_db:
        aside = ", where there is any," if any(row["snr_db"] is None for row in rows) else ""
        note = f"{found.sound.capitalize()}{aside} {at_snrs(snrs_db)}"
    elif table.per_view or "pairs" in table.types:
        note = "SNR not stated"
    else:
        note = "No background"
    strategy = rows[0].get("strategy", PLAIN)
    return f"{note}, strategy {strategy}" if table.per_view and strategy != PLAIN else note


def _columns(table: Table, rows: Sequence[Row]) -> list[Column]:
    """Returns the background, SNR and strategy if they vary, and then the table's columns, without blank text."""
    varying = [column for column in (BACKGROUND, *VIEW) if len({row.get(column.name) for row in rows}) > 1]
    blank = (None, "", ALL) if "category" in table.types else (None, "")

    def is_blank(column: Column) -> bool:
        return column.is_text and not column.unit and all(row[column.name] in blank for row in rows)

    return varying + [column for column in table.shown if column not in varying and not is_blank(column)]


def _caption(table: Table, rows: Sequence[Row]) -> str:
    caption = table.caption
    if any(row.get("twins_left_out") for row in rows):
        caption += f" {TWINS}"
    ways = {way_of_asking(row) for row in rows}
    if len(ways) == 1 and any(ways):
        caption += f" Asked{ways.pop()}."
    return caption
