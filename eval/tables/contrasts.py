"""How a model's change differs between related settings, and between SNRs."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from bgmbench.eval.panels.panel import Panel, grouped, on_shared, without_twins
from bgmbench.eval.stats.intervals import mean_of
from bgmbench.eval.tables.summary import ALL, Row, labels, mean_figures, rounded, with_both_intervals, with_interval

GSM_SYMBOLIC = ("gsm_symbolic_base", "gsm_symbolic_p1", "gsm_symbolic_p2")
BABI = ("babi_short", "babi_near", "babi_far")


def contrast_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """Of one model, SNR and strategy: each setting of a family less each earlier one.

    Both sides keep only the tracks and the clusters that they share, such as the 50 templates that P2 has. A cluster is
    resampled with its items of both settings. Settings that share none are compared whole, and are not `paired`.
    """
    named = {panel.setting.lower(): panel for panel in panels}
    for family in (GSM_SYMBOLIC, BABI):
        for sides in combinations([named[setting] for setting in family if setting in named], 2):
            matched = _matched(sides)
            shared = {item.cluster for side in matched for item in side.paired_items}
            baseline, own = (side.music for side in matched or sides)
            clean = own.mean(own.before) - baseline.mean(baseline.before)
            yield rounded(
                labels(sides[1])
                | {"baseline": sides[0].setting, "paired": bool(shared), "shared_clusters": len(shared)}
                | {"change_pp": own.change_pp, "baseline_change_pp": baseline.change_pp}
                | with_both_intervals("difference", own.change - baseline.change)
                | with_interval("clean_difference", clean)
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
            yield rounded(own | with_interval("vs_highest_snr", change - changes[0]))
