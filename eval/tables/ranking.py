"""Models against one another, at one SNR and strategy.

A model that is always wrong never flips, so models are ranked by accuracy under music, with settings weighted equally.
Models that tie share a rank. A difference is over the pairs that both models have, and a cluster is resampled for both
at once. Two models are apart if their difference is significant after Holm's correction over all pairs of models.
Models that heard different audio are never compared.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from bgmbench.eval.panels.panel import Panel, by_model, grouped, on_shared
from bgmbench.eval.stats.intervals import mean_of
from bgmbench.eval.tables.common.cells import TEST, TWO_INTERVALS, UNITS, count, effect_over_tracks, signed, yes
from bgmbench.eval.tables.common.display import FIGURES, RANKED, rank_range
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import (
    ALL,
    Number,
    OfModel,
    OfSetting,
    Row,
    Test,
    corrected,
    view,
    with_both_intervals,
    with_interval,
)
from bgmbench.eval.tables.common.table import Table
from bgmbench.eval.tables.contrasts import GSM_SYMBOLIC
from bgmbench.eval.tables.summary import MeanEffect, mean_figures


class RankingRow(OfModel, MeanEffect):
    rank: int | None
    rank_best: int | None
    rank_worst: int | None
    over: str
    items: int


class DifferenceRow(OfSetting, Test):
    other: str
    music_difference_pp: Number
    music_difference_lo: Number
    music_difference_hi: Number
    music_difference_tracks_lo: Number
    music_difference_tracks_hi: Number
    change_difference_pp: Number
    change_difference_lo: Number
    change_difference_hi: Number


class Ranking(NamedTuple):
    rows: list[Row]
    differences: list[Row]


def ranked(models: Mapping[str, Sequence[Panel]]) -> Ranking:
    """Of models that have the same settings. `rank_best` to `rank_worst` are the ranks that the data leave open."""
    figures = {model: mean_figures(own) for model, own in models.items()}
    order = sorted(figures, key=lambda model: -figures[model]["music_pct"])
    couples = (_on_shared_pairs(models[one], models[other]) for one, other in combinations(order, 2))
    differences = corrected([_difference(one, other, ALL) for one, other in couples if one])
    # On the pairs that both have, the model with the higher accuracy of its own may be the worse one.
    apart = [
        (row["model"], row["other"]) if row["music_difference_pp"] > 0 else (row["other"], row["model"])
        for row in differences
        if row["significant"]
    ]
    rows = [
        {
            "rank": 1 + sum(other["music_pct"] > figures[model]["music_pct"] for other in figures.values()),
            "rank_best": 1 + sum(worse == model for _, worse in apart),
            "rank_worst": len(order) - sum(better == model for better, _ in apart),
        }
        | _entry(models[model], figures[model])
        for model in order
    ]
    return Ranking(rows, differences)


def ranked_on_shared(panels: Sequence[Panel]) -> Ranking:
    """On the settings and pairs that every model has, with a difference for each setting too.

    GSM-Symbolic counts only if nothing else is shared. If nothing is, the models are listed without ranks.
    """
    models, settings = by_model(panels), grouped(panels, lambda panel: panel.setting)
    shared = {name: cut for name, own in settings.items() if len(own) == len(models) and (cut := _comparable(own))}
    counted = [name for name in shared if name.lower() not in GSM_SYMBOLIC] or list(shared)
    if counted:
        rows, differences = ranked(by_model(panel for name in counted for panel in shared[name]))
    else:
        no_rank = dict.fromkeys(("rank", "rank_best", "rank_worst"))
        rows, differences = [no_rank | _entry(own, mean_figures(own)) for own in models.values()], []
    order = [row["model"] for row in rows]
    for name, own in settings.items() if len(settings) > 1 or not counted else ():
        couples = map(_comparable, combinations(sorted(own, key=lambda panel: order.index(panel.model)), 2))
        differences += corrected([_difference(cut[:1], cut[1:], name) for cut in couples if cut])
    return Ranking(rows, differences)


def _on_shared_pairs(one: Sequence[Panel], other: Sequence[Panel]) -> tuple[list[Panel], list[Panel]]:
    """Empty if a setting has none, because a mean over the rest would be another figure than the ranked one."""
    cuts = [on_shared(both) for both in grouped([*one, *other], lambda panel: panel.setting).values()]
    return ([cut[0] for cut in cuts], [cut[1] for cut in cuts]) if all(cuts) else ([], [])


def _comparable(panels: Sequence[Panel]) -> list[Panel]:
    return on_shared(panels) if all(one.has_same_audio(other) for one, other in combinations(panels, 2)) else []


def _entry(panels: Sequence[Panel], figures: Row) -> Row:
    over = {"over": ", ".join(panel.setting for panel in panels), "items": sum(p.music.items for p in panels)}
    return {"model": panels[0].model} | view(panels[0]) | over | figures


def _difference(one: Sequence[Panel], other: Sequence[Panel], setting: str) -> Row:
    accuracy = mean_of(p.music.accuracy for p in one) - mean_of(p.music.accuracy for p in other)
    change = mean_of(p.music.change for p in one) - mean_of(p.music.change for p in other)
    return (
        {"model": one[0].model, "other": other[0].model, "setting": setting, **view(one[0])}
        | with_both_intervals("music_difference", accuracy, (-100, 100))
        | with_interval("change_difference", change)
        | {"p_value": accuracy.over_items.p_value}
    )


def _rankings(evidence: Evidence) -> list[Ranking]:
    return [ranked_on_shared(own) for own in evidence.views]


RANKING = Table(
    name="ranking",
    row=RankingRow,
    compute=lambda evidence: (row for each in evidence.once(_rankings) for row in each.rows),
    each="model",
    title="Leaderboard",
    caption="Ranked by accuracy under music, because a model that is always wrong never flips. Could be: the ranks "
    f"that paired tests leave open. {UNITS}",
    cells={"Rank": count("rank"), "Could be": rank_range, "Model": "model", **{name: FIGURES[name] for name in RANKED}},
)
DIFFERENCES = Table(
    name="differences",
    row=DifferenceRow,
    compute=lambda evidence: (row for each in evidence.once(_rankings) for row in each.differences),
    each="pair of models and setting",
    title="Differences between models",
    caption=f"The model less the other, on the pairs that both have. {TWO_INTERVALS} Holm's correction is over the "
    "pairs of models in each setting.",
    cells={"Model": "model", "Other": "other", "Setting": "setting"}
    | effect_over_tracks("Accuracy under music", "music_difference")
    | {"Change": signed("change_difference_pp"), **TEST, "Apart": yes("significant")},
)
