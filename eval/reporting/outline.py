"""What a report leads with, and which rows of the suites' tables it shows unasked. The files have all the rows."""

from collections.abc import Callable
from typing import NamedTuple

from bgmbench.eval.tables.common.display import percent, way_of_asking
from bgmbench.eval.tables.summary import ALL, Row, Tables

TITLES = {
    "dimensions": "Which clip is it?",
    "paradox": "The words or the voice?",
    "listening": "Does it listen?",
    "accuracy": "Accuracy without music",
}
"""Of a page, by the table that it leads with."""


class Excerpt(NamedTuple):
    name: str
    rows: list[Row]


def _is_plain(row: Row) -> bool:
    return bool(row["strategy"] == "plain")


def _is_mean(row: Row) -> bool:
    return row["setting"] == ALL and row["category"] in (ALL, None)


_SHOWN: dict[str, Callable[[Row], bool]] = {
    "dimensions": _is_plain,
    "candidates": lambda row: _is_plain(row) and _is_mean(row),
    "positions": lambda row: _is_plain(row) and row["significant"],
    "choose_music": lambda row: _is_plain(row) and ALL in (row["category"], row["candidates"]),
    "paradox": _is_plain,
    "paradox_music": _is_plain,
    "listening": _is_plain,
    "errors": _is_plain,
    "answerable": lambda row: row["significant"],
    "answerable_counts": lambda row: row["setting"] == ALL,
    "strategies": _is_mean,
    "judge": _is_mean,
}
_FAILINGS = {
    "accuracy": {"unparsed_pct": "unparsed", "truncated_pct": "truncated"},
    "listening": {"no_audio_unparsed_pct": "unparsed with no audio", "noise_only_unparsed_pct": "unparsed with noise"},
}


def main_table(tables: Tables) -> str | None:
    """None for a report that leads with the effect of music."""
    if suite := next((name for name in ("dimensions", "paradox") if tables[name]), None):
        return suite
    if any(row["items"] for row in tables["errors"]):
        return "listening"
    if tables["overall"] or not tables["accuracy"]:
        return None
    controlled, answered = (
        [row["items"] for row in tables[name] if _is_plain(row) and _is_mean(row)] for name in ("listening", "accuracy")
    )
    return "listening" if controlled == answered else "accuracy"  # controls on a few items must not speak for all


def excerpts(tables: Tables) -> list[Excerpt]:
    """The main table first. One that has nothing to show is there without rows."""
    found = {name: list(filter(is_shown, tables[name])) for name, is_shown in _SHOWN.items() if tables[name]}
    main = main_table(tables)
    if main == "accuracy":
        is_alone = len({row["setting"] for row in tables[main]} - {ALL}) == 1
        found[main] = [row for row in tables[main] if _is_plain(row) and not (is_alone and _is_mean(row))]
    elif main is None and (unmixed := without_music(tables)):
        found["accuracy"] = unmixed
    return [Excerpt(name, found[name]) for name in sorted(found, key=lambda name: name != main)]


def without_music(tables: Tables) -> list[Row]:
    """The accuracy of each setting that the summary lacks."""
    mixed = {(row["model"], row["setting"], row["strategy"]) for row in tables["summary"]}
    own = (row for row in tables["accuracy"] if row["setting"] != ALL)
    return [row for row in own if (row["model"], row["setting"], row["strategy"]) not in mixed]


def gaps(tables: Tables) -> list[str]:
    """A line for each setting that lacks answers in a table that needs no pairs."""
    shown = tables if main_table(tables) else tables | {"accuracy": without_music(tables)}
    return [
        f"{row['model']}, {row['setting']}{way_of_asking(row)}: `{name}` lacks {row['missing']:,} of its items"
        for name in ("accuracy", "listening", "errors")
        for row in shown[name]
        if row["missing"] and row["setting"] != ALL
    ]


def failings(tables: Tables) -> list[str]:
    """A line for each model whose responses were cut off or could not be read, which lowers the figures up front."""
    return [
        f"{row['model']}{way_of_asking(row)}: {'; '.join(shares)}"
        for name, columns in _FAILINGS.items()
        for row in filter(_is_mean, tables[name] if main_table(tables) or name == "listening" else ())
        if (shares := [f"{percent(row[column])}% {what}" for column, what in columns.items() if row[column]])
    ]
