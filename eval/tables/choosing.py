"""The tables of `choose`. The functions take the panels of one model, SNR and strategy.

A setting is a task, and its category a dimension. A cluster is a problem, with an item for each number of candidates.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from string import ascii_uppercase

import numpy as np

from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.stats.grids import Flags
from bgmbench.eval.stats.intervals import percentage
from bgmbench.eval.stats.significance import chance_of_at_least, corrected
from bgmbench.eval.tables.accuracy import accuracy_figures
from bgmbench.eval.tables.common.means import Figures, by_category, mean_row, scope
from bgmbench.eval.tables.summary import ALL, CHANGE, Row, mean_figures, view, with_interval


def dimension_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    figures = {panel: accuracy_figures(panel) for panel in panels}
    for dimension, own in by_category(panels).items():
        tasks = sum(bool(panel.answered.any()) for panel in own)
        yield scope(own[0], dimension) | {"tasks": tasks} | mean_row([figures[panel] for panel in own])


def candidate_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """Accuracy against the number of candidates, for all tasks, each dimension and each task.

    A mean takes the tasks that have the most sizes, so that a curve never bends because its tasks change.
    """
    curves = {panel: curve for panel in panels if (curve := _curve(panel))}
    scopes = {(dimension, ALL): own for dimension, own in by_category(list(curves)).items() if own}
    for (dimension, task), own in [*scopes.items(), *(((p.category, p.setting), [p]) for p in curves)]:
        held = Counter(tuple(curves[panel]) for panel in own)
        sizes = max(held, key=lambda sizes: (len(sizes), held[sizes]))
        whole = [panel for panel in own if tuple(curves[panel]) == sizes]
        tasks = {"tasks": len(whole), "paired": all(_in_every_size(panel) for panel in whole)}
        for size in sizes:
            figures = mean_row([curves[panel][size] for panel in whole])
            yield scope(own[0], dimension, task) | {"candidates": size} | tasks | figures


def position_rows(panels: Sequence[Panel]) -> list[Row]:
    """How often each position is picked, of the answers that pick one, over all tasks. The tests are one family.

    A model without bias is as often right wherever the answer is, and spreads its errors evenly.
    """
    items = [item for panel in panels for item in panel.items]
    picks, correct = (np.vstack([panel.clean[measure] for panel in panels]) for measure in ("position", "correct"))
    answers, clusters = np.array([[item.answer] for item in items]), [item.cluster for item in items]
    rows = []
    for size in sorted({item.candidates for item in items if item.candidates}):
        if not (counted := np.array([[item.candidates == size] for item in items]) & ~np.isnan(picks)).any():
            continue
        accuracy, trials = correct[counted].mean(), list(compress(clusters, counted[:, 0]))
        for position, letter in enumerate(ascii_uppercase[:size]):
            is_picked, is_answer = picks == position, answers == letter
            unbiased = np.where(is_answer, accuracy, (1 - accuracy) / (size - 1))
            share, expected = is_picked[counted].mean(), unbiased[counted].mean()
            tails = (chance_of_at_least(share, expected, trials), chance_of_at_least(1 - share, 1 - expected, trials))
            rows.append(
                {"model": panels[0].model, **view(panels[0]), "candidates": size, "position": letter}
                | {"items": len(trials), "answer_pct": _percent(is_answer, counted), "picked_pct": 100 * share}
                | {"accuracy_there_pct": _percent(correct == 1, counted & is_answer), "unbiased_pct": 100 * expected}
                | with_interval("bias", percentage(is_picked - unbiased, counted, clusters, (), panels[0].seed), CHANGE)
                | {"p_value": min(1.0, 2 * min(tails))}
            )
    return corrected(rows)


def music_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """The paired effect of music, for each dimension and number of candidates."""
    paired = {panel: {ALL: panel} | _by_size(panel) for panel in panels if panel.music.count}
    sizes: list[str | int] = [ALL, *sorted({size for panel in paired for size in _sizes(panel)})]
    for dimension, own in by_category(list(paired)).items():
        for size in sizes:
            if cut := [part for panel in own if (part := paired[panel].get(size)) and part.music.count]:
                yield scope(own[0], dimension) | {"candidates": size} | mean_figures(cut)


def _sizes(panel: Panel) -> list[int]:
    return sorted({item.candidates for item in panel.items if item.candidates})


def _by_size(panel: Panel) -> dict[int, Panel]:
    def of_size(size: int) -> Panel:
        return panel.where(lambda item: item.candidates == size)

    return {size: of_size(size) for size in _sizes(panel)}


def _in_every_size(panel: Panel) -> set[str]:
    """The problems that were answered at every size. None if they are under half of the rarest size's."""
    sizes = [set(compress(own.clusters, own.answered[:, 0])) for own in _by_size(panel).values() if own.answered.any()]
    shared = set.intersection(*sizes)
    return shared if 2 * len(shared) >= min(map(len, sizes)) else set()


def _curve(panel: Panel) -> dict[int, Figures]:
    """On the problems that have every size, or on all if too few have."""
    if not panel.answered.any():
        return {}
    shared = _in_every_size(panel) or set(panel.clusters)
    sizes = _by_size(panel.where(lambda item: item.cluster in shared))
    points = {size: accuracy_figures(own) for size, own in sizes.items() if own.answered.any()}
    columns = ("items", "accuracy_pct", "chance_pct", "vs_chance_pp")
    return {
        size: {column: point[column] for column in columns}
        | {"vs_fewest_pp": point["accuracy_pct"] - points[min(points)]["accuracy_pct"]}
        for size, point in points.items()
    }


def _percent(flags: Flags, among: Flags) -> float | None:
    return 100 * float(flags[among].mean()) if among.any() else None
