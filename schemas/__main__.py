"""Writes the JSON Schemas from the records."""

import json
from pathlib import Path

import msgspec

from bgmbench.schemas.dataset import Manifest, Mix, SpokenItem, Track
from bgmbench.schemas.leaderboard import AnswerKey, BuiltFrom, Rules, Submission
from bgmbench.schemas.model import ModelSpec
from bgmbench.schemas.recipe import Recipe
from bgmbench.schemas.run import Judgement, Response, Run
from bgmbench.schemas.tuning import Tuning, TuningRecipe

STORED = (
    *(Recipe, Manifest, SpokenItem, Mix, Track),
    *(ModelSpec, Run, Response, Judgement),
    *(Rules, AnswerKey, Submission, BuiltFrom),
    *(TuningRecipe, Tuning),
)


def schema_files() -> dict[Path, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    folder = Path(__file__).parent / "json"
    return {
        folder / f"{kind.__name__}.json": json.dumps(dialect | msgspec.json.schema(kind), indent=1) + "\n"
        for kind in STORED
    }


if __name__ == "__main__":
    for path, text in schema_files().items():
        path.write_text(text, encoding="utf-8")
