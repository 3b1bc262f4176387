"""A table as CSV, Markdown and LaTeX. Users' and models' text stays text in each."""

from collections.abc import Iterable, Sequence

from bgmbench.eval.reporting.captions import Shown
from bgmbench.eval.tables.common.display import printable
from bgmbench.eval.tables.common.rows import Row
from bgmbench.text.markup import as_csv, markdown_text

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "{}$&#_%"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # or the line break before them would take them for its option
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "–": "--"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
)


def csv_table(rows: Sequence[Row]) -> bytes:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return as_csv([columns, *([row.get(column) for column in columns] for row in rows)])


def markdown_table(table: Shown) -> bytes:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    heading, *rows = (line(markdown_text(printable(cell)) for cell in row) for row in (table.headings, *table.rows))
    rule = line("---" if is_text else "--:" for is_text in table.is_text)
    return "\n".join([f"**{table.title}** · {markdown_text(table.caption)}", "", heading, rule, *rows, ""]).encode()


def latex_table(table: Shown) -> bytes:
    """A `tabular` to `\\input`, which needs the booktabs package."""

    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    def cell(text: str, is_text: bool) -> str:
        return _latex(text) if is_text else _latex(text.replace("-", "−")).replace("−", "$-$")

    lines = [
        f"% {table.title}",
        f"% {_latex(table.caption)}",
        rf"\begin{{tabular}}{{{''.join('l' if is_text else 'r' for is_text in table.is_text)}}}",
        r"\toprule",
        line(map(_latex, table.headings)),
        r"\midrule",
        *(line(map(cell, row, table.is_text)) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join([*lines, ""]).encode()


def _latex(text: str) -> str:
    return printable(text).replace("--", "-\0-").translate(_LATEX).replace("\0", "{}")
