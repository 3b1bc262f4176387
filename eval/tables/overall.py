"""The effect of music over all settings, and the sentence that a report opens with."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap
from statistics import fmean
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
from bgmbench.eval.tables.common.display import at_snr, listed, way_of_asking
from bgmbench.eval.tables.common.drawings import (
    Lines,
)
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import ALL, OfModel, Row, view
from bgmbench.eval.tables.common.table import Figure, Findings, Table
from bgmbench.eval.tables.contrasts import GSM_SYMBOLIC
from bgmbench.eval.tables.stability import MeanTerms, by_placebo
from bgmbench.eval.tables.summary import CONTROL_CELLS, CONTROLS, MeanEffect, flip_bars, mean_figures
from bgmbench.schemas.dataset import PLACEBO


class OverallRow(OfModel, MeanEffect, MeanTerms):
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
        | {"controls_sampled": any(p.is_sample(each) for p in paired for each in p.controls.values())}
        | by_placebo(paired)
    )


def _stands_for_music(panel: Panel, control: Pairs) -> bool:
    """Whether it has the music's questions, or a planned sample of them."""
    return panel.is_sample(control) or bool((control.covered == panel.music.covered).all())


def headline(row: OverallRow | None) -> str:
    """How many answers flipped, and why; what became of the accuracy; and the controls."""
    if row is None:
        return "No answer under music has a clean twin yet, so there is nothing to compare."
    sizes = {"models": row["models"], "settings": row["settings"]}
    scope = " and ".join(f"{size} {name}" for name, size in sizes.items() if size > 1)
    music = f"{f'On average over {scope}, music' if scope else 'Music'}{at_snr(row['snr_db'])}"
    low, high = row["flip_lo"], row["flip_hi"]
    interval = "too few or too uniform for an interval" if low is None else f"95% interval {low:.1f} to {high:.1f}"
    flips = f"{music} flipped {row['flip_pct']:.1f}% of answers ({interval}){_reasons(row)}."
    missing = f", with {row['missing']:,} of the pairs still missing" if row["missing"] else ""
    return f"{flips} It {_change(row)}{missing}. {_controls(row)}"


def _reasons(row: OverallRow) -> str:
    fragile, track, systematic = row["fragile_pp"], row["track_specific_pp"], row["systematic_pp"]
    if fragile is None or not row["flip_pct"]:
        return ""
    rest = (
        "" if systematic is None else f", the choice of track or luck {track:.1f}, and music as such {systematic:z.1f}"
    )
    if PLACEBO in row["partial_controls"].split() or abs((row["split_flip_pct"] or 0) - row["flip_pct"]) >= 0.05:
        some = "the questions that also had faint noise" + ("" if systematic is None else " and two tracks")
        flipped = f"on {some}, {row['split_flip_pct']:.1f}% flipped"
        return f"; {flipped}, and any change would have caused {fragile:.1f} points of that{rest}"
    return f"; any change would have caused {fragile:.1f} points of that{rest}"


def _controls(row: Mapping[str, Any]) -> str:
    """A rate from other questions than the music's is no floor for it."""
    partial = [CONTROLS[name].label for name in row["partial_controls"].split()]
    known = ((label, row[column]) for label, column in CONTROLS.values() if label not in partial)
    rates = ", ".join(f"{label} {rate:.1f}%" for label, rate in known if rate is not None)
    sample = ", on a sample of the questions" if row["controls_sampled"] else ""
    said = [f"Flips without music{sample}: {rates}."] * bool(rates)
    said += [f"Controls that cover only part of the same questions: {', '.join(partial)}."] * bool(partial)
    return " ".join(said) or "Neither the repeat, faint noise nor white noise was asked."


def _change(row: OverallRow) -> str:
    change, low, high = row["change_pp"], row["change_lo"], row["change_hi"]
    if change is None or low is None or high is None:
        return f"changed accuracy by {change:+z.2f} points, in a sample too small or too uniform for an interval"
    interval = f"95% interval for these tracks: {low:+z.2f} to {high:+z.2f}"
    if low <= 0 <= high:
        return f"changed accuracy by {change:+z.2f} points, which cannot be told from zero ({interval})"
    return f"{'raised' if change > 0 else 'lowered'} accuracy by {abs(change):.2f} points ({interval})"


def _finding(found: Findings) -> str:
    if not found["overall"]:
        return headline(None)
    way = way_of_asking(found["overall"][0])
    (mean, *models), ranking, summary = (
        [row for row in found[name] if way_of_asking(row) == way] for name in ("overall", "ranking", "summary")
    )
    said = [headline(OVERALL.of(found)[0])]
    if models:
        least, *_, most = sorted(models, key=lambda row: row["flip_pct"])
        ends = (f"{row['flip_pct']:.1f}% ({row['model']})" for row in (least, most))
        said.append(f"The models' own flip rates run from {' to '.join(ends)}.")
    if any(row["fewest_tracks"] != row["most_tracks"] for row in summary):
        said.append("Some items have more tracks than others, and weigh more.")
    if ranking and sum(row["pairs"] for row in ranking) != mean["pairs"]:
        said.append(_why_the_ranking_differs(ranking, summary))
    return " ".join(said)


def _why_the_ranking_differs(ranking: Sequence[Row], summary: Sequence[Row]) -> str:
    asked = {row["setting"] for row in summary if row["pairs"] and row["setting"].lower() in GSM_SYMBOLIC}
    left_out = asked - set(ranking[0]["over"].split(", "))
    counted = sum(row["pairs"] for row in summary if row["setting"] not in left_out)
    reasons = ["leaves out GSM-Symbolic, as the leaderboard does"] * bool(left_out)
    if counted != sum(row["pairs"] for row in ranking):
        reasons.append("keeps to the questions and tracks that every model has")
    change, flips = (fmean(row[column] for row in ranking) for column in ("change_pp", "flip_pct"))
    return f"The ranking {listed(reasons)}, so there the change is {change:+z.2f} points and {flips:.1f}% flip."


def _models(found: Findings) -> Lines | None:
    """For one setting, the summary's figure is the same."""
    mean, *models = found["overall"]
    return flip_bars([("", row["model"], row) for row in models]) if mean["settings"] > 1 else None


OVERALL: Table[OverallRow] = Table(
    name="overall",
    row=OverallRow,
    compute=overall_rows,
    each="model, and all together",
    title="Means over settings",
    caption=f"Settings, and then models, are weighted equally. {UNITS} {TWO_INTERVALS}",
    cells={"Model": "model", "Settings": count("settings"), **ACCURACIES, **effect_over_tracks("Change", "change")}
    | {**FLIPS, **FLIP_RATE, **CONTROL_CELLS, "Partial controls": "partial_controls"},
    place=1,
    question="Which answers change with music?",
    headline=_finding,
    figure=Figure(
        "models", _models, "Bars of harm and of benefit for each model", "Each model's mean over its settings."
    ),
    per_view=True,
)
