"""The figures, as SVG. Each is drawn from the rows of a table, and works out no number of its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import altair as alt
import vl_convert

from bgmbench.eval.reporting.formats import printable
from bgmbench.eval.tables.summary import ALL, Row, Tables
from bgmbench.eval.tables.tracks import MODEL_COLUMN
from bgmbench.schemas.dataset import PLACEBO, WHITE_NOISE

BENEFIT, HARM, INK, SOFT, RULE = "#2a78b5", "#d9622b", "#1c2128", "#59626d", "#e4e7eb"
CHANGE = "Change in accuracy (points)"
FEATURES = {
    "tempo_bpm": "Tempo (beats a minute)",
    "centroid_hz": "Spectral centroid (Hz)",
    "speech_band_pct": "Power in the speech band (%)",
    "dynamics_db": "Dynamics (dB)",
}
FLOORS = {"repeat": "Asking again", PLACEBO: "Faint noise (placebo)", WHITE_NOISE: "White noise"}
SHAPES = {"repeat": "circle", PLACEBO: "M-.15,-1.7h.3v3.4h-.3z", WHITE_NOISE: "diamond"}
_TEXT = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": INK, "titleColor": SOFT, "titleFontWeight": "normal"}
_STYLE = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "padding": {"left": 24, "right": 20, "top": 4, "bottom": 4},  # a viewer's font may be wider than the measured one
    "view": {"stroke": None},
    "axis": _TEXT | {"gridColor": RULE, "domain": False, "ticks": False, "labelPadding": 6, "labelLimit": 300},
    "legend": _TEXT
    | {"orient": "top", "labelLimit": 300, "columnPadding": 28, "layout": {"direction": "vertical", "margin": 4}},
    "header": _TEXT | {"labelFontWeight": "bold"},
}


def figures_of_view(tables: Tables) -> Iterator[tuple[str, bytes]]:
    """Of the tables of one SNR and strategy."""
    yield "flips", svg_of(_flips(tables["summary"], tables["floors"]))
    yield "tracks", svg_of(_tracks(tables["track_matrix"]))
    yield "genres", svg_of(_genres(tables["genres"]))
    if tables["acoustics"]:
        yield "acoustics", svg_of(_acoustics(tables["track_matrix"]))


def snr_figure(rows: Sequence[Row]) -> bytes:
    named = [
        row | {"model": row["model"] + ("" if row["strategy"] == "plain" else f", {row['strategy']}")} for row in rows
    ]
    snrs = sorted({row["snr_db"] for row in rows})
    settings = list(dict.fromkeys(row["setting"] for row in rows))
    base = alt.Chart().encode(
        x=alt.X("snr_db:Q", title="SNR (dB); louder music to the right")
        .scale(reverse=True, zero=False, nice=False, padding=12)
        .axis(values=snrs, grid=False),
        color=alt.Color("model:N", title=None, sort=None).legend(columns=2, symbolOpacity=1),
    )
    layers = alt.layer(
        base.mark_area(opacity=0.13).encode(alt.Y("change_lo:Q"), alt.Y2("change_hi")),
        base.mark_line(strokeDash=[3, 3], strokeWidth=1).encode(alt.Y("noise_change_pp:Q")),
        base.mark_line(point=True).encode(alt.Y("change_pp:Q", title=CHANGE)),
        data=data_of(row | {"place": settings.index(row["setting"])} for row in named),
    ).properties(width=430 if len(settings) == 1 else 270, height=190)
    title = alt.Header(labelExpr=f"datum.value == '{ALL}' ? 'mean over settings' : datum.value")
    facet = alt.Facet("setting:N", title=None, sort=alt.EncodingSortField("place", "min"), header=title)
    return svg_of(layers.facet(facet, columns=3).resolve_axis(x="independent"))


def _flips(summary: Sequence[Row], floors: Sequence[Row]) -> Any:
    models = list(dict.fromkeys(row["model"] for row in summary))
    by_setting = len(models) == 1 or len({row["setting"] for row in summary}) > 1
    marks: list[Row] = [
        {"row": row["setting" if by_setting else "model"], "block": row["model" if by_setting else "setting"]}
        | {"place": models.index(row["model"]), "floor": FLOORS.get(row.get("control", "")), "side": side}
        | {"share": sign * row[column]}
        for row in (*summary, *floors)
        for side, column, sign in (
            ("Harm: right to wrong", "harm_pct", -1),
            ("Benefit: wrong to right", "benefit_pct", 1),
        )
        if row["pairs"]
    ]
    reach = max(1.0, *(abs(mark["share"]) for mark in marks))
    two_columns = by_setting and len(models) > 3
    base = alt.Chart().encode(
        x=alt.X("share:Q", title="Percent of pairs", stack=None)
        .scale(domain=[-reach, reach], nice=True)
        .axis(labelExpr="abs(datum.value)", tickCount=8),
        y=alt.Y("row:N", title=None, sort=None),
    )
    sides = alt.Scale(domain=[mark["side"] for mark in marks[:2]], range=[HARM, BENEFIT])
    bars = base.transform_filter("!datum.floor").mark_bar(height={"band": 0.72})
    controls = [control for control in FLOORS if any(row["control"] == control for row in floors)]
    shapes = alt.Scale(domain=[FLOORS[name] for name in controls], range=[SHAPES[name] for name in controls])
    points = base.transform_filter("datum.floor").mark_point(stroke=INK, fill="white", size=55, opacity=1)
    layers = alt.layer(
        bars.encode(alt.Color("side:N", title=None, scale=sides)),
        points.encode(alt.Shape("floor:N", title=None, scale=shapes, legend=alt.Legend() if floors else None)),
        data=data_of(marks),
    ).properties(width=400, height=alt.Step(20 if len(summary) > 8 else 30))
    facet = alt.Facet("block:N", title=None, sort=alt.EncodingSortField("place", "min"))
    return layers.facet(facet, columns=2 if two_columns else 1).resolve_axis(x="independent")


def _tracks(matrix: Sequence[Row]) -> Any:
    cells = [
        {"track": row["track"], "genre": row["genre"], "model": name.removeprefix(MODEL_COLUMN), "change": value}
        for row in matrix
        for name, value in row.items()
        if name.startswith(MODEL_COLUMN) and value is not None
    ]
    reach = max(0.1, *(abs(cell["change"]) for cell in cells))
    colours = alt.Scale(domain=[-reach, 0, reach], range=[HARM, "#f4f4f2", BENEFIT], interpolate="lab")
    header = alt.Header(labelExpr="split(datum.value, '_')", labelFontSize=11, labelFontWeight="normal")
    return (
        alt.Chart(data_of(cells), width=alt.Step(max(13, min(48, 700 // len(matrix)))), height=alt.Step(24))
        .mark_rect(stroke="white", strokeWidth=1)
        .encode(
            alt.X("track:N", title=None).axis(
                labelExpr=r"replace(datum.value, /^.*\D0*(\d+)$/, '$1')", labelFontSize=10
            ),
            alt.Y("model:N", title=None, sort=None),
            alt.Color("change:Q", title=CHANGE, scale=colours).legend(orient="bottom", gradientLength=240),
            alt.Column("genre:N", title=None, header=header, spacing=6),
        )
        .resolve_scale(x="independent")
        .configure_axisX(labelAngle=0 if all(row["track"][-1].isdigit() for row in matrix) else -90)
    )


def _genres(rows: Sequence[Row]) -> Any:
    colour = alt.when("datum.in_music_mean").then(alt.value(BENEFIT)).otherwise(alt.value(SOFT))
    base = alt.Chart(data_of(rows)).encode(alt.Y("genre:N", title=None, sort=None), color=colour)
    return alt.layer(
        base.mark_point(opacity=0).encode(alt.X("vs_music_mean_pp:Q")),  # fixes the order of the rows
        alt.Chart(data_of([{"zero": 0}])).mark_rule(color=SOFT).encode(alt.X("zero:Q")),
        base.mark_rule(strokeWidth=1).encode(alt.X("vs_music_mean_tracks_lo:Q"), alt.X2("vs_music_mean_tracks_hi")),
        base.mark_rule(strokeWidth=5, opacity=0.55).encode(alt.X("vs_music_mean_lo:Q"), alt.X2("vs_music_mean_hi")),
        base.mark_circle(size=70, opacity=1).encode(
            alt.X("vs_music_mean_pp:Q", title="Change against the music mean (points)").axis(tickCount=8)
        ),
    ).properties(width=370, height=alt.Step(23))


def _acoustics(matrix: Sequence[Row]) -> Any:
    points = alt.Chart(data_of({name: row[name] for name in (*FEATURES, "change_pp")} for row in matrix))
    return alt.hconcat(
        *(
            points.mark_circle(size=42, color=BENEFIT, opacity=0.7)
            .encode(
                alt.X(f"{name}:Q", title=title).scale(zero=False).axis(tickCount=4),
                alt.Y("change_pp:Q", title=None if place else CHANGE).scale(zero=False).axis(tickCount=5),
            )
            .properties(width=195, height=170)
            for place, (name, title) in enumerate(FEATURES.items())
        )
    )


def data_of(rows: Iterable[Row]) -> alt.InlineData:
    return alt.InlineData([{k: printable(v) if isinstance(v, str) else v for k, v in row.items()} for row in rows])


def svg_of(chart: Any) -> bytes:
    specification = chart.to_dict(validate=False)
    specification["config"] = specification.get("config", {}) | _STYLE
    svg = vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])
    # Vega numbers gradients through the process's life, and the same tables should give the same file.
    return re.sub(r'(id="|url\(#)gradient_\d+', r"\1gradient", svg).encode()
