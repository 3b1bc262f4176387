"""GSM8K: school word problems."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bgmbench.loaders.tasks.source import Source, json_lines, pinned, question
from bgmbench.schemas.items import Item


def final_number(solution: str) -> str:
    """The gold answer, which upstream writes after `####`, without its thousands separators."""
    return solution.rpartition("####")[2].strip().replace(",", "")


def read(setting: str, files: Sequence[Path], seed: int) -> Iterator[Item]:
    """Every problem of the test file as an item."""
    for index, row in enumerate(json_lines(files[0])):
        yield question(setting, f"gsm8k-{index:04}", row["question"], final_number(row["answer"]), "number")


CREDIT = "GSM8K (Cobbe et al., 2021), https://github.com/openai/grade-school-math"
SOURCES = [Source("gsm8k", 500, read, "MIT", CREDIT, pinned("gsm8k/"), *pinned("gsm8k/LICENSE"))]
