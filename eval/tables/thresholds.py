"""The breaking point: the SNR at which a model loses half of the answers that it had right when clean.

It is the hearing clinic's speech reception threshold, for a model.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from bgmbench.eval.panels.panel import Panel, grouped
from bgmbench.eval.stats.crossing import half_way
from bgmbench.eval.stats.intervals import FEWEST_CLUSTERS, Estimate
from bgmbench.eval.tables.common.cells import ITEMS, PAIRS, WHO, interval, rates
from bgmbench.eval.tables.common.display import NOTHING, who_asked
from bgmbench.eval.tables.common.drawings import (
    Curve,
    Curves,
    Point,
)
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import ACCURACY, Number, Row, rows_by, with_interval
from bgmbench.eval.tables.common.sentences import rows_where
from bgmbench.eval.tables.common.table import Figure, Findings, Part, Table


class OfFamily(TypedDict):
    model: str
    setting: str
    family: str
    strategy: str


class ThresholdRow(OfFamily):
    items: int
    pairs: int
    snr50_db: Number
    snr50_lo: Number
    snr50_hi: Number
    crossing: Literal["within", "below", "above"]
    lowest_snr_db: float
    highest_snr_db: float
    placebo_lost_pct: Number


class LossRow(OfFamily):
    snr_db: float
    pairs: int
    lost_pct: Number
    lost_lo: Number
    lost_hi: Number


class _Sweep(NamedTuple):
    labels: Row
    items: int
    pairs: int
    losses: dict[float, Estimate]
    """By SNR, from the highest."""
    placebo_lost_pct: float


def _sweeps(evidence: Evidence) -> list[_Sweep]:
    stated = sorted((p for p in evidence.mixed if p.snr_db is not None), key=lambda panel: -(panel.snr_db or 0))
    groups = grouped(stated, lambda panel: (panel.model, panel.setting, panel.strategy)).values()
    return [sweep for panels in groups if panels[1:] for sweep in _sweeps_of(panels)]


def _sweeps_of(panels: Sequence[Panel]) -> Iterator[_Sweep]:
    """Each family that takes an SNR, on the pairs that all of its SNRs have and whose clean twin is right."""
    for family in dict.fromkeys(family for panel in panels for family in panel.swept_families):
        asked = [panel for panel in panels if family in panel.swept_families and panel.by_family[family].count]
        if not asked[1:]:
            continue
        items = set.intersection(*({item.item_id for item in panel.items} for panel in asked))
        names = [name for name in asked[0].families[family] if all(name in p.families[family] for p in asked)]
        sweep = [panel.only(items, panel.genres).under_each(names) for panel in asked]
        counted = np.logical_and.reduce([pairs.present & (pairs.before == 1) for pairs in sweep])
        if counted.any():
            placebo = asked[0].placebo
            yield _Sweep(
                {"model": asked[0].model, "setting": asked[0].setting, "family": family, "strategy": asked[0].strategy},
                int(counted.any(axis=1).sum()),
                int(counted.sum()),
                {p.snr_db or 0.0: pairs.mean(pairs.losses, counted) for p, pairs in zip(asked, sweep, strict=True)},
                placebo.mean(placebo.losses, placebo.before == 1).value,
            )


def threshold_rows(evidence: Evidence) -> Iterator[Row]:
    """A threshold or an end of its interval that lies outside the sweep is left empty."""
    for sweep in evidence.once(_sweeps):
        value, ends = half_way(list(sweep.losses), [loss.over_items for loss in sweep.losses.values()], sweep.pairs)
        inside = (each if math.isfinite(each) else math.nan for each in (value, *ends))
        yield (
            sweep.labels
            | {"items": sweep.items, "pairs": sweep.pairs}
            | dict(zip(("snr50_db", "snr50_lo", "snr50_hi"), inside, strict=True))
            | {"crossing": "within" if math.isfinite(value) else "above" if value > 0 else "below"}
            | {"lowest_snr_db": min(sweep.losses), "highest_snr_db": max(sweep.losses)}
            | {"placebo_lost_pct": sweep.placebo_lost_pct}
        )


def loss_rows(evidence: Evidence) -> Iterator[Row]:
    for sweep in evidence.once(_sweeps):
        for snr_db, loss in sweep.losses.items():
            yield sweep.labels | {"snr_db": snr_db, "pairs": sweep.pairs} | with_interval("lost", loss, ACCURACY, "pct")


def _threshold(row: Row) -> str:
    if row["crossing"] == "within":
        return f"{row['snr50_db']:+z.1f}"
    return f"{row['crossing']} {row['lowest_snr_db' if row['crossing'] == 'below' else 'highest_snr_db']:+g}"


def _ends(row: Row) -> str:
    low, high = row["snr50_lo"], row["snr50_hi"]
    if low is None or high is None:
        return f"{low:+z.1f} or above" if low is not None else f"{high:+z.1f} or below" if high is not None else NOTHING
    return f"{low:+z.1f} to {high:+z.1f}"


def _curves(found: Findings) -> Curves:
    curves = []
    for title, rows in rows_by(found["losses"], lambda row: f"{who_asked(row)}, {row['setting']}").items():
        curves.append(Curve(title, "", [Point(row["snr_db"], 50) for row in rows], "dashed"))
        for family, own in rows_by(rows, lambda row: row["family"]).items():
            points = [Point(row["snr_db"], row["lost_pct"], row["lost_lo"], row["lost_hi"]) for row in own]
            curves.append(Curve(title, family, points))
    return Curves("SNR (dB); louder to the right", "Right answers lost (%)", curves, descending=True)


def _first_to_break(found: Findings) -> str:
    if not (rows := [row for row in found["thresholds"] if row["items"] >= FEWEST_CLUSTERS]):
        return "Too few answers were right when clean to say where they break."
    if not (broken := [row for row in rows if row["crossing"] != "below"]):
        lowest = min(row["lowest_snr_db"] for row in rows)
        return f"No sound took away half of the right answers. The loudest that was tried was at {lowest:+g} dB SNR."
    first = max(broken, key=lambda row: row["highest_snr_db" if row["snr50_db"] is None else "snr50_db"])
    interval = "" if _ends(first) == NOTHING else f" (95% interval {_ends(first)})"
    floor = first["placebo_lost_pct"] or 0
    return (
        f"Half of the right answers were lost in {len(broken)} of {len(rows)} cases. The first to go was "
        f"{who_asked(first)} in {first['setting']} under {first['family']}, where the SNR was {_threshold(first)} dB"
        f"{interval}."
    ) + (f" But faint noise alone takes away {floor:.0f}% there, so much of that is luck." if floor >= 25 else "")


THRESHOLDS = Table(
    name="thresholds",
    row=ThresholdRow,
    compute=threshold_rows,
    each="model, setting and family that was asked at several SNRs",
    title="The breaking point",
    caption="The SNR in dB at which half of the answers that were right when clean are lost. Lower is sturdier. "
    "“Below” and “above” mean that the sweep did not get there. A model that guesses loses answers with no sound at "
    "all, which the last column shows.",
    cells={**WHO, "Family": "family", **ITEMS, "SNR at half": _threshold, "95% interval": _ends}
    | rates(placebo_lost="Lost to faint noise"),
    question="How loud before it breaks?",
    figure=Figure(
        "thresholds",
        _curves,
        "The share of right answers that are lost against the SNR, with a curve for each family",
        "The bands are 95% intervals, and a curve breaks where it crosses the dashed line.",
    ),
    excerpt=rows_where("thresholds"),
    part=Part.SOUNDS,
    place=6,
    headline=_first_to_break,
    across_snrs=True,
)
LOSSES = Table(
    name="losses",
    row=LossRow,
    compute=loss_rows,
    each="model, setting, family and SNR of a sweep",
    title="Right answers lost at each SNR",
    caption="In percent of the pairs whose clean twin is right, and that every SNR has.",
    cells={**WHO, "Family": "family", **PAIRS, **rates(lost="Lost"), "95% interval": interval("lost", ".2f")},
    part=Part.SOUNDS,
    across_snrs=True,
)
