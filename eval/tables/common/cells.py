"""How a table is laid out for people, and how its figures are written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bgmbench.eval.tables.common.display import NOTHING
from bgmbench.eval.tables.summary import Row

Cell = Callable[[Row], str]


@dataclass(frozen=True)
class Layout:
    title: str
    caption: str
    columns: Mapping[str, str | Cell]
    """By heading. A name stands for that column's text."""


def number(column: str, form: str = ".2f") -> Cell:
    return lambda row: NOTHING if row[column] is None else format(row[column], form)


def signed(column: str) -> Cell:
    return number(column, "+z.2f")


def count(column: str) -> Cell:
    return number(column, ",")


def interval(name: str, form: str = "+.2f") -> Cell:
    low, high = f"{name}_lo", f"{name}_hi"
    return lambda row: NOTHING if row[low] is None else f"{row[low]:{form}} to {row[high]:{form}}"


def p_value(column: str) -> Cell:
    return lambda row: "< 0.001" if row[column] is not None and row[column] < 0.001 else number(column, ".3f")(row)


def yes(column: str) -> Cell:
    return lambda row: "yes" if row[column] else "no"


def effect(heading: str, name: str) -> dict[str, Cell]:
    return {heading: signed(f"{name}_pp"), "95% interval": interval(name)}


WHO: dict[str, str | Cell] = {"Model": "model", "Setting": "setting"}
TEST = {"p": p_value("p_value"), "p, Holm": p_value("p_holm")}
