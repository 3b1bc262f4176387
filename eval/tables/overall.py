"""The effect of music over all settings, and the sentence that a report opens with."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any

from bgmbench.eval.panels.panel import Panel, by_model, grouped, without_twins
from bgmbench.eval.tables.common.cells import ACCURACIES, FLIPS, TWO_INTERVALS, UNITS, count, effect_over_tracks
from bgmbench.eval.tables.common.display import at_snr
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import ALL, OfModel, Row, view
from bgmbench.eval.tables.common.table import Findings, Table
from bgmbench.eval.tables.summary import CONTROL_CELLS, MeanEffect, mean_figures
from bgmbench.schemas.dataset import PLACEBO, WHITE_NOISE

_CONTROLS = {
    "repeat": ("asking again", "repeat_flip_pct"),
    PLACEBO: ("faint noise", "placebo_flip_pct"),
    WHITE_NOISE: ("white noise", "noise_flip_pct"),
}


class OverallRow(OfModel, MeanEffect):
    models: int
    partial_controls: str


def overall_rows(evidence: Evidence) -> Iterator[Row]:
    """For each SNR and strategy: all models, and then each. A setting with no pairs yet counts only as missing."""
    asked = grouped(without_twins(evidence.mixed), lambda panel: panel.view)
    for panels in (asked[own[0].view] for own in evidence.views):
        models = {name: own for name, own in by_model(panels).items() if any(panel.music.count for panel in own)}
        yield from starmap(_overall_row, ({ALL: panels} | (models if len(models) > 1 else {})).items())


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


def headline(overall: OverallRow | None) -> str:
    """Of a row of the `overall` table."""
    if overall is None:
        return "No answer under music has a clean twin yet, so there is nothing to compare."
    sizes = {"models": overall["models"], "settings": overall["settings"]}
    scope = " and ".join(f"{size} {name}" for name, size in sizes.items() if size > 1)
    music = f"{f'Across {scope}, music' if scope else 'Music'}{at_snr(overall['snr_db'])}"
    flips = f"flipped {overall['flip_pct']:.1f}% of answers ({_floors(overall)})"
    missing = f", with {overall['missing']:,} of the pairs still missing" if overall["missing"] else ""
    return f"{music} {flips} and {_change(overall)}{missing}."


def _floors(row: Mapping[str, Any]) -> str:
    """A rate from other questions than the music's is no floor for it."""
    partial = [_CONTROLS[control][0] for control in row["partial_controls"].split()]
    rates = [
        f"{name} {row[key]:.1f}%" for name, key in _CONTROLS.values() if name not in partial and row[key] is not None
    ]
    caveat = f"controls that cover only part of the same questions: {', '.join(partial)}" if partial else ""
    return "; ".join(filter(None, [", ".join(rates), caveat])) or "no control was run"


def _change(row: OverallRow) -> str:
    change, low, high = row["change_pp"], row["change_lo"], row["change_hi"]
    if change is None or low is None or high is None:
        return f"changed accuracy by {change:+.2f} points, in a sample too small or too uniform for an interval"
    interval = f"95% interval for these tracks: {low:+.2f} to {high:+.2f}"
    if low <= 0 <= high:
        return f"changed accuracy by {change:+.2f} points, which cannot be told from zero ({interval})"
    return f"{'raised' if change > 0 else 'lowered'} accuracy by {abs(change):.2f} points ({interval})"


def _finding(found: Findings) -> str:
    rows, uneven = OVERALL.of(found), any(row["fewest_tracks"] != row["most_tracks"] for row in found["summary"])
    weights = " Some items have more tracks than others, and weigh more." if uneven else ""
    return headline(rows[0]) + weights if rows else headline(None)


OVERALL: Table[OverallRow] = Table(
    name="overall",
    row=OverallRow,
    compute=overall_rows,
    each="model, and all together",
    title="Means over settings",
    caption=f"Settings, and then models, are weighted equally. {UNITS} {TWO_INTERVALS}",
    cells={"Model": "model", "Settings": count("settings"), **ACCURACIES, **effect_over_tracks("Change", "change")}
    | {**FLIPS, **CONTROL_CELLS, "Partial controls": "partial_controls"},
    question="Which answers change with music?",
    headline=_finding,
)
