"""Figures as text, the same in the terminal, on the page and on a leaderboard's card."""

import re
from collections.abc import Callable, Sequence

from bgmbench.eval.tables.common.rows import Row

NOTHING = "–"
TWINS = "Twins whose words agree with the voice are in no mean."
LEGEND = (
    "Percentages of pairs. Benefit: wrong to right. Harm: right to wrong. Change: benefit less harm, in points, with a "
    "95% bootstrap interval over items (none for under 8 items, or if all agree). Flips: benefit plus harm. Controls: "
    "the flips of a clean repeat, of a placebo (white noise at +50 dB) and of white noise at the row's SNR."
)


def percent(value: float | None) -> str:
    return NOTHING if value is None else f"{value:z.1f}"


def signed(value: float | None) -> str:
    return NOTHING if value is None else f"{value:+z.1f}"


def plain_zeros(text: str) -> str:
    """Without the sign of any figure that was rounded to zero.

    >>> plain_zeros("-0.0 to +0.00, -0.01, model-0.0")
    '0.0 to 0.00, -0.01, model-0.0'
    """
    return re.sub(r"(?<![^\s(])[+-](?=0\.0+(?!\d))", "", text)


def typeset(text: str) -> str:
    """With minus signs before figures. The hyphens of names stay."""
    return re.sub(r"(?<![^\s(])-(?=\d)", "−", plain_zeros(text))


def listed(names: Sequence[str]) -> str:
    """As in `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def at_snr(snr_db: float | None) -> str:
    return "" if snr_db is None else f" at {snr_db:+g} dB SNR"


def way_of_asking(row: Row) -> str:
    """To follow a name, such as ` at +10 dB SNR`."""
    strategy = row.get("strategy", "plain")
    return at_snr(row.get("snr_db")) + ("" if strategy == "plain" else f", {strategy}")


def who_asked(row: Row) -> str:
    """The model, and its strategy unless that is the plain one."""
    return str(row["model"]) + way_of_asking(row | {"snr_db": None})


def rank_range(row: Row) -> str:
    best, worst = row["rank_best"], row["rank_worst"]
    return NOTHING if best is None else str(best) if best == worst else f"{best} to {worst}"


def _rate(column: str) -> Callable[[Row], str]:
    return lambda row: percent(row[column])


FIGURES: dict[str, Callable[[Row], str]] = {
    "Pairs": lambda row: f"{row['pairs']:,}",
    "Clean": _rate("clean_pct"),
    "Music": _rate("music_pct"),
    "Benefit": _rate("benefit_pct"),
    "Harm": _rate("harm_pct"),
    "Change": lambda row: signed(row["change_pp"]),
    "95% interval": lambda row: (
        NOTHING if row["change_lo"] is None else f"{row['change_lo']:+.1f} to {row['change_hi']:+.1f}"
    ),
    "Flips": _rate("flip_pct"),
    "Flips, 95%": lambda row: NOTHING if row["flip_lo"] is None else f"{row['flip_lo']:.1f} to {row['flip_hi']:.1f}",
    "Repeat flips": _rate("repeat_flip_pct"),
    "Placebo flips": _rate("placebo_flip_pct"),
    "Noise flips": _rate("noise_flip_pct"),
}
RANKED = {name: FIGURES[name] for name in ("Music", "Clean", "Change", "95% interval", "Flips", "Flips, 95%")}
RANKED |= {"Fragile": _rate("fragile_pp"), "Systematic": _rate("systematic_pp")}
RANKED |= {name: FIGURES[name] for name in ("Repeat flips", "Placebo flips", "Noise flips")}
"""The figures of a ranking."""


def sections(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The rows under a title for each model, SNR and strategy."""
    titled: dict[str, list[Row]] = {}
    for row in rows:
        titled.setdefault(row["model"] + way_of_asking(row), []).append(row)
    return titled


def cautions(row: Row) -> list[str]:
    """What a reader must know before quoting the row."""
    notes = []
    if not row["complete"]:
        notes.append(
            f"incomplete: {row['missing']:,} music pairs and {row['controls_missing']:,} control pairs are missing"
        )
    for kind in ("unparsed", "truncated"):
        if row[f"clean_{kind}_pct"] or row[f"{kind}_pct"]:
            notes.append(
                f"{kind}: {percent(row[f'clean_{kind}_pct'])}% clean, {percent(row[f'{kind}_pct'])}% under music"
            )
    if row["fewest_tracks"] != row["most_tracks"]:
        notes.append(f"items have {row['fewest_tracks']} to {row['most_tracks']} tracks, and weigh by their pairs")
    if row["clipped_pct"]:
        notes.append(f"{percent(row['clipped_pct'])}% of mixes reach full scale")
    return notes


def printable(text: str) -> str:
    """On one line, and without the control characters that neither LaTeX nor SVG can hold."""
    return text if text.isprintable() else "".join(mark if mark.isprintable() else " " for mark in text)
