"""The tables of `paradox`. The functions take the panels of one model, SNR and strategy.

A category is an attribute of the voice. Accuracy and agreement with the words are of the items whose words contradict
the sound. The gap is the agreeing twin's accuracy less theirs, on the problems that have both.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.stats.grids import Floats
from bgmbench.eval.stats.intervals import Estimate, percentage
from bgmbench.eval.tables.accuracy import accuracy_figures
from bgmbench.eval.tables.common.means import Figures, by_category, mean_row, scope
from bgmbench.eval.tables.summary import Row

Measure = Callable[[Panel], Floats]
"""A column with a value for each item. NaN if it has none."""


def clean_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    return _rows(panels, _clean_figures, _clean_gap)


def music_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    return (row for row in _rows(panels, _music_figures, _music_gap) if row["pairs"])


def _rows(
    panels: Sequence[Panel], figures_of: Callable[[Panel], Figures], gap_of: Callable[[Panel, list[Panel]], Figures]
) -> Iterator[Row]:
    contradicting = [cut for panel in panels if (cut := panel.where(lambda item: not item.agrees)).items]
    twins = [cut for panel in panels if (cut := panel.where(lambda item: item.agrees)).items]
    figures = {panel: figures_of(panel) for panel in contradicting}
    gaps = {panel: gap_of(panel, [twin for twin in twins if twin.category == panel.category]) for panel in figures}
    for attribute, own in by_category(contradicting).items() if contradicting else ():
        yield scope(own[0], attribute) | mean_row([figures[p] for p in own]) | mean_row([gaps[p] for p in own])


def _clean_figures(panel: Panel) -> Figures:
    """An answer that cannot be read follows neither the sound nor the words."""
    claims = np.array([[len((item.words_answer or "").split("|"))] for item in panel.items])
    words, chance = panel.mean(panel.clean["follows_words"] == 1), panel.mean(claims * panel.chance)
    following = {"words_pct": words, "words_chance_pct": chance.value, "words_vs_chance_pp": words - chance}
    return accuracy_figures(panel) | following


def _music_figures(panel: Panel) -> Figures:
    pairs = panel.music
    before, after = (1.0 * (side["follows_words"] == 1) for side in (pairs.clean, pairs.other))
    return {
        "pairs": pairs.count,
        "clean_pct": pairs.percent(pairs.before),
        "music_pct": pairs.percent(pairs.after),
        "change_pp": pairs.change,
        "flip_pct": pairs.percent(pairs.flips),
        "words_clean_pct": pairs.percent(before),
        "words_music_pct": pairs.percent(after),
        "words_change_pp": pairs.mean(after - before),
        "missing": pairs.missing,
    }


def _clean_gap(panel: Panel, twins: list[Panel]) -> Figures:
    count, twin, gap = _against_twins(panel, twins, lambda own: own.clean["correct"])
    return {"twins": count, "twin_pct": twin.value, "gap_pp": gap}


def _music_gap(panel: Panel, twins: list[Panel]) -> Figures:
    """Each item is set against its own clean clip first, so twins need not have the same tracks."""

    def over_tracks(values_of: Measure) -> Measure:
        def measure(own: Panel) -> Floats:
            counts = own.music.present.sum(axis=1, keepdims=True)
            totals = np.where(own.music.present, values_of(own), 0).sum(axis=1, keepdims=True)
            return np.asarray(totals / np.where(counts, counts, np.nan))

        return measure

    count, twin_before, before = _against_twins(panel, twins, over_tracks(lambda own: own.music.before))
    _, twin_after, after = _against_twins(panel, twins, over_tracks(lambda own: own.music.after))
    gaps = {"gap_clean_pp": before.value, "gap_music_pp": after.value, "gap_change_pp": after - before}
    return {"twins": count, "twin_change_pp": twin_after - twin_before} | gaps


def _against_twins(panel: Panel, twins: Sequence[Panel], measure: Measure) -> tuple[int, Estimate, Estimate]:
    """How many items have a value and a twin with one, the mean of those twins, and that less their own mean."""
    values: dict[tuple[str, str], list[float]] = defaultdict(list)
    for twin in twins:
        for item, [value] in zip(twin.items, measure(twin), strict=True):
            if not np.isnan(value):
                values[item.cluster, item.answer].append(value)
    theirs = np.array([[np.mean(values.get((item.cluster, item.answer), np.nan))] for item in panel.items])
    both = ~np.isnan(gaps := theirs - measure(panel))
    twin_mean, gap = (percentage(each, both, panel.clusters, seed=panel.seed) for each in (theirs, gaps))
    return int(both.sum()), twin_mean, gap
