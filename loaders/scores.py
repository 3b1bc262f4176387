"""A table of scores, from people who graded elsewhere.

It may have millions of rows, so each column is held as codes, and each distinct cell is read once.
"""

import csv
import logging
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice
from operator import getitem, itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgmbench.loaders.text_files import read_text
from bgmbench.loaders.user_tables import Columns, as_text, find_header, header_width
from bgmbench.schemas.dataset import CLEAN, PLACEBO, WHITE_NOISE
from bgmbench.schemas.errors import InputError, Problems
from bgmbench.text.markup import from_spreadsheet

logger = logging.getLogger(__name__)
Codes = NDArray[np.integer]
COLUMNS = Columns(
    ("model", "setting", "item_id", "condition", "genre", "score"), ("cluster", "repeat", "snr_db", "artist")
)
_CONTROLS = {"clean": CLEAN, "whitenoise": WHITE_NOISE, "placebo": PLACEBO}
_LIKE_CONTROLS = re.compile(
    r"(?:(?:clean|placebo|repeat|control|baseline|original|silence|none|nomusic|white|wn|babble"
    r"|(?:pink|brown|blue|gr[ae]y|gaussian|faint)?noise)s?[\d.+]*(?:db)?)+"
)
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


class Condition(NamedTuple):
    name: str
    snr_db: float | None
    """None for the clean clip and the placebo, and where the table does not say."""
    repeat: int


@dataclass(frozen=True, eq=False)
class ScoredSetting:
    """The rows of one model and setting. Items and conditions are sorted, so the order of the rows changes nothing."""

    model: str
    setting: str
    clusters: Mapping[str, str]
    """By item id."""
    conditions: tuple[Condition, ...]
    genres: Mapping[str, str]
    """By track."""
    item_of_row: Codes
    condition_of_row: Codes
    scores: NDArray[np.float64]
    """NaN where the request failed."""
    artists: Mapping[str, str] = field(default_factory=dict)
    """By track. A track whose artist the table does not give is left out."""


@dataclass(frozen=True, eq=False)
class _Table:
    path: Path
    values: dict[str, list[str]]
    """Each column's distinct cells, sorted."""
    codes: dict[str, Codes]
    lines: Codes

    def rows(self, chosen: Codes | NDArray[np.bool_]) -> "_Table":
        codes = {name: own[chosen] for name, own in self.codes.items()}
        return _Table(self.path, self.values, codes, self.lines[chosen])

    def cell(self, column: str, row: int) -> str:
        return self.values[column][int(self.codes[column][row])]

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def where(self, column: str, holds: Callable[[str], bool]) -> NDArray[np.bool_]:
        return np.array([holds(text) for text in self.values[column]], dtype=bool)[self.codes[column]]

    def distinct(self, *columns: str) -> tuple[list[int], Codes]:
        """The first row of each combination of these columns' cells, and each row's combination."""
        shape = [len(self.values[column]) for column in columns]
        combined = np.ravel_multi_index([self.codes[column] for column in columns], shape)
        _, firsts, kinds = np.unique(combined, return_index=True, return_inverse=True)
        return firsts.tolist(), kinds

    def read(self, reader: Callable[..., Any], *columns: str) -> tuple[list[Any], Codes]:
        """What `reader` makes of each combination, and each row's combination."""
        (firsts, kinds), results, problems = self.distinct(*columns), [], Problems()
        for row in firsts:
            with problems.collecting(self.place(row)):
                results.append(reader(*(self.cell(column, row) for column in columns)))
        problems.raise_any()
        return results, kinds


def read_scores(path: Path) -> list[ScoredSetting]:
    table = _read(path)
    for column in table.values:
        for row in np.flatnonzero(table.where(column, lambda text: "\n" in text))[:1]:
            raise InputError(f"{table.place(row)}: `{column}` runs over several lines; close its quotation mark")
    for column in ("model", "setting", "item_id", "condition"):
        for row in np.flatnonzero(table.where(column, lambda text: not text))[:1]:
            raise InputError(f"{table.place(row)}: `{column}` is empty; fill it in on every row")
    genres, artists = _genres(table), _artists(table)
    for column in ("model", "setting", "condition", "genre", "artist"):
        _check_spelling(table, column)
    firsts, kinds = table.distinct("model", "setting")
    in_order = sorted(range(len(firsts)), key=firsts.__getitem__)
    return [_setting(table.rows(kinds == kind), genres, artists) for kind in in_order]


def _read(path: Path) -> _Table:
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(f"{path}: is not a run folder or a table of scores; give a folder, or a .csv or .tsv file")
    delimiter, titles, header = find_header(read_text(path), COLUMNS)
    COLUMNS.check(header, path)
    _check_not_pooled(COLUMNS.named(header), path)
    names, wanted, width = COLUMNS.named(header), COLUMNS.required + COLUMNS.optional, header_width(header)
    # The last of the padded cells is empty, and stands in for a column that the table lacks.
    pick, padding = itemgetter(*(names.index(name) if name in names else -1 for name in wanted)), [""] * width
    seen: list[dict[str, int]] = [defaultdict(count().__next__) for _ in wanted]
    codes, lines = array("i"), array("i")
    for line, cells in _records(path, delimiter, titles + 1):
        if len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(
                f"{path}, line {line}: has more cells than the header; put quotes around a cell with {delimiter!r}"
            )
        codes.extend(map(getitem, seen, pick(cells + padding)))
        lines.append(line)
    table = _Table(path, {}, {}, np.asarray(lines))
    for name, cells_seen, own in zip(wanted, seen, np.asarray(codes).reshape(-1, len(wanted)).T, strict=True):
        texts = [from_spreadsheet(as_text(cell)) for cell in cells_seen]
        table.values[name] = sorted(set(texts))
        code_of = {text: code for code, text in enumerate(table.values[name])}
        table.codes[name] = np.array([code_of[text] for text in texts], dtype=np.int32)[own]
    # An empty row, or the header again where files were joined.
    is_filler = np.logical_and.reduce([table.where(name, partial(_is_no_value, name)) for name in COLUMNS.required])
    if is_filler.all():
        raise InputError(f"{path}: has no rows under its header; add them")
    return table.rows(~is_filler)


def _check_not_pooled(names: list[str], path: Path) -> None:
    """Other columns are passed over, but passing over one of these would pool what is never pooled."""
    for name in names:
        words = set(name.split("_"))
        if "snr" in words and "snr_db" not in names:
            raise InputError(f"{path}: has a column `{name}`; rename it to `snr_db`")
        if words & {"strategy", "probe"}:
            raise InputError(
                f"{path}: has a column `{name}`, whose rows would be pooled; keep only the answers to spoken "
                "questions, give each strategy its own name in `model`, and remove the column"
            )


def _is_no_value(column: str, text: str) -> bool:
    return not text or COLUMNS.named([text]) == [column]


def _records(path: Path, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    with path.open(encoding="utf-8-sig") as file:
        reader = csv.reader(islice(file, skipped, None), delimiter=delimiter, skipinitialspace=True, strict=True)
        line = skipped + 1
        try:
            for cells in reader:
                yield line, cells
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{path}, line {line}: {error}; close the quotation mark at the end of its cell") from None


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _check_spelling(table: _Table, column: str) -> None:
    """`Jazz` beside `jazz` would be reported as two genres."""
    spellings: dict[str, str] = {}
    for row in sorted(table.distinct(column)[0]):
        name = table.cell(column, row)
        if (
            _letters(name) not in (*_CONTROLS, *_BLANKS)
            and (other := spellings.setdefault(_letters(name), name)) != name
        ):
            raise InputError(f"{table.place(row)}: the {column} `{name}` is `{other}` above; spell it one way")


def _genres(table: _Table) -> dict[str, str]:
    genres: dict[str, str] = {}

    def note(condition: str, genre: str) -> None:
        if _letters(condition) in _CONTROLS:
            return
        if genre.lower() in _BLANKS or any(_LIKE_CONTROLS.fullmatch(_letters(name)) for name in (condition, genre)):
            raise InputError(
                f"`{condition}`, of the genre `{genre}`, does not look like music; name a control `clean`, "
                "`white_noise` or `placebo`, leave any other out, and give a track its own id and a genre"
            )
        if (other := genres.setdefault(condition, genre)) != genre:
            raise InputError(f"the track `{condition}` is both `{genre}` and `{other}`; give each track its own id")

    table.read(note, "condition", "genre")
    return genres


def _artists(table: _Table) -> dict[str, str]:
    artists: dict[str, str] = {}

    def note(condition: str, artist: str) -> None:
        if _letters(condition) in _CONTROLS or artist.lower() in _BLANKS:
            return
        if (other := artists.setdefault(condition, artist)) != artist:
            raise InputError(f"the track `{condition}` is by both `{artist}` and `{other}`; give it one `artist`")

    table.read(note, "condition", "artist")
    return artists


def _number(text: str) -> float | None:
    """NaN for what is not a number. Three decimals after a comma may be thousands, so they are not one."""
    if text.lower() in _BLANKS:
        return None
    plain = text.replace("−", "-")
    is_number = re.fullmatch(r"[+-]?\d+(,\d\d?|\.\d*)?([eE][+-]?\d\d?)?", plain)
    return float(plain.replace(",", ".")) + 0.0 if is_number else math.nan


def _score(text: str) -> float:
    value = {"true": 1.0, "false": 0.0}.get(text.lower(), _number(text))
    if value not in (0, 1, None):
        raise InputError(f"`score` is `{text}`; write 1 or 0, or leave it empty if the request failed")
    return math.nan if value is None else value


def _condition(typed: str, snr_text: str, repeat_text: str) -> Condition:
    name, repeat = _CONTROLS.get(_letters(typed), typed), _number(repeat_text) or 0.0
    snr_db = None if name in (CLEAN, PLACEBO) else _number(re.sub(r"(?i)\s*dB$", "", snr_text))
    if snr_db is not None and not math.isfinite(snr_db):
        raise InputError(f"`snr_db` is `{snr_text}`; write a plain number such as 10")
    if not repeat.is_integer() or repeat < 0 or (repeat and name != CLEAN):
        raise InputError(f"`repeat` is `{repeat_text}` under `{typed}`; count from 0, and repeat only `clean`")
    return Condition(name, snr_db, int(repeat))


def _setting(table: _Table, genres: Mapping[str, str], artists: Mapping[str, str]) -> ScoredSetting:
    model, setting = table.cell("model", 0), table.cell("setting", 0)
    place = f"{table.path}, {setting} of {model}"
    typed, kinds = table.read(_condition, "condition", "snr_db", "repeat")
    conditions = sorted(set(typed), key=lambda each: (each.name, each.snr_db or 0, each.repeat))
    condition_of_row = np.array([conditions.index(each) for each in typed])[kinds]
    if Condition(CLEAN, None, 0) not in conditions:
        raise InputError(
            f"{place}: has no clean twins; add rows whose `condition` is `clean`, with `repeat` 0 or empty"
        )
    if not any(each.name in genres for each in conditions):
        raise InputError(f"{place}: has no row under music; add some, or leave the setting out")
    if any(each.snr_db is not None for each in conditions):
        lacks_snr = np.array([each.snr_db is None and each.name not in (CLEAN, PLACEBO) for each in conditions])
        for row in np.flatnonzero(lacks_snr[condition_of_row])[:1]:
            raise InputError(f"{table.place(row)}: has no `snr_db`, and other mixes of {setting} do; fill it in")
    clusters, item_of_row = _clusters(table)
    if setting.lower().startswith("gsm_symbolic") and len(set(clusters.values())) == len(clusters) > 100:
        logger.warning("%s: the intervals will be too narrow; give each item's template as its `cluster`", place)
    values, kinds = table.read(_score, "score")
    scores = np.array(values)[kinds]
    _check_once(table, item_of_row * len(conditions) + condition_of_row, scores)
    return ScoredSetting(
        model, setting, clusters, tuple(conditions), genres, item_of_row, condition_of_row, scores, artists
    )


def _clusters(table: _Table) -> tuple[dict[str, str], Codes]:
    """An item with no cluster on any of its rows is its own."""
    named: dict[str, str] = {}
    for row in table.distinct("item_id", "cluster")[0]:
        item, cluster = table.cell("item_id", row), table.cell("cluster", row)
        if cluster.lower() not in _BLANKS and named.setdefault(item, cluster) != cluster:
            raise InputError(
                f"{table.place(row)}: `{item}` is in the clusters `{named[item]}` and `{cluster}`; keep one"
            )
    firsts, item_of_row = table.distinct("item_id")
    items = [table.cell("item_id", row) for row in firsts]
    return {item: named.get(item, item) for item in items}, item_of_row


def _check_once(table: _Table, cells: Codes, scores: NDArray[np.float64]) -> None:
    """A sweep may list the clean twin again with each SNR, if it is the same score."""
    order = np.argsort(cells, kind="stable")
    is_control = table.where("condition", lambda text: _CONTROLS.get(_letters(text)) in (CLEAN, PLACEBO))[order][1:]
    is_copy = is_control & (np.diff(table.codes["snr_db"][order]) != 0)
    is_copy &= np.diff(np.nan_to_num(scores, nan=-1)[order]) == 0
    for place in np.flatnonzero((np.diff(cells[order]) == 0) & ~is_copy)[:1]:
        first, again = order[place : place + 2]
        raise InputError(
            f"{table.place(again)}: scores `{table.cell('item_id', again)}` under `{table.cell('condition', again)}` "
            f"again, after line {table.lines[first]}; delete one, or tell them apart by `snr_db` or `repeat`"
        )
