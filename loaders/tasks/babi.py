"""bAbI tasks 1 to 3, each problem as its supporting facts and its question, in three arrangements.

short: facts, question.  near: filler, facts, question.  far: facts, filler, question.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from bgmbench.loaders.tasks.source import Source, pinned, question
from bgmbench.schemas.items import Item, LeftOut
from bgmbench.schemas.records import draw

ROOMS = ("bathroom", "bedroom", "garden", "hallway", "kitchen", "office")
FILLER_SENTENCES = 12
# Ours. No person, room, object, pronoun or number is in it, so it cannot change an answer.
FILLER = (
    "Rain fell on the hills for most of the morning.",
    "The river runs slowly in late summer.",
    "Snow melts faster on dark stone.",
    "The tide was higher than usual that week.",
    "Copper turns green after many years.",
    "The forest is very quiet in winter.",
    "Thick fog covered the harbor at dawn.",
    "Owls hunt mostly after sunset.",
    "The old bridge is made of iron.",
    "Wheat grows well in dry weather.",
    "Thunder often follows a hot afternoon.",
    "The moon looked large above the desert.",
    "Salt water is heavier than fresh water.",
    "The market opens early in spring.",
    "Some clouds are made of ice.",
    "A strong wind bent the tall grass.",
    "The lake freezes in January.",
    "Bees are busy on warm days.",
    "The mountain road is steep and narrow.",
    "Autumn leaves turn red and yellow.",
    "The last train was late again.",
    "Sound travels well across calm water.",
    "The island has a small lighthouse.",
    "Pine trees stay green all year.",
    "The evening sky was clear and cold.",
    "Glass is made from melted sand.",
    "Frogs grow loud after a storm.",
    "The valley is famous for cheese.",
    "Whales swim north when the sea warms.",
    "The castle walls are covered with moss.",
)


def read(setting: str, files: Sequence[Path], seed: int) -> Iterator[Item | LeftOut]:
    """Each distinct problem in this setting's arrangement, with the other two arrangements as its variants."""
    for path in files:
        task = path.name.partition("_")[0]
        first_with_text: dict[tuple[str, ...], str] = {}
        for index, (facts, asked, answer) in enumerate(_problems(path)):
            item_id = f"babi-{task}-{index:03}"
            if first_with_text.setdefault((*facts, asked), item_id) != item_id:
                continue  # the same problem again, in another story
            filler = sorted(FILLER, key=lambda sentence: draw(seed, item_id, sentence))[:FILLER_SENTENCES]
            stories = {"babi_short": facts, "babi_near": filler + facts, "babi_far": facts + filler}
            items = {
                name: question(name, item_id, " ".join([*story, asked]), answer, "word", ROOMS, task=task)
                for name, story in stories.items()
            }
            variants = tuple(item.clips[0].text for name, item in items.items() if name != setting)
            yield replace(items[setting], variants=variants)
        if repeats := index + 1 - len(first_with_text):
            yield LeftOut(setting, f"babi-{task}-*", f"{repeats} rows repeat an earlier row's facts and question")


def _problems(path: Path) -> Iterator[tuple[list[str], str, str]]:
    story: dict[int, str] = {}  # a new story's lines overwrite the old ones, which no question points back to
    for line in path.read_text(encoding="utf-8").splitlines():
        number, _, text = line.partition(" ")
        if "\t" in text:
            asked, answer, support = text.split("\t")
            yield [story[fact] for fact in sorted(set(map(int, support.split())))], asked.strip(), answer
        else:
            story[int(number)] = text.strip()


CREDIT = "The bAbI tasks (Weston et al., 2015), copied from https://github.com/VinGarcia/bAbI"
SOURCES = [
    Source(f"babi_{arrangement}", 300, read, "CC-BY-3.0", CREDIT, pinned("babi/"), *pinned("babi/LICENSE"))
    for arrangement in ("short", "near", "far")
]
