"""The flip rate taken apart, as `stats.stability` says, for each model, setting and floor."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypedDict

from bgmbench.eval.panels.panel import REPEAT, Panel, by_model, without_twins
from bgmbench.eval.stats.stability import Split, Terms, mean_terms
from bgmbench.eval.tables.common.cells import ITEMS, WHO, named_effect, rates
from bgmbench.eval.tables.common.display import listed, percent
from bgmbench.eval.tables.common.drawings import (
    BLUE,
    GREY,
    ORANGE,
    Line,
    Lines,
    Mark,
    Style,
)
from bgmbench.eval.tables.common.evidence import each_model
from bgmbench.eval.tables.common.rows import ALL, CHANGE, Number, OfSetting, Row, labels, rounded, with_interval
from bgmbench.eval.tables.common.sentences import could_be_chance
from bgmbench.eval.tables.common.table import Figure, Findings, Part, Table
from bgmbench.schemas.dataset import PLACEBO

TERM = (0, 50)
"""The values that p(1 - p) and q(1 - q) can be estimated at, in points."""
_STYLES = {
    "fragile_pp": Style("bar", GREY, "Any change of sound"),
    "track_specific_pp": Style("bar", BLUE, "The choice of track, or luck"),
    "systematic_pp": Style("bar", ORANGE, "Music as such"),
}


class TermColumns(TypedDict):
    fragile_pp: Number
    fragile_lo: Number
    fragile_hi: Number
    track_specific_pp: Number
    track_specific_lo: Number
    track_specific_hi: Number
    systematic_pp: Number
    systematic_lo: Number
    systematic_hi: Number


class MeanTerms(TermColumns):
    split_flip_pct: Number
    """The sum of the terms. It is not the row's flip rate if only some items have two tracks and the placebo."""


class StabilityRow(OfSetting, TermColumns):
    floor: str | None
    items: int
    floor_items: int
    flip_pct: Number


def by_placebo(panels: Sequence[Panel]) -> Row:
    """The columns of `MeanTerms` for a mean over panels, with the placebo as the floor."""
    models = by_model(panels).values()
    terms = mean_terms([[p.splits.get(PLACEBO) or p.split_by(p.placebo) for p in own] for own in models])
    return rounded(_columns(terms) | {"split_flip_pct": terms.flips.value})


def _columns(terms: Terms) -> Row:
    return (
        with_interval("fragile", terms.fragile, TERM)
        | with_interval("track_specific", terms.track_specific, TERM)
        | with_interval("systematic", terms.systematic, CHANGE)
    )


def stability_rows(panels: Sequence[Panel]) -> Iterator[Row]:
    """Of one model, SNR and strategy: each setting under each floor, after the mean of a floor that all have."""
    counted = without_twins(panels := [panel for panel in panels if panel.music.count])
    for floor in counted[0].splits if counted[1:] else ():
        if all(floor in panel.splits for panel in counted):
            yield _row(counted[0], floor, [panel.splits[floor] for panel in counted]) | {"setting": ALL}
    yield from (_row(panel, floor, [each]) for panel in panels for floor, each in panel.splits.items())


def _row(panel: Panel, floor: str | None, parts: Sequence[Split]) -> Row:
    sizes = {"items": sum(each.items for each in parts), "floor_items": sum(each.floor_items for each in parts)}
    terms = mean_terms([parts])
    return labels(panel) | {"floor": floor} | sizes | {"flip_pct": terms.flips.value} | _columns(terms)


def _of_first_floor(found: Findings) -> list[Row]:
    """Each model's mean, or else its settings, under the placebo or else the first floor that it has.

    The repeat is never taken: an engine that repeats itself exactly would seem to have no fragile answers.
    """
    firsts: dict[tuple[str, str], Row] = {}
    for row in (row for row in found["stability"] if row["floor"] != REPEAT):
        firsts.setdefault((row["model"], row["setting"]), row)
    return [row for (model, setting), row in firsts.items() if setting == ALL or (model, ALL) not in firsts]


def _stacks(found: Findings) -> Lines:
    """A term below zero goes to the left."""
    lines = []
    for row in _of_first_floor(found):
        marks, total = [], 0.0
        for column, style in _STYLES.items() if row["systematic_pp"] is not None else ():
            start = total if row[column] >= 0 else 0
            marks.append(Mark(style, start, start + row[column]))
            total += max(0, row[column])
        name = row["model"] + ("" if row["setting"] == ALL else f", {row['setting']}")
        lines += [Line(name, marks, f"{percent(row['flip_pct'])}%")] * bool(marks)
    return Lines("Answers that flipped (%)", lines)


def _largest_term(found: Findings) -> str:
    if not (rows := [row for row in _of_first_floor(found) if row["systematic_pp"] is not None]):
        return "Telling why answers flip takes two tracks for each question, and a change that should not matter."
    if not (rows := [row for row in rows if row["flip_pct"]]):
        return "No answer flipped."
    [(column, times)] = Counter(max(_STYLES, key=row.__getitem__) for row in rows).most_common(1)
    said = f"The largest share of the flips comes from {_STYLES[column].label.lower()}"
    if others := sorted({row["floor"] for row in rows} - {PLACEBO}):
        said = f"Against the floor {listed(others)}, t{said[1:]}"
    real = [None if row["systematic_lo"] is None else row["systematic_lo"] > 0 for row in rows]
    if rows[1:]:
        cases = "models" if len({row["model"] for row in rows}) == len(rows) else "cases"
        return (
            f"{said}, in {times} of {len(rows)} {cases}. The share of music as such is clearly above zero in "
            f"{real.count(True) or 'none'}, each judged alone by its 95% interval."
        )
    verdict = "has a 95% interval above zero" if real[0] else could_be_chance(real[0])
    verdict = verdict if rows[0]["systematic_pp"] > 0 else "is no sign of an effect"
    share = f"{rows[0]['systematic_pp']:z.1f} of the {rows[0]['flip_pct']:.1f} points"
    return f"{said}. Music as such accounts for {share}, which {verdict}."


STABILITY = Table(
    name="stability",
    row=StabilityRow,
    compute=each_model(stability_rows, mixed=True),
    each="model, setting and floor",
    title="The flip rate, taken apart",
    caption="In points of the flip rate. Fragile: any change would have done it, as the floor shows. Track-specific: "
    "it depends on the track, or on luck; it needs two tracks an item. Systematic: music as such moves the question; "
    "its estimate can fall below zero. A model that flips only by luck has equal first and second terms, and no third.",
    cells={**WHO, "Floor": "floor", **ITEMS, **rates(flip="Flips")}
    | named_effect("Fragile", "fragile", signs=False)
    | named_effect("Track-specific", "track_specific", signs=False)
    | named_effect("Systematic", "systematic", signs=False),
    question="Why do answers flip?",
    figure=Figure(
        "stability",
        _stacks,
        "Each model's flip rate as three stacked terms",
        "Grey would have flipped at a change that should not matter, such as faint noise. Blue flips under one track "
        "and not another. Orange moves under music whatever the track; it is an estimate, and can fall below zero.",
    ),
    excerpt=_of_first_floor,
    per_view=True,
    part=Part.WHY,
    place=1,
    headline=_largest_term,
)
