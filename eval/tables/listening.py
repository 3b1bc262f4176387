"""Whether a model listens at all. The functions take the panels without a background of one model and strategy.

The controls ask an item with no audio, and with noise in its place. In `listen`, the `text` probe gives the piece as
ABC notation.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.stats.grids import Flags, Grid
from bgmbench.eval.stats.significance import chance_of_at_least, corrected
from bgmbench.eval.tables.common.means import Figures, scope, scoped_rows
from bgmbench.eval.tables.summary import ACCURACY, ALL, Row, rounded, with_interval
from bgmbench.schemas.run import Probe

CONTROLS: tuple[Probe, ...] = ("no_audio", "noise_only")


def gain_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """Accuracy with the audio less that under each control."""
    return scoped_rows({panel: _gain_figures(panel) for panel in panels if _asked(panel, CONTROLS)})


def error_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    return scoped_rows({panel: _error_figures(panel) for panel in panels if _asked(panel, ["text"])})


def answerable_rows(panels: Sequence[Panel]) -> list[Row]:
    """Whether a setting's accuracy under a control is above chance. The one-sided tests are one family."""
    return corrected([_answerable_row(panel.asking(probe)) for panel in panels for probe in _asked(panel, CONTROLS)])


def count_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """How many items are right under both controls, beside how many a model that knows nothing would get."""
    counts = {panel: _counts(panel) for panel in panels if len(_asked(panel, CONTROLS)) == len(CONTROLS)}
    if counts:
        totals = {column: sum(own[column] for own in counts.values()) for column in next(iter(counts.values()))}
        yield rounded(scope(panels[0], panels[0].category and ALL, ALL) | totals)
    yield from (rounded(scope(panel, panel.category, panel.setting) | own) for panel, own in counts.items())


def item_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    for panel in panels:
        for item in compress(panel.items, _right_under_both(panel)[:, 0]):
            yield scope(panel, panel.category, panel.setting) | {"item_id": item.item_id}


def _asked(panel: Panel, probes: Sequence[Probe]) -> dict[Probe, Grid]:
    return {probe: grid for probe in probes if (grid := panel.asking(probe).clean).asked.any()}


def _in_all(panel: Panel, probes: Sequence[Probe]) -> tuple[Flags, int]:
    """The items that were answered with the audio and under each probe that the setting has, and how many lack one."""
    grids = [panel.clean, *_asked(panel, probes).values()]
    whole = np.logical_and.reduce([grid.known("correct") for grid in grids])
    return whole, int((np.logical_and.reduce([grid.asked for grid in grids]) & ~whole).sum())


def _gain_figures(panel: Panel) -> Figures:
    among, missing = _in_all(panel, CONTROLS)
    audio = panel.mean(panel.clean["correct"], among)
    chance = panel.mean(panel.chance, among)
    figures: Figures = {"items": int(among.sum()), "audio_pct": audio.value, "chance_pct": chance.value}
    for probe in CONTROLS:
        grid = panel.asking(probe).clean
        control, unparsed = (panel.mean(grid[measure], among) for measure in ("correct", "unparsed"))
        figures |= {f"{probe}_pct": control.value, f"vs_{probe}_pp": audio - control}
        figures[f"{probe}_unparsed_pct"] = unparsed.value
    return figures | {"vs_chance_pp": audio - chance, "missing": missing}


def _error_figures(panel: Panel) -> Figures:
    """A hearing error is wrong from the audio and right from the text, and a thinking error is wrong from both.

    A lucky guess from the text passes for a hearing error. With n options, one guess is right for every n - 1 that are
    wrong, so that many are taken off.
    """
    among, missing = _in_all(panel, ["text"])
    audio, text = panel.clean["correct"], panel.asking("text").clean["correct"]
    hearing, thinking = (1 - audio) * text, (1 - audio) * (1 - text)
    return {
        "items": int(among.sum()),
        "audio_pct": panel.mean(audio, among).value,
        "text_pct": panel.mean(text, among).value,
        "hearing_pct": panel.mean(hearing, among),
        "thinking_pct": panel.mean(thinking, among),
        "only_audio_right_pct": panel.mean(audio * (1 - text), among).value,
        "hearing_if_guessed_pct": panel.mean((1 - audio) * panel.chance, among).value,
        "hearing_less_luck_pp": panel.mean(hearing - thinking * panel.chance / (1 - panel.chance), among),
        "missing": missing,
    }


def _commonest(panel: Panel, among: Flags) -> int:
    """How many of these items the best single answer gets right."""
    return max(Counter(item.answer for item in compress(panel.items, among[:, 0])).values(), default=0)


def _answerable_row(panel: Panel) -> Row:
    """An open question has no chance level, so it is tested against always giving the commonest answer."""
    count = int(panel.answered.sum())
    accuracy, chance = panel.mean(panel.clean["correct"]), panel.mean(panel.chance).value
    commonest = 100 * _commonest(panel, panel.answered) / count if count else np.nan
    clusters = compress(panel.clusters, panel.answered[:, 0])
    return (
        scope(panel, panel.category, panel.setting)
        | {"probe": panel.probe, "items": count}
        | with_interval("accuracy", accuracy, ACCURACY, "pct")
        | {"chance_pct": chance, "commonest_answer_pct": commonest}
        | {"unparsed_pct": panel.mean(panel.clean["unparsed"]).value, "missing": int(panel.clean.asked.sum()) - count}
        | {"p_value": chance_of_at_least(accuracy.value / 100, (chance or commonest) / 100, clusters)}
    )


def _right_under_both(panel: Panel) -> Flags:
    return np.asarray(np.logical_and.reduce([panel.asking(probe).clean["correct"] == 1 for probe in CONTROLS]))


def _counts(panel: Panel) -> dict[str, float]:
    both = np.logical_and.reduce([panel.asking(probe).answered for probe in CONTROLS])
    return {
        "items": int(both.sum()),
        "flagged": int(_right_under_both(panel).sum()),
        "by_guessing": float((panel.chance[both] ** 2).sum()),
        "by_one_answer": _commonest(panel, both),
    }
