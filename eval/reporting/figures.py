"""A chart as SVG, in the report's style."""

import re
from typing import Any

import vl_convert

from bgmbench.eval.tables.common.charts import INK, RULE, SOFT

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


def svg_of(chart: Any) -> bytes:
    specification = chart.to_dict(validate=False)
    specification["config"] = specification.get("config", {}) | _STYLE
    svg = vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])
    # Vega numbers gradients through the process's life, and the same tables should give the same file.
    return re.sub(r'(id="|url\(#)gradient_\d+', r"\1gradient", svg).encode()
