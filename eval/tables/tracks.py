"""The effect of each track, and what it goes with. The functions take the panels of one SNR and strategy."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from bgmbench.audio.features import Features
from bgmbench.eval.panels.panel import Panel, by_model
from bgmbench.eval.stats.significance import corrected, rank_correlation
from bgmbench.eval.tables.summary import ALL, Row, labels, rounded, view
from bgmbench.schemas.dataset import Track

MODEL_COLUMN = "change_pp: "


def track_rows(panel: Panel) -> Iterator[Row]:
    pairs = panel.under(list(panel.genres))
    counts = (flags.sum(axis=0).tolist() for flags in (pairs.present, pairs.gains, pairs.losses))
    for track, count, gains, losses in zip(pairs.tracks, *counts, strict=True):
        each = 100 / count if count else math.nan
        rates = {"benefit_pct": gains, "harm_pct": losses, "change_pp": gains - losses, "flip_pct": gains + losses}
        own = {"track": track, "genre": panel.genres[track], "pairs": count}
        yield rounded(labels(panel) | own | {name: each * value for name, value in rates.items()})


def track_effects(panels: Sequence[Panel]) -> dict[str, float]:
    """Each track's change in points, with settings and then models weighted equally.

    It is the mean change plus the track's mean distance from it. That is the plain mean where every panel has the
    track, and otherwise keeps a track from looking worse for having been asked only in a fragile setting.
    """
    models = by_model(panels).values()
    level = fmean(fmean(panel.music.change_pp for panel in own) for own in models)
    distances = _means(_means(map(_distances, own)) for own in models)
    return {track: level + distance for track, distance in sorted(distances.items())}


def matrix_rows(panels: Sequence[Panel], tracks: Mapping[str, Track], features: Mapping[str, Features]) -> list[Row]:
    """A row for each track, and a column for each model."""
    genres = {track: genre for panel in panels for track, genre in panel.genres.items()}
    models = {model: track_effects(own) for model, own in by_model(panels).items()}
    rows = [
        {"track": track, "genre": genres[track], **view(panels[0])}
        | {name: getattr(tracks.get(track), name, None) for name in ("title", "artist", "licence")}
        | {name: getattr(features.get(track), name, None) for name in Features._fields}
        | {"change_pp": effect}
        | {MODEL_COLUMN + model: effects.get(track) for model, effects in models.items()}
        for track, effect in track_effects(panels).items()
    ]
    return sorted(map(rounded, rows), key=lambda row: row["genre"])


def feature_rows(panels: Sequence[Panel], features: Mapping[str, Features]) -> list[Row]:
    """Rank correlations over the tracks of the music mean, corrected as one family."""
    if not features:
        return []
    rows, in_mean = [], {track for panel in panels for track in panel.music.tracks if track in features}
    for model, own in ({ALL: panels} | (models if len(models := by_model(panels)) > 1 else {})).items():
        effects = {track: effect for track, effect in track_effects(own).items() if track in in_mean}
        for name in Features._fields:
            values = {track: v for track in effects if not math.isnan(v := getattr(features[track], name))}
            test = rank_correlation([effects[track] for track in values], list(values.values()), own[0].seed)
            row = {"model": model, **view(own[0]), "feature": name, "tracks": len(values)}
            rows.append(row | {"spearman": test.statistic, "p_value": test.p_value})
    return corrected(rows)


def _distances(panel: Panel) -> dict[str, float]:
    changes = panel.under(list(panel.genres)).change_by_column - panel.music.change_pp
    return {track: value for track, value in zip(panel.genres, changes.tolist(), strict=True) if not math.isnan(value)}


def _means(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for part in parts:
        for track, value in part.items():
            values[track].append(value)
    return {track: fmean(own) for track, own in values.items()}
