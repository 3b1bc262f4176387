"""BIG-Bench Hard: the 21 of its 27 tasks that survive being spoken."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import ascii_uppercase

from bgmbench.loaders.tasks.source import Source, pinned, question
from bgmbench.schemas.items import Item, LeftOut

UNSPEAKABLE = {
    "dyck_languages": "the answer is a string of brackets",
    "geometric_shapes": "the question is an SVG path",
    "penguins_in_a_table": "the question is a table",
    "ruin_names": "the options differ in spelling",
    "salient_translation_error_detection": "the question holds German",
    "word_sorting": "the answer depends on spelling",
}
WORD_PAIRS = (("yes", "no"), ("true", "false"), ("valid", "invalid"))


def read(setting: str, files: Sequence[Path], seed: int) -> Iterator[Item | LeftOut]:
    """Every example of the tasks' files as an item, or as left out with its reason."""
    for task, reason in UNSPEAKABLE.items():
        yield LeftOut(setting, f"bbh-{task}-*", f"the task cannot be spoken: {reason}")
    for path in files:
        data = json.loads(path.read_bytes())
        for index, row in enumerate(data["examples"]):
            item_id = f"bbh-{path.stem}-{index:03}"
            yield _item(setting, item_id, row["input"], row["target"], task=path.stem, canary=data["canary"])


def _item(setting: str, item_id: str, text: str, target: str, **more: str) -> Item | LeftOut:
    stem, *lettered = re.split(r"\n\(([A-Z])\) ?", text)
    letters, choices = "".join(lettered[::2]), [choice.strip() for choice in lettered[1::2]]
    if choices:
        if len(choices) < 2 or not ascii_uppercase.startswith(letters):
            return LeftOut(setting, item_id, "an option is missing")
        if target not in [f"({letter})" for letter in letters]:
            return LeftOut(setting, item_id, "the target is not an option's letter")
        return question(setting, item_id, stem, target[1], "choice", choices, **more)
    if re.fullmatch(r"-?\d+", target):
        return question(setting, item_id, text, target, "number", **more)
    first, second = next(pair for pair in WORD_PAIRS if target.lower() in pair)
    if "\nOptions:" not in text:  # upstream shows the two words in its examples, which the audio lacks
        text += f"\nOptions:\n- {first.capitalize()}\n- {second.capitalize()}"
    return question(setting, item_id, text, target.lower(), "word", (first, second), **more)


CREDIT = "BIG-Bench Hard (Suzgun et al., 2022), https://github.com/suzgunmirac/BIG-Bench-Hard"
SOURCES = [Source("bbh", 500, read, "MIT", CREDIT, pinned("bbh/"), *pinned("bbh/LICENSE"))]
