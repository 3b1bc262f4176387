"""The paired effect of music for each model and setting: in all, by genre, and beside the controls."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple, TypedDict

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
from bgmbench.eval.tables.common.display import percent
from bgmbench.eval.tables.common.drawings import (
    BLUE,
    ORANGE,
    Line,
    Lines,
    Mark,
    Style,
    estimate,
)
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
from bgmbench.eval.tables.common.sentences import could_be_chance, failed_responses, figure_of
from bgmbench.eval.tables.common.table import Figure, Findings, Part, Table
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
_MARKS = {
    REPEAT: Style("ring", label="Asking again"),
    PLACEBO: Style("tick", label="Faint noise"),
    WHITE_NOISE: Style("diamond", label="White noise"),
}
_SIDES = {
    "harm_pct": (-1, Style("bar", ORANGE, "Right to wrong")),
    "benefit_pct": (1, Style("bar", BLUE, "Wrong to right")),
}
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


def flip_bars(rows: Sequence[tuple[str, str, Row]]) -> Lines:
    """Harm to the left and benefit to the right, for each panel, name and row."""
    lines = [
        Line(
            name,
            [Mark(style, 0, sign * row[column]) for column, (sign, style) in _SIDES.items()],
            f"{percent(row['flip_pct'])}%",
            panel,
        )
        for panel, name, row in rows
    ]
    return Lines("Answers that flipped (%)", lines, mirrored=True)


def per_model(found: Findings) -> list[Row]:
    """Each model's row of `overall`, under its own name even if it is the only one."""
    rows = found["overall"]
    return rows[1:] or [row | {"model": found["ranking"][0]["model"]} for row in rows]


def _bars(found: Findings) -> Lines:
    rows = [row for row in found["summary"] if row["pairs"]]
    if len({row["setting"] for row in rows}) == 1:
        return flip_bars([(row["setting"], row["model"], row) for row in rows])
    return flip_bars([(row["model"], row["setting"], row) for row in rows])


def _both_ways(found: Findings) -> str:
    if not (rows := [row for row in found["summary"] if row["pairs"]]):
        return ""
    harm, benefit = (figure_of(rows, column) for column in _SIDES)
    said = f"music turned {harm} of answers from right to wrong, and {benefit} from wrong to right."
    if not rows[1:]:
        return said.capitalize()
    most = max(rows, key=lambda row: row["flip_pct"])
    return (
        f"Depending on the model and the setting, {said} The most flips were in {most['setting']}, by {most['model']}."
    )


def _controls(found: Findings) -> Lines:
    lines = [
        Line(
            row["model"],
            [
                *estimate(row, "flip_pct", ORANGE, "Music"),
                *(Mark(_MARKS[name], row[each.flip_column]) for name, each in CONTROLS.items()),
            ],
            f"{percent(row['flip_pct'])}%",
        )
        for row in per_model(found)
    ]
    return Lines("Answers that flipped (%)", lines)


def _controls_caption(found: Findings) -> str:
    partial = " Some controls cover only part of the same questions; the table compares each on those that have both."
    return (
        "The band is the music's 95% interval. Faint noise is 50 dB below the speech, and white noise is as loud as "
        "the music. Passing “asking again” is not enough, because any change of the sound can flip an answer."
    ) + (partial if any(row["partial_controls"] or row["controls_sampled"] for row in found["overall"]) else "")


def _beyond_faint_noise(found: Findings) -> str:
    if not found["overall"]:
        return ""
    rows = [row for row in found["floors"] if row["control"] == PLACEBO and row["music_excess_flip_pp"] is not None]
    above = [None if row["music_excess_flip_lo"] is None else row["music_excess_flip_lo"] > 0 for row in rows]
    if not rows:
        said = "Faint noise was not tried, so it is not known how many of these flips any change of sound would give."
    elif rows[1:]:
        said = (
            f"Music flipped clearly more answers than faint noise did in {above.count(True) or 'none'} of "
            f"{len(rows)} cases. A case is one model in one setting, judged alone by its 95% interval, so one in 40 "
            "would pass by chance."
        )
    else:
        below = above[0] is False and rows[0]["music_excess_flip_hi"] < 0
        excess, verdict = figure_of(rows, "music_excess_flip_pp"), could_be_chance(below or above[0])
        said = f"On the same questions, music's flip rate less faint noise's was {excess}, which {verdict}."
    mean = found["overall"][0]
    size = f" The figures rest on {mean['pairs']:,} answers under music"
    if mean["detectable_pp"] is None:
        return f"{said}{size}, with too few flips to rule any change out."
    return f"{said}{size}: enough to find a mean change of {mean['detectable_pp']:.1f} points four times in five."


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
    place=1,
    question="Which way did answers flip?",
    headline=_both_ways,
    figure=Figure(
        "flips",
        _bars,
        "Bars of harm to the left and of benefit to the right",
        "The number is both bars together. They cancel in the accuracy, so a small change can hide many flips.",
    ),
    warnings=lambda found: failed_responses(found["summary"]),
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
    part=Part.TRUST,
    place=1,
    headline=_beyond_faint_noise,
    figure=Figure("controls", _controls, "The flip rate under music, beside the rates without it", _controls_caption),
    per_view=True,
)
BY_GENRE = Table(
    name="by_genre",
    row=GenreRow,
    compute=lambda evidence: (row for panel in evidence.mixed for row in genre_rows(panel)),
    each="model, setting and genre",
    title="Each model, setting and genre",
    caption=f"{UNITS} {TWO_INTERVALS} {SUBSETS}",
    cells={**WHO, "Genre": "genre", **PAIRS, **ACCURACIES, **effect_over_tracks("Change", "change"), **FLIPS},
    part=Part.SOUNDS,
    per_view=True,
)
