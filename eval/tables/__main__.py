"""Prints docs/tables.md from the records."""

from bgmbench.eval.tables.findings import TABLES

INTRODUCTION = """# The tables of a report

`make generated` writes this page from the code. [Reports](reports.md) says how to read the tables, and
[statistics](statistics.md) how they are worked out. Each SNR and strategy has its own rows. A table that the inputs
cannot fill has no file.

| Column | Holds |
|---|---|
| `..._pct`, `..._pp` | A percentage; percentage points |
| `..._lo`, `..._hi` | A 95% interval for other questions like these |
| `..._tracks_lo`, `..._tracks_hi` | A 95% interval for other questions and other tracks |
| `p_value`, `p_holm`, `significant` | A test, its p-value after correction, and whether that is at most 0.05 |
| An empty cell | A figure that cannot be had, or a test that could not be made. It is never a zero. |
| `(all)` | The mean over the models, the settings or the categories |
"""


def page() -> str:
    sections = (
        f"## `{name}`\n\n**{table.title}** · A row for each {table.each}. {table.caption}\n\n"
        f"Columns: {', '.join(f'`{column}`' for column in table.columns)}.\n"
        for name, table in TABLES.items()
    )
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    print(page(), end="")
