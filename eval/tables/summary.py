"""The paired effect of music for each model and setting: in all, by genre, and beside the controls."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple, TypedDict

import numpy as np

from bgmbench.audio.conditions import CONDITIONS
from bgmbench.eval.grading import GRADER_VERSION
from bgmbench.eval.panels.panel import BASIS, REPEAT, Panel, by_model
from bgmbench.eval.stats.intervals import Estimate, mean_of
from bgmbench.eval.stats.pairs import Pairs
from bgmbench.eval.tables.common.cells import (
    ACCURACIES,
    FLIP_RATE,
    FLIPS,
    PAIRS,
    SUBSETS,
    TWO_INTERVALS,
    UNITS,
    WHO,
    effect,
    effect_over_tracks,
    interval,
    number,
    rates,
    signed,
)
from bgmbench.eval.tables.common.charts import BENEFIT, HARM, INK, data_of, in_facets
from bgmbench.eval.tables.common.rows import (
    ACCURACY,
    CHANGE,
    Change,
    FlipRate,
    Number,
    OfSetting,
    Row,
    labels,
    rounded,
    with_both_intervals,
    with_interval,
)
from bgmbench.eval.tables.common.table import Figure, Findings, Table
from bgmbench.schemas.dataset import CLEAN, PLACEBO, WHITE_NOISE


class Control(NamedTuple):
    label: str
    flip_column: str


CONTROLS = {
    REPEAT: Control(CONDITIONS[CLEAN].label, "repeat_flip_pct"),
    PLACEBO: Control(CONDITIONS[PLACEBO].label, "placebo_flip_pct"),
    WHITE_NOISE: Control(CONDITIONS[WHITE_NOISE].label, "noise_flip_pct"),
}
"""What every run asks beside the music, and the summary has columns for."""
_SHAPES = dict(zip(CONTROLS, ("circle", "M-.15,-1.7h.3v3.4h-.3z", "diamond"), strict=True))
FEWEST_FLIPPED_CLUSTERS = 5
"""With fewer, the bootstrap has seen too little of the spread to say what a run rules out."""


class Flips(TypedDict):
    benefit_pct: Number
    harm_pct: Number
    flip_pct: Number
    strings_differ_pct: Number


class Effect(Change, Flips):
    pairs: int
    change_tracks_lo: Number
    change_tracks_hi: Number
    detectable_pp: Number
    clean_pct: Number
    music_pct: Number
    repeat_flip_pct: Number
    placebo_flip_pct: Number
    noise_change_pp: Number
    noise_flip_pct: Number
    clean_unparsed_pct: Number
    unparsed_pct: Number
    clean_truncated_pct: Number
    truncated_pct: Number
    clipped_pct: Number
    missing: int


class MeanEffect(Effect, FlipRate):
    settings: int
    music_lo: Number
    music_hi: Number


class SettingEffect(OfSetting, Effect):
    probe: str
    items: int
    fewest_tracks: int
    most_tracks: int
    tracks_up: int
    tracks_down: int
    tracks_level: int
    missing_pct: Number
    controls_missing: int
    complete: bool
    grader_version: int | None


class SummaryRow(SettingEffect, FlipRate):
    snr_basis: str | None


class GenreRow(SettingEffect):
    genre: str
    in_music_mean: bool


class FloorRow(OfSetting, Change, Flips):
    control: str
    pairs: int
    music_excess_flip_pp: Number
    music_excess_flip_lo: Number
    music_excess_flip_hi: Number


def summary_row(panel: Panel) -> Row:
    flips = with_interval("flip", panel.music.flip_rate, ACCURACY, "pct")
    return effect_row(panel, panel.music) | rounded(flips) | {"snr_basis": panel.audio.get(BASIS)}


def genre_rows(panel: Panel) -> Iterator[Row]:
    for genre, pairs in panel.by_genre.items():
        named = {"model": panel.model, "setting": panel.setting, "genre": genre}
        yield named | {"in_music_mean": genre not in panel.added_genres} | effect_row(panel, pairs)


def floor_rows(panel: Panel) -> Iterator[Row]:
    """The controls in full, and the music's flip rate less theirs, on the items that have both.

    An engine that repeats itself exactly has no repeat flips, and may still flip at any change of the samples. So an
    excess over the repeat does not make flips the music's own; the placebo and the white noise are the tests of that.
    """
    for control, pairs in (panel.controls | panel.floors).items():
        if pairs.count:
            excess = panel.music.mean(panel.music.flips - pairs.by_item(pairs.flips), pairs.covered[:, np.newaxis])
            yield rounded(
                labels(panel)
                | {"control": control, "pairs": pairs.count}
                | _paired_rates(pairs)
                | with_interval("change", pairs.change, CHANGE)
                | with_interval("music_excess_flip", excess, CHANGE)
            )


def mean_figures(panels: Sequence[Panel]) -> Row:
    """Of panels with pairs: each model's mean over its settings, and then the mean over the models."""
    models = by_model(panels).values()
    rates = [[_rates(panel, panel.music) for panel in own] for own in models]
    accuracy = mean_of(mean_of(panel.music.accuracy for panel in own) for own in models)
    change = mean_of(mean_of(panel.music.change for panel in own) for own in models)
    return rounded(
        {"settings": len({panel.setting for panel in panels}), "pairs": sum(panel.music.count for panel in panels)}
        | with_interval("music", accuracy, ACCURACY, "pct")
        | _change(change, [panel.music for panel in panels])
        | {name: fmean(fmean(each[name] for each in own) for own in rates) for name in rates[0][0]}
        | {"missing": sum(panel.music.missing for panel in panels)}
        | with_interval("flip", mean_of(mean_of(p.music.flip_rate for p in own) for own in models), ACCURACY, "pct")
    )


def _paired_rates(pairs: Pairs) -> Row:
    return {
        "benefit_pct": pairs.percent(pairs.gains),
        "harm_pct": pairs.percent(pairs.losses),
        "flip_pct": pairs.percent(pairs.flips),
        "strings_differ_pct": pairs.strings_differ_pct,
    }


def _change(change: Estimate, behind: Sequence[Pairs]) -> Row:
    flipped = {cluster for pairs in behind for cluster in pairs.flipped_clusters}
    detectable = change.over_items.detectable if len(flipped) >= FEWEST_FLIPPED_CLUSTERS else math.nan
    return with_both_intervals("change", change, CHANGE) | {"detectable_pp": detectable}


def _rates(panel: Panel, pairs: Pairs) -> Row:
    return {
        "clean_pct": pairs.percent(pairs.before),
        "music_pct": pairs.percent(pairs.after),
        **_paired_rates(pairs),
        "repeat_flip_pct": panel.repeats.percent(panel.repeats.flips),
        "placebo_flip_pct": panel.placebo.percent(panel.placebo.flips),
        "noise_change_pp": panel.noise.change_pp,
        "noise_flip_pct": panel.noise.percent(panel.noise.flips),
        "clean_unparsed_pct": pairs.percent(pairs.clean["unparsed"]),
        "unparsed_pct": pairs.percent(pairs.other["unparsed"]),
        "clean_truncated_pct": pairs.percent(pairs.clean["truncated"]),
        "truncated_pct": pairs.percent(pairs.other["truncated"]),
        "clipped_pct": pairs.percent(pairs.other["clipped"]),
    }


def effect_row(panel: Panel, pairs: Pairs) -> Row:
    """The columns of `SettingEffect`, for some of a panel's pairs."""
    controls_missing = sum(control.missing for control in panel.controls.values())
    by_track, planned = pairs.change_by_column, pairs.count + pairs.missing
    tracks = pairs.other.asked.sum(axis=1)
    row = {
        "model": panel.model,
        "setting": panel.setting,
        "snr_db": panel.snr_db,
        "probe": panel.probe,
        "strategy": panel.strategy,
        "items": pairs.items,
        "pairs": pairs.count,
        "fewest_tracks": int(tracks.min()),
        "most_tracks": int(tracks.max()),
        **_change(pairs.change, [pairs]),
        **_rates(panel, pairs),
        "tracks_up": int((by_track > 0).sum()),
        "tracks_down": int((by_track < 0).sum()),
        "tracks_level": int((by_track == 0).sum()),
        "missing": pairs.missing,
        "missing_pct": 100 * pairs.missing / planned if planned else None,
        "controls_missing": controls_missing,
        "complete": not pairs.missing and not controls_missing,
        "grader_version": GRADER_VERSION if panel.is_of_a_run else None,
    }
    return rounded(row)


def _chart(found: Findings) -> Any:
    import altair as alt

    summary, floors = found["summary"], [row for row in found["floors"] if row["control"] in CONTROLS]
    marked = {name: control.label.capitalize() for name, control in CONTROLS.items()}
    models = list(dict.fromkeys(row["model"] for row in summary))
    by_setting = len(models) == 1 or len({row["setting"] for row in summary}) > 1
    marks: list[Row] = [
        {"row": row["setting" if by_setting else "model"], "block": row["model" if by_setting else "setting"]}
        | {"place": models.index(row["model"]), "floor": marked.get(row.get("control", "")), "side": side}
        | {"share": sign * row[column]}
        for row in (*summary, *floors)
        for side, column, sign in (
            ("Harm: right to wrong", "harm_pct", -1),
            ("Benefit: wrong to right", "benefit_pct", 1),
        )
        if row["pairs"]
    ]
    reach = max(1.0, *(abs(mark["share"]) for mark in marks))
    two_columns = by_setting and len(models) > 3
    base = alt.Chart().encode(
        x=alt.X("share:Q", title="Percent of pairs", stack=None)
        .scale(domain=[-reach, reach], nice=True)
        .axis(labelExpr="abs(datum.value)", tickCount=8),
        y=alt.Y("row:N", title=None, sort=None),
    )
    sides = alt.Scale(domain=[mark["side"] for mark in marks[:2]], range=[HARM, BENEFIT])
    bars = base.transform_filter("!datum.floor").mark_bar(height={"band": 0.72})
    controls = [control for control in marked if any(row["control"] == control for row in floors)]
    shapes = alt.Scale(domain=[marked[name] for name in controls], range=[_SHAPES[name] for name in controls])
    points = base.transform_filter("datum.floor").mark_point(stroke=INK, fill="white", size=55, opacity=1)
    layers = alt.layer(
        bars.encode(alt.Color("side:N", title=None, scale=sides)),
        points.encode(alt.Shape("floor:N", title=None, scale=shapes, legend=alt.Legend() if floors else None)),
        data=data_of(marks),
    ).properties(width=400, height=alt.Step(20 if len(summary) > 8 else 30))
    return in_facets(layers, "block", 2 if two_columns else 1)


def _figure_caption(found: Findings) -> str:
    if not found["floors"]:
        return (
            "The bars are the music's. No control has a result, so it is not known how many of these flips any change "
            "of the samples would give."
        )
    partial = (
        " Some controls cover only part of the same questions; the table “Flips without music” compares each with the "
        "music on the questions that have both."
    )
    return (
        "The bars are the music's. The marks are the floor: the same rates with no music. Passing the repeat's mark is "
        "not enough to make flips the music's own, because any change of the samples can flip an answer."
    ) + (partial if found["overall"][0]["partial_controls"] else "")


CONTROL_CELLS = rates(repeat_flip="Repeat flips", placebo_flip="Placebo flips", noise_flip="Noise flips")
CONTROL_CELLS["Noise change"] = signed("noise_change_pp")
SUMMARY = Table(
    name="summary",
    row=SummaryRow,
    compute=lambda evidence: map(summary_row, evidence.mixed),
    each="model and setting with music",
    title="Each model and setting",
    caption=f"{UNITS} {TWO_INTERVALS} Detectable: the smallest true change that would be found four times in five.",
    cells={**WHO, **PAIRS, **ACCURACIES, **effect_over_tracks("Change", "change")}
    | {
        "Detectable": number("detectable_pp"),
        **FLIPS,
        **FLIP_RATE,
        **CONTROL_CELLS,
        **rates(strings_differ="Strings differ"),
    }
    | {"Tracks up/down/level": lambda row: f"{row['tracks_up']}/{row['tracks_down']}/{row['tracks_level']}"}
    | rates(truncated="Truncated", unparsed="Unparsed", missing="Missing"),
    question="Benefit against harm",
    headline=lambda _: "Gains and losses cancel in the accuracy, so a small change can hide many flips.",
    figure=Figure("flips", _chart, "Bars of harm to the left and of benefit to the right", _figure_caption),
    per_view=True,
)
FLOORS = Table(
    name="floors",
    row=FloorRow,
    compute=lambda evidence: (row for panel in evidence.mixed for row in floor_rows(panel)),
    each="model, setting and control",
    title="Flips without music",
    caption="The repeat asks the clean clip again, and the placebo adds white noise at +50 dB SNR. Music's excess is "
    "its flip rate less the control's. An excess over the repeat alone does not make flips the music's own.",
    cells={**WHO, "Control": "control", **PAIRS, **FLIPS, **rates(strings_differ="Strings differ")}
    | effect("Change", "change")
    | {"Music's excess": signed("music_excess_flip_pp"), "Its interval": interval("music_excess_flip")},
)
BY_GENRE = Table(
    name="by_genre",
    row=GenreRow,
    compute=lambda evidence: (row for panel in evidence.mixed for row in genre_rows(panel)),
    each="model, setting and genre",
    title="Each model, setting and genre",
    caption=f"{UNITS} {TWO_INTERVALS} {SUBSETS}",
    cells={**WHO, "Genre": "genre", **PAIRS, **ACCURACIES, **effect_over_tracks("Change", "change"), **FLIPS},
)
