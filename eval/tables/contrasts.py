"""How a model's change differs between related settings, and between SNRs."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from bgmbench.eval.panels.panel import Panel, by_model, grouped, on_shared, without_twins
from bgmbench.eval.stats.intervals import mean_of
from bgmbench.eval.tables.common.cells import (
    ACCURACIES,
    TWO_INTERVALS,
    UNITS,
    WHO,
    count,
    effect,
    effect_over_tracks,
    interval,
    number,
    signed,
)
from bgmbench.eval.tables.common.display import at_snr, who_asked
from bgmbench.eval.tables.common.drawings import (
    CHANGE_AXIS,
    Curve,
    Curves,
    Point,
)
from bgmbench.eval.tables.common.evidence import each_view
from bgmbench.eval.tables.common.rows import (
    ALL,
    CHANGE,
    DIFFERENCE,
    Number,
    OfSetting,
    Row,
    labels,
    rounded,
    rows_by,
    with_both_intervals,
    with_interval,
)
from bgmbench.eval.tables.common.sentences import figure_of
from bgmbench.eval.tables.common.table import Figure, Findings, Part, Table
from bgmbench.eval.tables.summary import MeanEffect, mean_figures

MATH_LADDER = ("math_base", "math_p1", "math_p2")
GSM_SYMBOLIC = ("gsm_symbolic_base", "gsm_symbolic_p1", "gsm_symbolic_p2")
BABI = ("babi_short", "babi_near", "babi_far")


class ContrastRow(OfSetting):
    baseline: str
    paired: bool
    shared_clusters: int
    change_pp: Number
    baseline_change_pp: Number
    difference_pp: Number
    difference_lo: Number
    difference_hi: Number
    difference_tracks_lo: Number
    difference_tracks_hi: Number
    clean_difference_pp: Number
    clean_difference_lo: Number
    clean_difference_hi: Number


class SnrRow(OfSetting, MeanEffect):
    vs_highest_snr_pp: Number
    vs_highest_snr_lo: Number
    vs_highest_snr_hi: Number


def contrast_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """Of one model, SNR and strategy: each setting of a family less each earlier one.

    Both sides keep only the tracks and the clusters that they share, such as the 50 templates that P2 has. A cluster is
    resampled with its items of both settings. Settings that share none are compared whole, and are not `paired`.
    The maths ladder has the same items at every level, so its sides keep only the very pairs that both have.
    """
    named = {panel.setting.lower(): panel for panel in panels}
    for family in (MATH_LADDER, GSM_SYMBOLIC, BABI):
        for sides in combinations([named[setting] for setting in family if setting in named], 2):
            matched = (family is MATH_LADDER and on_shared(sides)) or _matched(sides)
            shared = {item.cluster for side in matched for item in side.paired_items}
            baseline, own = (side.music for side in matched or sides)
            clean = own.mean(own.before) - baseline.mean(baseline.before)
            yield rounded(
                labels(sides[1])
                | {"baseline": sides[0].setting, "paired": bool(shared), "shared_clusters": len(shared)}
                | {"change_pp": own.change_pp, "baseline_change_pp": baseline.change_pp}
                | with_both_intervals("difference", own.change - baseline.change, DIFFERENCE)
                | with_interval("clean_difference", clean, CHANGE)
            )


def _matched(sides: Sequence[Panel]) -> Sequence[Panel]:
    """Cut until they have the same clusters and tracks, as a cluster may take a track with it. Empty if none stay."""
    clusters = set.intersection(*({item.cluster for item in side.paired_items} for side in sides))
    tracks = set.intersection(*(set(side.paired_tracks) for side in sides))
    if not clusters or not tracks:
        return []
    cut = [side.only({item.item_id for item in side.items if item.cluster in clusters}, tracks) for side in sides]
    return cut if [side.music.count for side in cut] == [side.music.count for side in sides] else _matched(cut)


def snr_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """Of one model and strategy: each setting that was asked at several SNRs, on the pairs that they all have.

    The mean over settings takes those that have every SNR, so that a curve never bends because its questions change.
    """
    stated = sorted((panel for panel in panels if panel.snr_db is not None), key=lambda panel: -(panel.snr_db or 0))
    sweeps = {name: on_shared(own) for name, own in grouped(stated, lambda p: p.setting).items() if len(own) > 1}
    curves = {setting: [[panel] for panel in sweep] for setting, sweep in sweeps.items()}
    snrs = {panel.snr_db for sweep in sweeps.values() for panel in sweep}
    counted = {panel.setting for panel in without_twins(panels)}
    if len(whole := [sweep for name, sweep in sweeps.items() if len(sweep) == len(snrs) and name in counted]) > 1:
        curves = {ALL: [list(point) for point in zip(*whole, strict=True)]} | curves
    for setting, points in curves.items():
        changes = [mean_of(panel.music.change for panel in point) for point in points]
        for point, change in zip(points, changes, strict=True):
            own = labels(point[0]) | {"setting": setting} | mean_figures(point)
            yield rounded(own | with_interval("vs_highest_snr", change - changes[0], DIFFERENCE))


def _sweeps(found: Findings) -> dict[str, list[Row]]:
    """Each model's mean over settings, or else its settings, by a title."""
    means = {who_asked(row) for row in found["by_snr"] if row["setting"] == ALL}
    rows = (row for row in found["by_snr"] if row["setting"] == ALL or who_asked(row) not in means)
    return rows_by(rows, lambda row: who_asked(row) + ("" if row["setting"] == ALL else f", {row['setting']}"))


def _curves(found: Findings) -> Curves:
    curves = []
    for title, rows in _sweeps(found).items():
        music = [Point(row["snr_db"], row["change_pp"], row["change_lo"], row["change_hi"]) for row in rows]
        noise = [Point(row["snr_db"], row["noise_change_pp"]) for row in rows]
        curves += [Curve(title, "Music", music), Curve(title, "White noise", noise, "dashed")]
    return Curves("SNR (dB); louder music to the right", CHANGE_AXIS, curves, descending=True)


def _softest_and_loudest(found: Findings) -> str:
    by_snr = rows_by((row for rows in _sweeps(found).values() for row in rows), lambda row: row["snr_db"])
    softest, loudest = (f"{figure_of(by_snr[db], 'change_pp')}{at_snr(db)}" for db in (max(by_snr), min(by_snr)))
    return f"The softest music changed accuracy by {softest}, and the loudest by {loudest}."


CONTRASTS = Table(
    name="contrasts",
    row=ContrastRow,
    compute=each_view(lambda panels: (row for own in by_model(panels).values() for row in contrast_rows(own))),
    each="model and pair of related settings",
    title="Contrasts between settings",
    caption="The setting's change less the baseline's, in points, on the problems and tracks that they share; where "
    f"Shared is 0, they are compared whole. {TWO_INTERVALS}",
    cells={**WHO, "Baseline": "baseline", "Shared": count("shared_clusters"), "Change": signed("change_pp")}
    | {"Baseline change": signed("baseline_change_pp"), **effect_over_tracks("Difference", "difference")},
    part=Part.WHY,
    per_view=True,
)
BY_SNR = Table(
    name="by_snr",
    row=SnrRow,
    compute=lambda e: (r for own in grouped(e.paired, lambda p: (p.model, p.strategy)).values() for r in snr_rows(own)),
    each="model, setting and SNR",
    title="Effect against SNR",
    caption=f"On the pairs that every SNR has. {UNITS}",
    cells={**WHO, **ACCURACIES, **effect("Change", "change"), "Flips": number("flip_pct")}
    | {"Against highest SNR": signed("vs_highest_snr_pp"), "Its interval": interval("vs_highest_snr")}
    | {"Noise change": signed("noise_change_pp")},
    question="Does louder music do more?",
    figure=Figure(
        "snr",
        _curves,
        "The change in accuracy against the SNR, with a panel for each model",
        "The band is the 95% interval. Each curve keeps to the questions and tracks that all its SNRs have.",
    ),
    part=Part.SOUNDS,
    place=5,
    headline=_softest_and_loudest,
    across_snrs=True,
)
