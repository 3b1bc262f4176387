"""GSM-Symbolic: GSM8K problems as templates, plain (base) and with one or two more clauses (P1, P2)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bgmbench.loaders.tasks.gsm8k import final_number
from bgmbench.loaders.tasks.source import Source, json_lines, pinned, question
from bgmbench.schemas.items import Item


def read(setting: str, files: Sequence[Path], seed: int) -> Iterator[Item]:
    """Every instance as an item. The instances of one template are one cluster."""
    for row in json_lines(files[0]):
        template = f"template-{row['original_id']:04}"  # `id` restarts in each file
        item_id = f"{setting}-{row['original_id']:04}-{row['instance']:02}"
        answer = final_number(row["answer"])
        yield question(
            setting, item_id, row["question"], answer, "number", cluster=template, task=template, canary=row["canary"]
        )


CREDIT = "GSM-Symbolic (Mirzadeh et al., 2024), https://github.com/apple/ml-gsm-symbolic"
SOURCES = [
    Source(
        f"gsm_symbolic_{level}",
        500,
        read,
        "CC-BY-NC-ND-4.0",
        CREDIT,
        pinned(f"gsm_symbolic/GSM_{file}.jsonl"),
        *pinned("gsm_symbolic/LICENSE"),
    )
    for level, file in (("base", "symbolic"), ("p1", "p1"), ("p2", "p2"))
]
