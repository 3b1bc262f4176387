"""Models against one another, at one SNR and strategy.

A model that is always wrong never flips, so models are ranked by accuracy under music, with settings weighted equally.
Models that tie share a rank. A difference is over the pairs that both models have, and a cluster is resampled for both
at once. The tests of accuracy and of flips, in every setting and at every SNR, are corrected as one family. Models that
heard different audio are never compared.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations, islice, pairwise, product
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
from bgmbench.eval.tables.common.display import RANKED, listed, percent, rank_range
from bgmbench.eval.tables.common.drawings import (
    Line,
    Lines,
    Mark,
    Style,
    estimate,
)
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
from bgmbench.eval.tables.common.table import Figure, Findings, Part, Table
from bgmbench.eval.tables.contrasts import GSM_SYMBOLIC
from bgmbench.eval.tables.stability import MeanTerms, by_placebo
from bgmbench.eval.tables.summary import MeanEffect, mean_figures


class RankingRow(OfModel, MeanEffect, MeanTerms):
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


def _apart(differences: Sequence[Row]) -> list[tuple[str, str]]:
    """The better and the worse model of each pair that its test tells apart."""
    # On the pairs that both have, the model with the higher accuracy of its own may be the worse one.
    return [
        (row["model"], row["other"]) if row["music_difference_pp"] > 0 else (row["other"], row["model"])
        for row in differences
        if row["significant"] and row["setting"] == ALL
    ]


def _with_ranks(rows: Sequence[Row], differences: Sequence[Row]) -> Ranking:
    """`rank_best` to `rank_worst` are the ranks that the data leave open. A row may have its ranks, None, already."""
    apart = _apart(differences)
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


def _best(found: Findings) -> str:
    """The best model, whether its lead could be chance, and the ranks that tests set apart."""
    first, *others = rows = found["ranking"]
    if not others:
        return (
            f"There is one model, {first['model']}. It was right in {first['music_pct']:.1f}% of answers under music."
        )
    if first["rank"] is None:
        return "No question was answered on the same audio by all of these models, so they are not ranked."
    apart = _apart(found["differences"])
    beaten = {worse for better, worse in apart if better == first["model"]}
    tied = [row["model"] for row in rows if row["rank"] == 1]
    close = [row["model"] for row in rows if row["model"] not in (*beaten, *tied)]
    said = (
        f"{listed(tied)} {'tie as' if tied[1:] else 'is'} the most accurate under music, at {first['music_pct']:.1f}%."
    )
    if close:
        said += f" The lead over {listed(close) if len(close) < 4 else f'{len(close)} of the others'} could be chance."
    elif beaten:
        said += " The lead over the rest is more than chance would give."
    return f"{said} {_ranks_apart([row['model'] for row in rows], apart)}" if others[1:] else said


def _ranks_apart(models: Sequence[str], apart: Sequence[tuple[str, str]]) -> str:
    """Two groups of ranks are apart if every model of the one beats every model of the other."""
    cuts = [n for n in range(1, len(models)) if set(product(models[:n], models[n:])) <= set(apart)]
    if len(cuts) == len(models) - 1:
        return "Every rank is really apart from the others."
    tested = f"Tests tell {len(apart) or 'none'} of the {math.comb(len(models), 2)} pairs of models apart"
    groups = [str(end) if end == top + 1 else f"{top + 1}–{end}" for top, end in pairwise([0, *cuts, len(models)])]
    if cuts:
        return f"{tested}, and these ranks are really apart: {listed(groups)}."
    return f"{tested}, but no group of ranks is clear of all those below it." if apart else f"{tested}."


def _accuracies(found: Findings) -> Lines | None:
    lines = [
        Line(
            row["model"],
            [*estimate(row, "music_pct", label="Under music"), Mark(Style("ring", label="Without"), row["clean_pct"])],
            f"{percent(row['music_pct'])}%" + ("" if row["rank"] is None else f" · rank {rank_range(row)}"),
        )
        for row in found["ranking"]
    ]
    return Lines("Accuracy (%)", lines, from_zero=False) if lines[1:] else None


def _caption(found: Findings) -> str:
    if (first := found["ranking"][0])["rank"] is None:
        return "Each row is the mean over that model's own settings, with its 95% interval."
    return (
        f"On {first['items']:,} questions that every model has, from {first['over']}; settings are weighted equally. "
        "The bands are 95% intervals. The ranks are those that tests leave open; the tests compare models on the same "
        "questions, so two can be apart though their bands overlap."
    )


RANKING = Table(
    name="ranking",
    row=RankingRow,
    compute=lambda evidence: (row for each in evidence.once(_rankings) for row in each.rows),
    each="model",
    title="Leaderboard",
    caption="Ranked by accuracy under music, because a model that is always wrong never flips. Rank range: the "
    "ranks that paired tests leave open. Fragile: the points of the flip rate that any change would have caused. "
    f"Systematic: those that music as such causes. {UNITS}",
    cells={"Model": "model", "Rank": count("rank"), "Rank range": rank_range, **RANKED},
    part=Part.MODELS,
    place=1,
    headline=_best,
    figure=Figure("ranking", _accuracies, "Each model's accuracy under music and without it", _caption),
    per_view=True,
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
    part=Part.MODELS,
    per_view=True,
)
