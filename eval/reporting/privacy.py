"""What a private report has in place of the user's text. An id may be the question itself, so ids go too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
from msgspec import structs

from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.tables.common.rows import Row
from bgmbench.eval.tables.common.table import Findings
from bgmbench.schemas.run import Run

WITHHELD = "(withheld)"


@dataclass(frozen=True)
class StandIns:
    """A number for each item's id and each cluster. They are the same for every model of one report."""

    names: Mapping[str, Mapping[str, str]]
    """By the name of the column."""

    @staticmethod
    def of(panels: Sequence[Panel]) -> "StandIns":
        """Numbered in the order of the sorted names."""

        def numbered(column: str, word: str) -> dict[str, str]:
            own = sorted({getattr(item, column) for panel in panels for item in panel.items})
            return {name: f"{word}-{number:0{len(str(len(own)))}}" for number, name in enumerate(own, 1)}

        return StandIns({"item_id": numbered("item_id", "item"), "cluster": numbered("cluster", "cluster")})

    def in_tables(self, found: Findings) -> Findings:
        """The findings with the stand-ins."""

        def hidden(row: Row) -> Row:
            return row | {column: own[row[column]] for column, own in self.names.items() if column in row}

        return replace(found, tables={name: list(map(hidden, rows)) for name, rows in found.tables.items()})

    def in_pairs(self, table: pa.Table) -> pa.Table:
        """The pairs with the stand-ins."""
        for column, own in self.names.items():
            cells = pa.array([own[name] for name in table[column].to_pylist()])
            table = table.set_column(table.column_names.index(column), column, cells)
        return table


def without_text(run: Run) -> Run:
    """The run for the page: without its items, and without the words of its system prompt, instruction and the like."""
    model = structs.replace(run.model, options=run.model.options and dict.fromkeys(run.model.options, WITHHELD))
    return structs.replace(run, model=model, items=(), plans=())
