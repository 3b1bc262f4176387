"""The effect of music over all settings, and the sentence that a report opens with."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any

from bgmbench.eval.panels.panel import Panel, by_model, grouped, without_twins
from bgmbench.eval.stats.pairs import Pairs
from bgmbench.eval.tables.common.cells import (
    ACCURACIES,
    FLIP_RATE,
    FLIPS,
    TWO_INTERVALS,
    UNITS,
    count,
    effect_over_tracks,
)
from bgmbench.eval.tables.common.display import at_snr
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import ALL, OfModel, Row, view
from bgmbench.eval.tables.common.table import Findings, Table
from bgmbench.eval.tables.stability import Terms, by_placebo
from bgmbench.eval.tables.summary import CONTROL_CELLS, CONTROLS, MeanEffect, mean_figures
from bgmbench.schemas.dataset import PLACEBO


class OverallRow(OfModel, MeanEffect, Terms):
    models: int
    partial_controls: str
    controls_sampled: bool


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
        and not all(_stands_for_music(panel, panel.controls[control]) for panel in paired)
    ]
    return (
        {"model": name, **view(panels[0]), "models": len(by_model(paired))}
        | mean_figures(paired)
        | {"missing": sum(panel.music.missing for panel in panels), "partial_controls": " ".join(partial)}
        | {"controls_sampled": any(panel.controls_sampled for panel in paired)}
        | by_placebo(paired)
    )


def _stands_for_music(panel: Panel, control: Pairs) -> bool:
    """Whether it has the music's questions, or a planned sample of them."""
    return bool(control.count and panel.controls_sampled) or bool((control.covered == panel.music.covered).all())


def headline(row: OverallRow | None) -> str:
    """How many answers flipped, and why; what became of the accuracy; and the controls."""
    if row is None:
        return "No answer under music has a clean twin yet, so there is nothing to compare."
    sizes = {"models": row["models"], "settings": row["settings"]}
    scope = " and ".join(f"{size} {name}" for name, size in sizes.items() if size > 1)
    music = f"{f'Across {scope}, music' if scope else 'Music'}{at_snr(row['snr_db'])}"
    low, high = row["flip_lo"], row["flip_hi"]
    interval = "too few or too uniform for an interval" if low is None else f"95% interval {low:.1f} to {high:.1f}"
    flips = f"{music} flipped {row['flip_pct']:.1f}% of answers ({interval}){_reasons(row)}."
    missing = f", with {row['missing']:,} of the pairs still missing" if row["missing"] else ""
    return f"{flips} It {_change(row)}{missing}. {_controls(row)}"


def _reasons(row: OverallRow) -> str:
    fragile, track, systematic = row["fragile_pp"], row["track_specific_pp"], row["systematic_pp"]
    if fragile is None or not row["flip_pct"]:
        return ""
    if PLACEBO in row["partial_controls"].split():
        return f"; on the questions that also had faint noise, any change would have caused {fragile:.1f} points"
    rest = (
        "" if systematic is None else f", the choice of track or luck {track:.1f}, and music as such {systematic:z.1f}"
    )
    return f"; any change would have caused {fragile:.1f} points of that{rest}"


def _controls(row: Mapping[str, Any]) -> str:
    """A rate from other questions than the music's is no floor for it."""
    partial = [CONTROLS[name].label for name in row["partial_controls"].split()]
    known = ((label, row[column]) for label, column in CONTROLS.values() if label not in partial)
    rates = ", ".join(f"{label} {rate:.1f}%" for label, rate in known if rate is not None)
    sample = ", on a sample of the questions" if row["controls_sampled"] else ""
    said = [f"Flips without music{sample}: {rates}."] * bool(rates)
    said += [f"Controls that cover only part of the same questions: {', '.join(partial)}."] * bool(partial)
    return " ".join(said) or "No control was run."


def _change(row: OverallRow) -> str:
    change, low, high = row["change_pp"], row["change_lo"], row["change_hi"]
    if change is None or low is None or high is None:
        return f"changed accuracy by {change:+z.2f} points, in a sample too small or too uniform for an interval"
    interval = f"95% interval for these tracks: {low:+z.2f} to {high:+z.2f}"
    if low <= 0 <= high:
        return f"changed accuracy by {change:+z.2f} points, which cannot be told from zero ({interval})"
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
    | {**FLIPS, **FLIP_RATE, **CONTROL_CELLS, "Partial controls": "partial_controls"},
    question="Which answers change with music?",
    headline=_finding,
)
