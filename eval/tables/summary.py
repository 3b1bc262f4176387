"""The paired tables. Rates are percentages of the row's pairs, to four decimals. What cannot be had is None."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from bgmbench.eval.grading import GRADER_VERSION
from bgmbench.eval.panels.panel import Panel, by_model
from bgmbench.eval.stats.intervals import Estimate, mean_of
from bgmbench.eval.stats.pairs import Pairs

Row = dict[str, Any]
Tables = dict[str, list[Row]]
ALL = "(all)"
"""In place of a model or a setting: the mean over them, weighted equally."""
ACCURACY, CHANGE = (0, 100), (-100, 100)
FEWEST_FLIPPED_CLUSTERS = 5
"""With fewer, the bootstrap has seen too little of the spread to say what a run rules out."""


def rounded(row: Row) -> Row:
    def cell(value: object) -> object:
        return (None if math.isnan(value) else round(float(value), 4) + 0.0) if isinstance(value, float) else value

    return {name: cell(value) for name, value in row.items()}


def labels(panel: Panel) -> Row:
    return {"model": panel.model, "setting": panel.setting} | view(panel)


def view(panel: Panel) -> Row:
    """What is never pooled."""
    return {"snr_db": panel.snr_db, "strategy": panel.strategy}


def with_interval(name: str, estimate: Estimate, limits: tuple[int, ...] = (), unit: str = "pp") -> Row:
    low, high = estimate.over_items.interval(*limits)
    return {f"{name}_{unit}": estimate.value, f"{name}_lo": low, f"{name}_hi": high}


def with_both_intervals(name: str, estimate: Estimate, limits: tuple[int, ...] = ()) -> Row:
    low, high = estimate.over_tracks.interval(*limits)
    return with_interval(name, estimate, limits) | {f"{name}_tracks_lo": low, f"{name}_tracks_hi": high}


def summary_row(panel: Panel) -> Row:
    low, high = panel.music.mean(panel.music.flips).over_items.interval(*ACCURACY)
    return _row(panel, panel.music, {}) | rounded({"flip_lo": low, "flip_hi": high})


def genre_rows(panel: Panel) -> Iterator[Row]:
    for genre, pairs in panel.by_genre.items():
        yield _row(panel, pairs, {"genre": genre, "in_music_mean": genre not in panel.added_genres})


def floor_rows(panel: Panel) -> Iterator[Row]:
    """The controls in full, and the music's flip rate less theirs, on the items that have both.

    An engine that repeats itself exactly has no repeat flips, and may still flip at any change of the samples. So an
    excess over the repeat does not make flips the music's own; the placebo and the white noise are the tests of that.
    """
    for control, pairs in panel.controls.items():
        if pairs.count:
            asked = pairs.present.sum(axis=1, keepdims=True)
            floor = pairs.flips.sum(axis=1, keepdims=True) / np.maximum(asked, 1)
            excess = panel.music.mean(panel.music.flips - floor, among=asked > 0)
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
    )


def overall_rows(panels: Sequence[Panel]) -> list[Row]:
    """Of one SNR and strategy: all models, and then each, over all of its settings. Some may have no pairs yet."""
    models = {name: own for name, own in by_model(panels).items() if any(panel.music.count for panel in own)}
    return [_overall_row(name, own) for name, own in ({ALL: panels} | (models if len(models) > 1 else {})).items()]


def _overall_row(name: str, panels: Sequence[Panel]) -> Row:
    paired = [panel for panel in panels if panel.music.count]
    partial = [
        control
        for control in panels[0].controls
        if any(panel.controls[control].other.asked.any() for panel in panels)
        and any((panel.controls[control].covered != panel.music.covered).any() for panel in paired)
    ]
    return (
        {"model": name, **view(panels[0]), "models": len(by_model(paired))}
        | mean_figures(paired)
        | {"missing": sum(panel.music.missing for panel in panels), "partial_controls": " ".join(partial)}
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


def _row(panel: Panel, pairs: Pairs, genre: Row) -> Row:
    controls_missing = sum(control.missing for control in panel.controls.values())
    by_track, planned = pairs.change_by_column, pairs.count + pairs.missing
    tracks = pairs.other.asked.sum(axis=1)
    row = {
        "model": panel.model,
        "setting": panel.setting,
        **genre,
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
