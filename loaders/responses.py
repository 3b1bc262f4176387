"""A table of responses that someone made with their own harness."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bgmbench.loaders.user_tables import Columns, Row, read_table
from bgmbench.schemas.dataset import CLEAN, PLACEBO
from bgmbench.schemas.errors import InputError, Problems
from bgmbench.schemas.recipe import HIGHEST_SNR_DB, LOWEST_SNR_DB
from bgmbench.schemas.records import suggest
from bgmbench.schemas.run import PLACEBO_SNR_DB, Key

COLUMNS = Columns(("item_id", "setting", "condition", "response"), ("snr_db", "repeat", "finish_reason"))
MOST_REPEATS = 100
Finish = Literal["stop", "length", "error"]
_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), "stop"),
    **dict.fromkeys(("length", "max_tokens"), "length"),
    **dict.fromkeys(("error", "abort", "content_filter"), "error"),
}


@dataclass(frozen=True)
class Given:
    place: str
    key: Key
    text: str | None
    """None if the request failed."""
    finish_reason: Finish | None


def read_responses(path: Path, default_snr_db: float) -> list[Given]:
    problems, rows = Problems(), []
    has_nulls = path.suffix.lower() in (".jsonl", ".ndjson", ".parquet")
    for row in read_table(path, COLUMNS, problems):
        if "snr" in row.cells and "snr_db" not in row.cells:
            raise InputError(f"{path}: has a column `snr`; rename it to `snr_db`")
        for column, usual in (("probe", "answer"), ("strategy", "plain")):
            if row.text(column) not in ("", usual):
                raise InputError(f"{row.place}: `{column}` is `{row.text(column)}`; import only rows with `{usual}`")
        with problems.collecting(row.place):
            rows.append(Given(row.place, _key(row, default_snr_db), *_outcome(row, has_nulls)))
    problems.raise_any()
    return rows


def unknown_parts(key: Key, items: Mapping[str, Container[str]], conditions: list[str]) -> Iterator[str]:
    if key.setting not in items:
        yield f"the dataset has no setting `{key.setting}`; {suggest(key.setting, list(items))}"
    elif key.item_id not in items[key.setting]:
        yield f"{key.setting} has no item `{key.item_id}`; copy its `item_id` from the dataset"
    elif key.condition not in conditions:
        yield f"the dataset has no condition `{key.condition}`; give `clean`, `white_noise`, `placebo` or a track id"
    elif key.repeat and key.condition != CLEAN:
        yield "only `clean` has repeats; give the others repeat 0"
    elif key.condition == PLACEBO and key.snr_db != PLACEBO_SNR_DB:
        yield f"the placebo is at {PLACEBO_SNR_DB:+g} dB; call other noise `white_noise`"


def _key(row: Row, default_snr_db: float) -> Key:
    condition, repeat = row.text("condition"), row.number("repeat") or 0
    if repeat not in range(MOST_REPEATS):
        raise InputError(f"`repeat` is {repeat:g}; count the clean requests from 0 to {MOST_REPEATS - 1}")
    snr_db = None
    if condition != CLEAN:
        if (snr_db := row.number("snr_db")) is None:
            snr_db = PLACEBO_SNR_DB if condition == PLACEBO else float(default_snr_db)
        if not LOWEST_SNR_DB <= snr_db <= HIGHEST_SNR_DB:
            raise InputError(f"`snr_db` is {snr_db:g}; it must be between {LOWEST_SNR_DB} and {HIGHEST_SNR_DB}")
    return Key(row.text("setting"), row.text("item_id"), condition, snr_db, int(repeat))


def _outcome(row: Row, has_nulls: bool) -> tuple[str | None, Finish | None]:
    """An empty cell is how a CSV file shows a failed request, so it is a response only with a `finish_reason`."""
    cell, stated = row.cells.get("response"), row.text("finish_reason")
    if stated and stated.lower() not in _FINISHES:
        raise InputError(f"`finish_reason` is `{stated}`; write `stop`, `length` or `error`")
    if isinstance(cell, dict | list):
        raise InputError("`response` is not text; give only what the model wrote")
    text = cell if isinstance(cell, str) else row.text("response")  # untrimmed, because IFEval grades the layout
    finish = _FINISHES.get(stated.lower())
    if finish == "error" or not (text or (cell == "" if has_nulls else finish)):
        return None, "error"
    return text, finish
