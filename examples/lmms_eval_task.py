"""bgmbench as a task of lmms-eval. docs/your-harness.md shows how to run it, and how to import its log.

BGMBENCH_DATASET names the dataset, and BGMBENCH_OPTIONS may hold arguments of `iter_mixes`, as JSON.
"""

import json
import os
import sys
from pathlib import Path
from statistics import mean

from datasets import Dataset, DatasetDict
from lmms_eval.api.task import ConfigurableMessagesTask

sys.path.insert(0, str(Path(__file__).parent))  # lmms-eval loads this file by its path
from numbered_mixes import NumberedMixes, is_right


class Bgmbench(ConfigurableMessagesTask):
    """A document is the number of a mix."""

    def __init__(self, config: dict) -> None:
        options = json.loads(os.environ.get("BGMBENCH_OPTIONS", "{}"))
        self.mixes = NumberedMixes(os.environ["BGMBENCH_DATASET"], **options)
        super().__init__(
            config={
                "task": config["task"],
                "test_split": "test",
                "output_type": "generate_until",
                "doc_to_text": lambda doc: "bgmbench",  # models sort requests by this, and should keep our order
                "doc_to_target": lambda doc: self.mixes.rows[doc["number"]]["answer"],
                "generation_kwargs": {"max_new_tokens": 1024, "temperature": 0, "do_sample": False, "until": []},
                "metric_list": [],
            }
        )

    def download(self, dataset_kwargs: dict | None = None) -> None:
        numbers = Dataset.from_dict({"number": range(len(self.mixes.rows))})
        self.dataset = self.dataset_no_image = DatasetDict(test=numbers)

    def doc_to_messages(self, doc: dict) -> list[dict]:
        parts = self.mixes.parts(doc["number"])
        content = [{"type": kind, "text" if kind == "text" else "url": value} for kind, value in parts]
        return [{"role": "user", "content": content}]

    def process_results(self, doc: dict, results: list, full_docs: object = None) -> dict:
        """What is returned goes into the log, where `bgmbench import` finds it."""
        row, budget = self.mixes.rows[doc["number"]], self.config.generation_kwargs["max_new_tokens"]
        outcome = {"is_right": is_right(row, results[0] or ""), "is_empty": not results[0], "max_new_tokens": budget}
        return {"bgmbench": row | outcome}

    def aggregation(self) -> dict:
        return {"bgmbench": lambda rows: mean(row["is_right"] for row in rows)}

    def higher_is_better(self) -> dict:
        return {"bgmbench": True}
