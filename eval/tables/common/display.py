"""Figures as text, the same in the terminal, on the page and on a leaderboard's card."""

import re
from collections.abc import Iterable, Sequence

from bgmbench.eval.tables.common.rows import Row

NOTHING = "–"
TWINS = "Sets whose names end in _agrees are controls in which the words tell the truth. Averages leave them out."
BEYOND_PLACEBO = (
    "The placebo is barely audible noise. Excess flips are the flips with music minus the flips with the placebo. "
    "Lost is the same difference, counting only the answers that were right without music."
)
UNITS = "Rates are percentages of answers, and changes are in percentage points."
TWO_INTERVALS = (
    "The 95% interval allows for the choice of questions, and “With tracks” also for the choice of recordings."
)
SUBSETS = (
    "If each question was asked with only some of the tracks, the rows rest on different questions: compare their "
    "changes, and not their accuracies."
)
MEANS = "Each set of questions counts equally in an average."
BANDS = "Each dot is the measured value, and the band around it is its 95% interval."
LEGEND = (
    "Clean and Music are the accuracy without and with music, in percent, and Change is their difference in points. "
    "Benefit is the share of answers that went from wrong to right, Harm the share that went from right to wrong, and "
    f"Flips their sum. {BEYOND_PLACEBO} Repeat flips come from asking again with the same audio, and noise flips from "
    "white noise as loud as the music. A 95% interval needs at least 8 independent questions."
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


def at_snrs(snrs_db: Iterable[float | None]) -> str:
    """Returns a phrase such as `at +10 and −5 dB SNR`."""
    given = set(snrs_db)
    stated = [typeset(f"{snr_db:+g}") for snr_db in sorted((snr for snr in given if snr is not None), reverse=True)]
    phrases = [f"at {listed(stated)} dB SNR"] if stated else []
    if None in given:
        phrases.append("at an SNR that was not recorded")
    return " and ".join(phrases)


def way_of_asking(row: Row) -> str:
    """To follow a name, such as ` at +10 dB SNR`."""
    strategy = row.get("strategy", "plain")
    return at_snr(row.get("snr_db")) + ("" if strategy == "plain" else f", {strategy}")


def who_asked(row: Row) -> str:
    """The model, and its strategy unless that is the plain one."""
    return str(row["model"]) + way_of_asking(row | {"snr_db": None})


def rank_range(row: Row, rank: str = "rank") -> str:
    best, worst = row[f"{rank}_best"], row[f"{rank}_worst"]
    return NOTHING if best is None else str(best) if best == worst else f"{best} to {worst}"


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
            f"{row['missing']:,} answers with music and {row['controls_missing']:,} with a control are missing"
        )
    if row["missing"]:
        notes.append(
            f"with them, the change in accuracy could be {row['change_least_pp']:+z.1f} to "
            f"{row['change_most_pp']:+z.1f} points"
        )
    for kind, fault in {"unparsed": "had no readable answer", "truncated": "were cut off by the token limit"}.items():
        clean_pct, music_pct = row[f"clean_{kind}_pct"], row[f"{kind}_pct"]
        if clean_pct or music_pct:
            notes.append(f"{percent(music_pct)}% of responses {fault} with music, and {percent(clean_pct)}% without")
    if row["clipped_pct"]:
        notes.append(f"{percent(row['clipped_pct'])}% of the clips with music reach full scale, and may be distorted")
    return notes


def printable(text: str) -> str:
    """On one line, and without the control characters that neither LaTeX nor SVG can hold."""
    return text if text.isprintable() else "".join(mark if mark.isprintable() else " " for mark in text)
