"""The figures of `choose`, as SVG."""

from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt

from bgmbench.eval.reporting.figures import BENEFIT, INK, SOFT, data_of, svg_of
from bgmbench.eval.tables.summary import ALL, Row, Tables


def suite_figures(tables: Tables) -> Iterator[tuple[str, bytes]]:
    if means := [row for row in tables["candidates"] if row["setting"] == ALL]:
        yield "candidates", svg_of(_candidates(on_as_many_tasks(means)))
    if plain := [row for row in tables["positions"] if row["strategy"] == "plain"]:
        yield "positions", svg_of(_positions(plain))


def on_as_many_tasks(rows: Sequence[Row]) -> list[Row]:
    """A strategy that was tried on the easy task alone would look better than one that had them all."""
    return [row for row in rows if row["tasks"] == max(r["tasks"] for r in rows if r["category"] == row["category"])]


def _candidates(rows: Sequence[Row]) -> Any:
    dimensions = list(dict.fromkeys(row["category"] for row in rows))
    points = (
        row
        | {"place": dimensions.index(row["category"])}
        | {"who": row["model"] + ("" if row["strategy"] == "plain" else f", {row['strategy']}")}
        for row in rows
    )
    sizes = alt.X("candidates:Q", title="Candidates").scale(zero=False, nice=False, padding=10)
    base = alt.Chart().encode(sizes.axis(values=sorted({row["candidates"] for row in rows}), format="d", grid=False))
    coloured = base.encode(alt.Color("who:N", title=None, sort=None).legend(columns=3, symbolOpacity=1))
    bands = coloured.transform_filter("datum.strategy == 'plain'").mark_area(opacity=0.13)
    layers = alt.layer(
        bands.encode(alt.Y("accuracy_lo:Q"), alt.Y2("accuracy_hi")),
        base.mark_line(color=SOFT, strokeDash=[3, 3], strokeWidth=1).encode(alt.Y("chance_pct:Q"), alt.Detail("who:N")),
        coloured.mark_line(point=True).encode(alt.Y("accuracy_pct:Q", title="Accuracy (%)").scale(domain=[0, 100])),
        data=data_of(points),
    ).properties(width=195, height=150)
    title = alt.Header(labelExpr=f"datum.value == '{ALL}' ? 'all tasks' : datum.value")
    facet = alt.Facet("category:N", title=None, sort=alt.EncodingSortField("place", "min"), header=title)
    return layers.facet(facet, columns=4).resolve_axis(x="independent")


def _positions(rows: Sequence[Row]) -> Any:
    base = alt.Chart().encode(alt.X("position:N", title=None).axis(labelAngle=0))
    layers = alt.layer(
        base.mark_bar(color=BENEFIT).encode(alt.Y("picked_pct:Q", title="Picked (%)").axis(tickCount=4)),
        base.mark_tick(color=INK, thickness=2, size=34, opacity=1).encode(alt.Y("unbiased_pct:Q")),
        data=data_of(rows),
    ).properties(width=alt.Step(40), height=120)
    sizes = alt.Column("candidates:O", title=None, header=alt.Header(labelExpr="datum.value + ' candidates'"))
    models = alt.Row("model:N", title=None, header=alt.Header(labelAngle=0, labelAlign="left"))
    return layers.facet(column=sizes, row=models).resolve_scale(x="independent")
