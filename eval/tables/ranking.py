"""Models against one another, at one SNR and strategy.

A model that is always wrong never flips, so models are ranked by accuracy under music, with settings weighted equally.
Models that tie share a rank. A difference is over the pairs that both models have, and a cluster is resampled for both
at once. The tests of accuracy and of flips, in every setting and at every SNR, are corrected as one family. Models that
heard different audio are never compared.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from bgmbench.eval.panels.panel import Panel, by_model, grouped, on_shared
from bgmbench.eval.stats.intervals import mean_of
from bgmbench.eval.tables.common.cells import (
    TEST,
    TWO_INTERVALS,
    UNITS,
    count,
    effect_over_tracks,
    named_effect,
    signed,
    yes,
)
from bgmbench.eval.tables.common.display import RANKED, rank_range
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import (
    ALL,
    CHANGE,
    DIFFERENCE,
    Number,
    OfModel,
    OfSetting,
    Row,
    Test,
    corrected,
    rounded,
    view,
    with_both_intervals,
    with_interval,
)
from bgmbench.eval.tables.common.table import Table
from bgmbench.eval.tables.contrasts import GSM_SYMBOLIC
from bgmbench.eval.tables.stability import Terms, by_placebo
from bgmbench.eval.tables.summary import MeanEffect, mean_figures


class RankingRow(OfModel, MeanEffect, Terms):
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
    flip_difference_pp: Number
    flip_difference_lo: Number
    flip_difference_hi: Number
    flip_p_value: Number
    flip_p_holm: Number
    flip_significant: bool | None


class Ranking(NamedTuple):
    rows: list[Row]
    differences: list[Row]


def corrected_differences(differences: Iterable[Row]) -> list[Row]:
    return corrected(differences, tests=("", "flip_"))


def ranked(
    models: Mapping[str, Sequence[Panel]], correct: Callable[[list[Row]], list[Row]] = corrected_differences
) -> Ranking:
    """Of models that have the same settings, each on its own pairs."""
    rows, differences = _untested(models)
    return _with_ranks(rows, correct(differences))


def _untested(models: Mapping[str, Sequence[Panel]]) -> Ranking:
    """Best first, with p-values that are not yet corrected."""
    rows = sorted(map(_entry, models.values()), key=lambda row: -row["music_pct"])
    couples = (_on_shared_pairs(models[one["model"]], models[other["model"]]) for one, other in combinations(rows, 2))
    return Ranking(rows, [_difference(one, other, ALL) for one, other in couples if one])


def _with_ranks(rows: Sequence[Row], differences: Sequence[Row]) -> Ranking:
    """`rank_best` to `rank_worst` are the ranks that the data leave open. A row may have its ranks, None, already."""
    # On the pairs that both have, the model with the higher accuracy of its own may be the worse one.
    apart = [
        (row["model"], row["other"]) if row["music_difference_pp"] > 0 else (row["other"], row["model"])
        for row in differences
        if row["significant"] and row["setting"] == ALL
    ]
    ranks = (
        {
            "rank": 1 + sum(other["music_pct"] > row["music_pct"] for other in rows),
            "rank_best": 1 + sum(worse == row["model"] for _, worse in apart),
            "rank_worst": len(rows) - sum(better == row["model"] for better, _ in apart),
        }
        for row in rows
    )
    return Ranking([own | row for own, row in zip(ranks, rows, strict=True)], list(map(rounded, differences)))


def _on_what_all_share(panels: Sequence[Panel]) -> Ranking:
    """`_untested`, on the settings and pairs that every model has, with a difference for each setting too.

    GSM-Symbolic counts only if nothing else is shared. If nothing is, the models are listed without ranks.
    """
    models, settings = by_model(panels), grouped(panels, lambda panel: panel.setting)
    shared = {name: cut for name, own in settings.items() if len(own) == len(models) and (cut := _comparable(own))}
    counted = [name for name in shared if name.lower() not in GSM_SYMBOLIC] or list(shared)
    if counted:
        rows, differences = _untested(by_model(panel for name in counted for panel in shared[name]))
    else:
        no_rank = dict.fromkeys(("rank", "rank_best", "rank_worst"))
        rows, differences = [no_rank | _entry(own) for own in models.values()], []
    order = [row["model"] for row in rows]
    for name, own in settings.items() if len(settings) > 1 or not counted else ():
        couples = map(_comparable, combinations(sorted(own, key=lambda panel: order.index(panel.model)), 2))
        differences += [_difference(cut[:1], cut[1:], name) for cut in couples if cut]
    return Ranking(rows, differences)


def _on_shared_pairs(one: Sequence[Panel], other: Sequence[Panel]) -> tuple[list[Panel], list[Panel]]:
    """Empty if a setting has none, because a mean over the rest would be another figure than the ranked one."""
    cuts = [on_shared(both) for both in grouped([*one, *other], lambda panel: panel.setting).values()]
    return ([cut[0] for cut in cuts], [cut[1] for cut in cuts]) if all(cuts) else ([], [])


def _comparable(panels: Sequence[Panel]) -> list[Panel]:
    return on_shared(panels) if all(one.has_same_audio(other) for one, other in combinations(panels, 2)) else []


def _entry(panels: Sequence[Panel]) -> Row:
    over = {"over": ", ".join(panel.setting for panel in panels), "items": sum(p.music.items for p in panels)}
    return {"model": panels[0].model} | view(panels[0]) | over | mean_figures(panels) | by_placebo(panels)


def _difference(one: Sequence[Panel], other: Sequence[Panel], setting: str) -> Row:
    accuracy, change, flips = (
        mean_of(getattr(p.music, name) for p in one) - mean_of(getattr(p.music, name) for p in other)
        for name in ("accuracy", "change", "flip_rate")
    )
    return (
        {"model": one[0].model, "other": other[0].model, "setting": setting, **view(one[0])}
        | with_both_intervals("music_difference", accuracy, CHANGE)
        | with_interval("change_difference", change, DIFFERENCE)
        | {"p_value": accuracy.over_items.p_value, "p_holm": None, "significant": None}
        | with_interval("flip_difference", flips, CHANGE)
        | {"flip_p_value": flips.over_items.p_value}
    )


def _rankings(evidence: Evidence) -> list[Ranking]:
    views = [_on_what_all_share(own) for own in evidence.views]
    tested = iter(corrected_differences(row for each in views for row in each.differences))
    return [_with_ranks(each.rows, list(islice(tested, len(each.differences)))) for each in views]


RANKING = Table(
    name="ranking",
    row=RankingRow,
    compute=lambda evidence: (row for each in evidence.once(_rankings) for row in each.rows),
    each="model",
    title="Leaderboard",
    caption="Ranked by accuracy under music, because a model that is always wrong never flips. Rank range: the "
    "ranks that paired tests leave open. Fragile: the points of the flip rate that any change would have caused. "
    f"Systematic: those that music as such causes. {UNITS}",
    cells={"Rank": count("rank"), "Rank range": rank_range, "Model": "model", **RANKED},
)
DIFFERENCES = Table(
    name="differences",
    row=DifferenceRow,
    compute=lambda evidence: (row for each in evidence.once(_rankings) for row in each.differences),
    each="pair of models and setting",
    title="Differences between models",
    caption=f"The model less the other, on the pairs that both have. {TWO_INTERVALS} Holm's correction is over "
    "all the tests of the table.",
    cells={"Model": "model", "Other": "other", "Setting": "setting"}
    | effect_over_tracks("Accuracy under music", "music_difference")
    | {"Change": signed("change_difference_pp"), **TEST, "Apart": yes("significant")}
    | {**named_effect("Flips", "flip_difference"), "Flips apart": yes("flip_significant")},
)
