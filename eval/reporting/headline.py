"""What was found, in one sentence that claims no more than the interval allows."""

from collections.abc import Sequence

from bgmbench.eval.reporting.outline import main_table
from bgmbench.eval.tables.common.display import at_snr
from bgmbench.eval.tables.summary import ALL, Row, Tables
from bgmbench.schemas.dataset import PLACEBO, WHITE_NOISE

_CONTROLS = {
    "repeat": ("asking again", "repeat_flip_pct"),
    PLACEBO: ("faint noise", "placebo_flip_pct"),
    WHITE_NOISE: ("white noise", "noise_flip_pct"),
}


def finding(tables: Tables) -> str:
    """Of the table that the report leads with."""
    if (main := main_table(tables)) is None:
        uneven = any(row["fewest_tracks"] != row["most_tracks"] for row in tables["summary"])
        weights = " Some items have more tracks than others, and weigh more." if uneven else ""
        return headline(tables["overall"][0]) + weights if tables["overall"] else headline(None)
    means = (row for row in tables[main] if row["category"] in (ALL, None) and row.get("setting", ALL) == ALL)
    if not (rows := [row for row in means if row["strategy"] == "plain" and row["items"]]):
        return "No question has an answer yet, so there is nothing to report."
    if len({row["question_set"] for row in rows}) > 1:
        return f"The {len(rows)} models were asked different questions, so their figures cannot be compared."
    said = {"dimensions": _choosing, "paradox": _paradox, "listening": _listening, "accuracy": _accuracy}[main](rows)
    missing = sum(row["missing"] for row in rows)
    sentence = (f"across {len(rows)} models, " if rows[1:] else "") + said
    sentence += f", with {missing:,} of the items still missing." if missing else "."
    return (
        sentence[0].upper() + sentence[1:] + (f" {headline(None)}" if main == "accuracy" and tables["summary"] else "")
    )


def headline(overall: Row | None) -> str:
    """Of a row of the `overall` table."""
    if overall is None:
        return "No answer under music has a clean twin yet, so there is nothing to compare."
    scope = " and ".join(f"{overall[name]} {name}" for name in ("models", "settings") if overall[name] > 1)
    music = f"{f'Across {scope}, music' if scope else 'Music'}{at_snr(overall['snr_db'])}"
    flips = f"flipped {overall['flip_pct']:.1f}% of answers ({_floors(overall)})"
    missing = f", with {overall['missing']:,} of the pairs still missing" if overall["missing"] else ""
    return f"{music} {flips} and {_change(overall)}{missing}."


def _floors(row: Row) -> str:
    """A rate from other questions than the music's is no floor for it."""
    partial = [_CONTROLS[control][0] for control in row["partial_controls"].split()]
    rates = [
        f"{name} {row[key]:.1f}%" for name, key in _CONTROLS.values() if name not in partial and row[key] is not None
    ]
    caveat = f"controls that cover only part of the same questions: {', '.join(partial)}" if partial else ""
    return "; ".join(filter(None, [", ".join(rates), caveat])) or "no control was run"


def _change(row: Row) -> str:
    change, low, high = row["change_pp"], row["change_lo"], row["change_hi"]
    if low is None:
        return f"changed accuracy by {change:+.2f} points, in a sample too small or too uniform for an interval"
    interval = f"95% interval for these tracks: {low:+.2f} to {high:+.2f}"
    if low <= 0 <= high:
        return f"changed accuracy by {change:+.2f} points, which cannot be told from zero ({interval})"
    return f"{'raised' if change > 0 else 'lowered'} accuracy by {abs(change):.2f} points ({interval})"


def _accuracy(rows: Sequence[Row]) -> str:
    return f"without music, accuracy was {_against_chance(rows)}"


def _choosing(rows: Sequence[Row]) -> str:
    return f"the right clip was chosen in {_figure(rows, 'accuracy_pct', 'of answers')}{_chance(rows)}"


def _paradox(rows: Sequence[Row]) -> str:
    words = f"{_figure(rows, 'words_pct', 'of answers')} followed the words"
    gap = f"; agreeing words changed it by {_figure(rows, 'gap_pp')}" if all(row["twins"] for row in rows) else ""
    return f"where the words contradict the voice, {words} and accuracy was {_against_chance(rows)}{gap}"


def _listening(rows: Sequence[Row]) -> str:
    controls = {"vs_no_audio_pp": "against no audio", "vs_noise_only_pp": "against noise"}
    gains = [_figure(rows, name, text) for name, text in controls.items() if all(r[name] is not None for r in rows)]
    adds = f"; the audio changed it by {' and '.join(gains)}"
    return f"with the audio, accuracy was {_figure(rows, 'audio_pct')}{_chance(rows)}{adds if gains else ''}"


def _against_chance(rows: Sequence[Row]) -> str:
    return _figure(rows, "accuracy_pct") + _chance(rows)


def _chance(rows: Sequence[Row]) -> str:
    return f", against {_figure(rows, 'chance_pct')} by chance" if all(row["chance_pct"] for row in rows) else ""


def _figure(rows: Sequence[Row], column: str, after: str = "") -> str:
    """One model's with its interval, or the range of several models'."""
    name, _, unit = column.rpartition("_")
    form, sign = (".1f", "%") if unit == "pct" else ("+z.1f", " points")
    values = dict.fromkeys(format(value, form) for value in sorted(row[column] for row in rows))
    ends = dict.fromkeys([next(iter(values)), next(reversed(values))])
    text = f"{' to '.join(ends)}{sign} {after}".strip()
    if rows[1:] or (low := rows[0].get(f"{name}_lo")) is None:
        return text
    return f"{text} (95% interval {low:{form}} to {rows[0][f'{name}_hi']:{form}})"
