"""A report as files. The page loads nothing from outside them, so it works offline and as a static Space."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from bgmbench.eval.reporting import outline
from bgmbench.eval.reporting.captions import shown
from bgmbench.eval.reporting.explorer import Explorer
from bgmbench.eval.reporting.formats import csv_table, latex_table, markdown_table
from bgmbench.eval.tables.common import display
from bgmbench.eval.tables.common.rows import Row
from bgmbench.eval.tables.common.table import Findings
from bgmbench.eval.tables.findings import TABLES
from bgmbench.schemas import licences
from bgmbench.schemas.dataset import CARD
from bgmbench.schemas.music import backgrounds_of
from bgmbench.schemas.run import Run
from bgmbench.text.answers import answer_type_named

SPACE_CARD = b"---\ntitle: bgmbench\nsdk: static\n---\n"
MOST_ROWS_ON_PAGE = 1_000


@dataclass(frozen=True)
class Part:
    """The sections of one SNR and strategy, or those that span them all."""

    name: str
    found: Findings
    sections: dict[str, outline.Section]
    figures: dict[str, str]
    """The path of each table's figure."""


def report_files(found: Findings, runs: Sequence[Run], explorer: Explorer | None) -> dict[str, bytes]:
    """By their paths in the report's folder. An empty table has no file."""
    from bgmbench.eval.reporting.figures import svg_of

    files = {CARD: SPACE_CARD} | (explorer.clips if explorer else {})
    readable = {name: shown(name, rows) for name, rows in found.tables.items() if rows}
    for name, table in readable.items():
        files[f"{name}.csv"] = csv_table(found[name])
        files[f"markdown/{name}.md"] = markdown_table(table)
        files[f"latex/{name}.tex"] = latex_table(table)
    whole = _part("", found, per_view=False)
    views = [_view(found, way) for way in dict.fromkeys(map(display.way_of_asking, found["overall"]))]
    for part in (whole, *views):
        suffix = _suffix(part.found["overall"][0]) if part.name and views[1:] else ""
        for name, section in part.sections.items():
            if (figure := section.table.figure) and (chart := figure.chart(part.found)) is not None:
                part.figures[name] = f"figures/{figure.name}{suffix}.svg"
                files[part.figures[name]] = svg_of(chart)
    loader = jinja2.PackageLoader("bgmbench.eval.reporting")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.globals |= {"display": display, "shown": shown, "outline": outline, "licences": licences}
    templates.globals["answer_type_named"] = answer_type_named
    page = templates.get_template("page.html.jinja").render(
        TABLES=TABLES,
        found=found,
        tables=found.tables,
        readable=readable,
        whole=whole,
        views=views,
        widths={path: _width(content) for path, content in files.items() if path.endswith(".svg")},
        runs=runs,
        is_synthetic={track.note for run in runs for track in backgrounds_of(run)} == {"synthetic"},
        explorer=explorer,
        most_rows=MOST_ROWS_ON_PAGE,
    )
    return files | {"index.html": page.encode()}


def _part(name: str, found: Findings, per_view: bool) -> Part:
    return Part(name, found, {section.table.name: section for section in outline.sections(found, per_view)}, {})


def _view(found: Findings, way: str) -> Part:
    own = {name: [row for row in rows if display.way_of_asking(row) == way] for name, rows in found.tables.items()}
    return _part(way.removeprefix(" at ").removeprefix(", ") or "SNR not stated", Findings(own, "overall"), True)


def _suffix(row: Row) -> str:
    snr = "" if row["snr_db"] is None else f"_{row['snr_db']:g}db"
    return snr + ("" if row["strategy"] == "plain" else "_" + re.sub(r"\W", "_", row["strategy"], flags=re.ASCII))


def _width(svg: bytes) -> int:
    return int(re.findall(rb' width="(\d+)', svg)[0])
