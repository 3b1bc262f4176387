"""What a report says unasked: its opening sentence, its sections and its warnings. The files have all the rows."""

from typing import Any, NamedTuple

from bgmbench.eval.tables.accuracy import without_music
from bgmbench.eval.tables.common.display import percent, way_of_asking
from bgmbench.eval.tables.common.rows import ALL, Row
from bgmbench.eval.tables.common.sentences import is_mean
from bgmbench.eval.tables.common.table import Findings, Table
from bgmbench.eval.tables.findings import TABLES
from bgmbench.eval.tables.overall import headline

_FAILINGS = {
    "accuracy": {"unparsed_pct": "unparsed", "truncated_pct": "truncated"},
    "listening": {"no_audio_unparsed_pct": "unparsed with no audio", "noise_only_unparsed_pct": "unparsed with noise"},
}


class Section(NamedTuple):
    """A table's part of the page."""

    table: Table[Any]
    headline: str
    rows: list[Row]


def finding(found: Findings) -> str:
    """What the report opens with: the headline of its leading table."""
    sentence = _section(TABLES[found.lead], found).headline
    return f"{sentence} {headline(None)}" if found.lead == "accuracy" and found["summary"] else sentence


def sections(found: Findings, per_view: bool) -> list[Section]:
    """Of the tables that have something to show, the leading one first."""
    filled = (table for table in TABLES.values() if found[table.name] and table.per_view == per_view)
    each = (_section(table, found) for table in sorted(filled, key=lambda table: table.name != found.lead))
    return [own for own in each if own.rows or own.table.if_none or (own.table.figure and not own.table.excerpt)]


def _section(table: Table[Any], found: Findings) -> Section:
    said, rows = table.headline(found) if table.headline else "", table.excerpt(found) if table.excerpt else []
    return Section(table, said if rows or not table.if_none else table.if_none, rows)


def gaps(found: Findings) -> list[str]:
    """A line for each setting that lacks answers in a table that needs no pairs."""
    shown = found.tables | ({"accuracy": without_music(found)} if found.lead == "overall" else {})
    return [
        f"{row['model']}, {row['setting']}{way_of_asking(row)}: `{name}` lacks {row['missing']:,} of its items"
        for name in ("accuracy", "listening", "errors")
        for row in shown[name]
        if row["missing"] and row["setting"] != ALL
    ]


def failings(found: Findings) -> list[str]:
    """A line for each model whose responses were cut off or could not be read, which lowers the figures up front."""
    return [
        f"{row['model']}{way_of_asking(row)}: {'; '.join(shares)}"
        for name, columns in _FAILINGS.items()
        for row in filter(is_mean, found[name] if found.lead != "overall" or name == "listening" else ())
        if (shares := [f"{percent(row[column])}% {what}" for column, what in columns.items() if row[column]])
    ]
