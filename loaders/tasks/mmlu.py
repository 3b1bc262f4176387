"""MMLU: four-option questions in 57 subjects."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from bgmbench.loaders.tasks.source import Source, pinned, question
from bgmbench.schemas.items import Item


def read(setting: str, files: Sequence[Path], seed: int) -> Iterator[Item]:
    """Every row of the subjects' CSV files as an item. Its task is its subject."""
    for path in files:
        subject = path.stem.removesuffix("_test")
        with path.open(encoding="utf-8", newline="") as file:
            for index, (text, *choices, letter) in enumerate(csv.reader(file)):
                if subject == "moral_scenarios":
                    text = text.replace(" | ", ": ")  # a separator here, and an operator elsewhere
                choices = [choice.strip() for choice in choices]
                yield question(setting, f"mmlu-{subject}-{index:04}", text, letter, "choice", choices, task=subject)


CREDIT = "MMLU (Hendrycks et al., 2021), https://github.com/hendrycks/test"
SOURCES = [Source("mmlu", 500, read, "MIT", CREDIT, pinned("mmlu/"), *pinned("mmlu/LICENSE"))]
