"""The questions can be answered from the music, and from nothing else."""

import re
from collections import Counter, defaultdict

import datasets
import numpy as np
import pytest
from scipy.stats import binom

from bgmbench.builders import build, verify
from bgmbench.builders.suites.listen import QUESTION_TYPES
from bgmbench.eval import grade
from tests.builders.suites.contexts import contexts
from tests.builders.suites.listen.solvers import SOLVERS, letter
from tests.builders.suites.listen.transcribers import heard, notes_in, read
from tests.support import manifest_of, rows_of

ITEMS, DRAWN = 16, 288


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build("listen", tmp_path_factory.mktemp("listen") / "dataset", items=ITEMS, workers=1)


@pytest.mark.parametrize("setting", SOLVERS)
def test_the_audio_alone_gives_nine_answers_in_ten(built, setting):
    right = [letter(row, heard(row["samples"])) == row["answer"] for row in rows_of(built, "clean", setting)]
    assert len(right) == ITEMS and np.mean(right) >= 0.9


@pytest.mark.parametrize("setting", SOLVERS)
def test_the_notation_alone_gives_every_answer(built, setting):
    rows = rows_of(built, "clean", setting)
    assert [letter(row, read(row["text"])) for row in rows] == [row["answer"] for row in rows] != []


@pytest.mark.parametrize("setting", SOLVERS)
def test_the_notation_has_the_times_and_pitches_of_the_audio(built, setting):
    row = rows_of(built, "clean", setting)[0]
    sounded, written = heard(row["samples"]), read(row["text"])
    assert [moment.lowest for moment in sounded] == [moment.lowest for moment in written]
    starts = [moment.start - sounded[0].start for moment in sounded]
    assert starts == pytest.approx([moment.start for moment in written], abs=0.04)
    end = max(onset + length for onset, length, _ in notes_in(row["text"]))
    assert len(row["samples"]) == pytest.approx(16_000 * end, abs=1)


def test_loudness_wording_and_headers_tell_nothing(built):
    for setting in SOLVERS:
        rows = rows_of(built, "clean", setting)
        levels = [20 * np.log10(np.sqrt(np.mean((row["samples"] / 32_768) ** 2))) for row in rows]
        assert levels == pytest.approx([-26] * ITEMS, abs=0.01)
        assert len({frozenset(re.sub(r"\([A-D]\) ", "", row["instruction"]).split("\n")) for row in rows}) == 1
        for row in rows:
            header = rf"X:1\nM:{'none' if setting == 'metre' else '4/4'}\nL:1/8\nQ:1/4=\d+\nK:none\n"
            assert re.fullmatch(header + r"((V:\d\n)?[-A-Gza-g^_=,'\d\[\]| ]+\n?)+", row["text"])
            assert setting != "metre" or " | " not in row["text"]


def blind_score(clues, truths):
    """Learns the commonest truth for each clue from half of the items, and guesses the rest."""
    is_learnt = np.random.default_rng(0).permutation(len(truths)) % 2
    seen = defaultdict(Counter)
    for clue, truth in zip(np.compress(is_learnt, clues), np.compress(is_learnt, truths), strict=True):
        seen[clue][truth] += 1
    rest = zip(np.compress(1 - is_learnt, clues), np.compress(1 - is_learnt, truths), strict=True)
    return sum(max(seen[clue], key=seen[clue].get, default=None) == truth for clue, truth in rest)


def sixths(values):
    return np.searchsorted(np.quantile(values, np.arange(1, 6) / 6), values)


@pytest.mark.parametrize("kind", QUESTION_TYPES, ids=lambda kind: kind.name)
def test_solvers_without_the_music_are_at_chance(kind):
    """On many more problems than could be played here. The tests above tie a clip's length to its score's."""
    options, scores, _ = zip(*map(kind.pose, contexts(kind.name, DRAWN)), strict=True)
    labels, letters = [each.label for each in options], [each.answer for each in options]
    seconds = np.array([60 * score.beats / score.tempo_bpm for score in scores])
    assert seconds.min() >= 4 and seconds.max() <= 12
    assert (
        list(Counter(zip(labels, letters, strict=True)).values())
        == [DRAWN // len(kind.truths) ** 2] * len(kind.truths) ** 2
    )
    clues = {
        "length": sixths(seconds),
        "beats": [score.beats for score in scores],
        "tempo": sixths([score.tempo_bpm for score in scores]),
        "first option": [each.choices[0] for each in options],
        "order of options": ["|".join(each.choices) for each in options],
    }
    luck = binom.isf(0.0001, DRAWN // 2, 1 / len(kind.truths))
    for name, clue in clues.items():
        assert max(blind_score(clue, labels), blind_score(clue, letters)) <= luck, name
    leaking = seconds + 1.5 * np.unique(labels, return_inverse=True)[1]
    assert blind_score(sixths(leaking), labels) > luck


def test_it_verifies_and_opens_with_plain_datasets(built):
    assert verify(built, workers=1) == 0  # it counts mixes, and raises any fault
    splits = datasets.load_dataset(str(built))
    assert set(splits) == set(SOLVERS) == {kind.name for kind in QUESTION_TYPES} == set(manifest_of(built)["settings"])
    rows = [rows.remove_columns("audio")[0] for rows in splits.values()]
    assert Counter(row["category"] for row in rows) == {"perception": 3, "understanding": 3, "reasoning": 3}
    for row in rows:
        assert (row["task"], row["answer_type"], row["spoken_text"]) == (row["setting"], "choice", "")
        options = [f"({name}) {choice}" for name, choice in zip("ABCD", row["choices"], strict=False)]
        assert row["instruction"].split("\n")[1:-1] == options


def test_more_items_change_no_earlier_one(built, tmp_path, monkeypatch):
    monkeypatch.setenv("BGMBENCH_CACHE", str(tmp_path / "cache"))
    fewer = build("listen", tmp_path / "dataset", items=2, workers=1)
    for setting in SOLVERS:
        few, many = ([row | {"samples": None} for row in rows_of(each, "clean", setting)] for each in (fewer, built))
        assert few == many[:2]


@pytest.mark.parametrize("kind", QUESTION_TYPES, ids=lambda kind: kind.name)
def test_a_reply_in_an_options_words_is_graded_as_that_option(kind):
    choices = list(kind.truths)
    for name, choice in zip("ABCD", choices, strict=False):
        for reply in (choice, f"({name}) {choice}", f"The answer is {choice.lower()}."):
            assert grade(reply, name, "choice", choices).correct, reply
