"""A report as files. The page loads nothing from outside them, so it works offline and as a static Space."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from bgmbench.eval.reporting import outline
from bgmbench.eval.reporting.captions import shown
from bgmbench.eval.reporting.explorer import Explorer
from bgmbench.eval.reporting.formats import csv_table, latex_table, markdown_table
from bgmbench.eval.reporting.headline import finding, headline
from bgmbench.eval.tables.common import display
from bgmbench.eval.tables.summary import Row, Tables
from bgmbench.schemas import licences
from bgmbench.schemas.dataset import CARD
from bgmbench.schemas.run import Run

SPACE_CARD = b"---\ntitle: bgmbench\nsdk: static\n---\n"
MOST_ROWS_ON_PAGE = 1_000


@dataclass(frozen=True)
class View:
    """One SNR and strategy."""

    name: str
    tables: Tables
    figures: dict[str, str]
    """The path of each."""


def report_files(tables: Tables, runs: Sequence[Run], explorer: Explorer | None) -> dict[str, bytes]:
    """By their paths in the report's folder. An empty table has no file."""
    from bgmbench.eval.reporting.figures import figures_of_view, snr_figure
    from bgmbench.eval.reporting.suite_figures import suite_figures

    files = {CARD: SPACE_CARD} | (explorer.clips if explorer else {})
    readable = {name: shown(name, rows) for name, rows in tables.items() if rows}
    for name, table in readable.items():
        files[f"{name}.csv"] = csv_table(tables[name])
        files[f"markdown/{name}.md"] = markdown_table(table)
        files[f"latex/{name}.tex"] = latex_table(table)
    views = [_view(tables, way) for way in dict.fromkeys(map(display.way_of_asking, tables["overall"]))]
    for view in views:
        for name, content in figures_of_view(view.tables):
            view.figures[name] = f"figures/{name}{_suffix(view.tables['overall'][0]) if views[1:] else ''}.svg"
            files[view.figures[name]] = content
    if tables["by_snr"]:
        files["figures/snr.svg"] = snr_figure(tables["by_snr"])
    files |= {f"figures/{name}.svg": content for name, content in suite_figures(tables)}
    loader = jinja2.PackageLoader("bgmbench.eval.reporting")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.globals |= {"display": display, "shown": shown, "headline": headline, "licences": licences}
    templates.globals["outline"] = outline
    page = templates.get_template("page.html.jinja").render(
        tables=tables,
        finding=finding(tables),
        readable=readable,
        views=views,
        widths={path: _width(content) for path, content in files.items() if path.endswith(".svg")},
        runs=runs,
        explorer=explorer,
        most_rows=MOST_ROWS_ON_PAGE,
    )
    return files | {"index.html": page.encode()}


def _view(tables: Tables, way: str) -> View:
    own = {name: [row for row in rows if display.way_of_asking(row) == way] for name, rows in tables.items()}
    return View(way.removeprefix(" at ").removeprefix(", ") or "SNR not stated", own, {})


def _suffix(row: Row) -> str:
    snr = "" if row["snr_db"] is None else f"_{row['snr_db']:g}db"
    return snr + ("" if row["strategy"] == "plain" else "_" + re.sub(r"\W", "_", row["strategy"], flags=re.ASCII))


def _width(svg: bytes) -> int:
    return int(re.findall(rb' width="(\d+)', svg)[0])
