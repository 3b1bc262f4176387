"""Panels from a run's scores, or from a table of them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from bgmbench.eval.panels.panel import Column, Panel, PanelItem
from bgmbench.eval.panels.scores import Score
from bgmbench.eval.stats.grids import Grid
from bgmbench.eval.stats.intervals import SEED
from bgmbench.loaders.scores import ScoredSetting
from bgmbench.schemas.dataset import CLEAN, PLACEBO, SUITE_COLUMNS, WHITE_NOISE, GradedItem
from bgmbench.schemas.run import Key, Run
from bgmbench.text.answers import answer_type_named

_UNANSWERED = (None,) * len(Score._fields)


def panels(run: Run, scores: Mapping[Key, Score | None], seed: int = SEED) -> Iterator[Panel]:
    groups: dict[tuple[str, str], list[Key]] = defaultdict(list)
    for key in scores:
        groups[key.setting, key.strategy].append(key)
    for (setting, strategy), keys in groups.items():
        own = sorted((item for item in run.items if item.setting == setting), key=lambda item: item.item_id)
        row_of = {item.item_id: row for row, item in enumerate(own)}
        columns: dict[Column, int] = {}
        places = [columns.setdefault(_column(key), len(columns)) for key in keys]
        values = np.array([scores[key] or _UNANSWERED for key in keys], dtype=float)
        measures = dict(zip(Score._fields, values.T, strict=True))
        yield from _split(
            Panel(
                model=run.model.name,
                setting=setting,
                snr_db=None,
                probe="answer",
                strategy=strategy,
                items=tuple(map(_item, own)),
                genres={track.track_id: track.genre for track in run.tracks},
                added_genres=run.added_genres,
                audio={("dataset", ""): f"{run.dataset.name} {run.dataset.seed} {run.dataset.snr_basis}"}
                | {("item", item.item_id): item.input_sha256 for item in own}
                | {("track", track.track_id): track.audio_sha256 for track in run.tracks},
                columns=columns,
                grid=Grid.filled((len(own), len(columns)), [row_of[key.item_id] for key in keys], places, measures),
                seed=seed,
            )
        )


def table_panels(scored: ScoredSetting, seed: int = SEED) -> list[Panel]:
    """Tables are taken at their word that an id means the same audio. They are never paired with a run.

    The clean scores get no panel of their own, because each table of a sweep may repeat them.
    """
    shape = (len(scored.clusters), len(scored.conditions))
    parts = _split(
        Panel(
            model=scored.model,
            setting=scored.setting,
            snr_db=None,
            probe="answer",
            strategy="plain",
            items=tuple(PanelItem(*item) for item in scored.clusters.items()),
            genres=scored.genres,
            added_genres=(),
            audio={("dataset", ""): ""},
            columns={Column("answer", *condition): place for place, condition in enumerate(scored.conditions)},
            grid=Grid.filled(shape, scored.item_of_row, scored.condition_of_row, {"correct": scored.scores}),
            seed=seed,
        )
    )
    return [panel for panel in parts if panel.mixed]


def _column(key: Key) -> Column:
    return Column(key.probe, key.condition, None if key.condition == PLACEBO else key.snr_db, key.repeat)


def _item(item: GradedItem) -> PanelItem:
    of_suite = {name: getattr(item, name) for name in SUITE_COLUMNS}
    return PanelItem(item.item_id, item.cluster, item.answer, _chance(item), **of_suite)


def _chance(item: GradedItem) -> float:
    """An open question cannot be guessed. IFEval's instructions can be met by accident, at a rate nobody knows."""
    if answer_type_named(item.answer_type).grades_form:
        return math.nan
    return 1 / len(item.choices) if item.choices else 0.0


def _split(whole: Panel) -> Iterator[Panel]:
    """A panel for each probe and SNR, with the items and the tracks that it asks; then those without a background."""
    own = [column for column in whole.columns if column.condition not in (CLEAN, PLACEBO)]
    for probe, snr_db in sorted({(c.probe, c.snr_db) for c in own}, key=lambda way: (way[0], -(way[1] or 0))):
        yield _part(whole, [column for column in own if (column.probe, column.snr_db) == (probe, snr_db)])
    for column in (Column("answer", CLEAN), Column("text", CLEAN)):
        if column in whole.columns:
            yield _part(whole, [column])


def _part(whole: Panel, columns: Sequence[Column]) -> Panel:
    asked = whole.grid.asked[:, [whole.columns[column] for column in columns]].sum(axis=1) > 0
    tracks = sorted({column.condition for column in columns} - {CLEAN, WHITE_NOISE})
    return replace(
        whole,
        probe=columns[0].probe,
        snr_db=columns[0].snr_db,
        items=tuple(compress(whole.items, asked)),
        genres={track: whole.genres[track] for track in tracks},
        grid=whole.grid if asked.all() else whole.grid.rows(asked),
        mixed=columns[0].condition != CLEAN,
    )
