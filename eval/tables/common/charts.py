"""What the figures share. Altair is slow to import, so each figure's function imports it."""

from collections.abc import Iterable
from typing import Any

from bgmbench.eval.tables.common.display import printable
from bgmbench.eval.tables.common.rows import ALL, Row

BENEFIT, HARM, INK, SOFT, RULE = "#2a78b5", "#d9622b", "#1c2128", "#59626d", "#e4e7eb"
CHANGE_AXIS = "Change in accuracy (points)"


def data_of(rows: Iterable[Row]) -> Any:
    """As a chart's data, with text that an SVG can hold."""
    import altair as alt

    return alt.InlineData([{k: printable(v) if isinstance(v, str) else v for k, v in row.items()} for row in rows])


def in_facets(chart: Any, column: str, columns: int, mean: str = "mean over settings") -> Any:
    """A panel for each value of `column`, in the order of the data's `place`. `mean` is the title of `(all)`."""
    import altair as alt

    title = alt.Header(labelExpr=f"datum.value == '{ALL}' ? '{mean}' : datum.value")
    facet = alt.Facet(f"{column}:N", title=None, sort=alt.EncodingSortField("place", "min"), header=title)
    return chart.facet(facet, columns=columns).resolve_axis(x="independent")
