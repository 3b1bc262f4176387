import json
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bgmbench.builders.speech.spoken import UnspeakableError, sentences, spoken_form
from bgmbench.schemas.errors import InputError
from bgmbench.text.numbers import find_numbers

CASES = [
    json.loads(line)
    for name in ("cases.jsonl", "meaning_cases.jsonl")
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()
]
READINGS = [
    line.replace("⏎", "\n").split(" ⇒ ")
    for line in Path(__file__).with_name("readings.txt").read_text("utf-8").splitlines()
    if " ⇒ " in line
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])
def test_reported_faults(case):
    said = spoken_form(case["text"]).lower().replace("-", " ").replace(",", "")
    assert [pattern for pattern in case["says"] if not re.search(pattern, said)] == []
    assert [pattern for pattern in (*case.get("never", ()), r"\d") if re.search(pattern, said)] == []


@pytest.mark.parametrize(("text", "said"), READINGS)
def test_readings(text, said):
    assert spoken_form(text) == said


def test_another_language_keeps_all_but_its_spaces():
    text = " Was  ist 3/4 von 8 €?\r\n\n(A)\t水 "
    assert spoken_form(text, language="de") == "Was ist 3/4 von 8 €?\n(A) 水"
    assert spoken_form("3/4", language="en_GB") == spoken_form("3/4", language="EN-us") == "three quarters."


def test_ordinary_typing_changes_nothing():
    typed = unicodedata.normalize("NFD", "\ufeffZoë’s “ﬁrst”\u00a0café\r\ncosts ＄５\u200b.")
    assert spoken_form(typed) == spoken_form('Zoë\'s "first" café\ncosts $5.')
    assert "Zoë's" in spoken_form(typed)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("What does 水 mean?", "'水' (U+6C34)"),
        ("I like 🙂", "U+1F642"),
        ("A bell\x07 rings", "U+0007"),
        ("Pick ① or ②", "'①'"),
        ("It wasnÕt so", "'Õ'"),
        (r"Find $\int_0^1 x$.", r"\int"),
        (r"Open C:\7", "U+005C"),
        ("| fruit | price |\n| fig | 3 |", "table"),
        ("fig\t3\npear\t4", "table"),
        ("What is printed?\nif n > 2:\n    print(n)\nprint(0)", "program"),
    ],
)
def test_refusals_name_the_cause_in_one_line(text, named):
    with pytest.raises(UnspeakableError) as refusal:
        spoken_form(text)
    assert isinstance(refusal.value, InputError)
    assert named in str(refusal.value)
    assert "\n" not in str(refusal.value)


@given(st.lists(st.integers(0, 10**12) | st.integers(0, 120), min_size=1, max_size=6), st.sampled_from([", ", " and "]))
def test_listed_numbers_stay_apart_without_punctuation(values, joint):
    said = spoken_form("Add " + joint.join(f"{value:,}" for value in values))
    assert [number.value for number in find_numbers(said.replace(",", ""))] == values


def as_arithmetic(said):
    for number in reversed(find_numbers(said := re.sub("minus|negative", " - ", said))):
        said = f"{said[: number.start]}{number.value}{said[number.end :]}"
    for word, symbol in {"open parenthesis": "(", "close parenthesis": ")", "plus": "+", "times": "*"}.items():
        said = said.replace(word, symbol)
    return re.sub(r"[ ,.]", "", said)


ARITHMETIC = st.recursive(
    st.integers(-20, 20).map(str),
    lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner, st.sampled_from("+-*"), inner).map(
        lambda parts: f"({' '.join(parts)})"
    ),
)


@given(ARITHMETIC)
def test_arithmetic_can_be_written_down_again(sum_):
    assert as_arithmetic(spoken_form(sum_)) == sum_.replace(" ", "")


@given(st.text(st.sampled_from("0123456789 axAI\n.,:;!?'\"-–—+*/^=<>()[]{}$%_|#&\\²½°"), max_size=25))
def test_any_text_is_plain_words_or_refused(text):
    try:
        said = spoken_form(text)
    except UnspeakableError:
        return
    assert re.fullmatch(r"[A-Za-z .,;:?!'-]*", said)
    assert bool(said) or not re.search(r"[\d$%+=]", text)


STORY = ["Ida left at 5 p.m.", "It was 1990.", "The ratio held.", "Meet at 3:20.", "Who won?"]


@given(st.permutations(STORY))
def test_a_sentence_is_read_alike_among_any_neighbours(story):
    assert sentences(spoken_form(" ".join(story))) == [spoken_form(sentence) for sentence in story]


@pytest.mark.parametrize(
    "piece",
    [
        "9",
        "1,",
        "1.",
        "1/",
        "1:",
        "(",
        "()",
        "$",
        "-",
        "a",
        "A1",
        ". ",
        "*",
        "I, ",
        "{",
        " I. ",
        "_a",
        "a[",
        "Aa ",
        "$ ",
    ],
)
def test_long_runs_neither_crash_nor_leave_digits(piece):
    assert not re.search(r"\d", spoken_form(piece * (5000 // len(piece))))


def test_upstream_arithmetic_can_be_written_down_again(shared):
    for example in json.loads((shared / "sources/bbh/multistep_arithmetic_two.json").read_text())["examples"]:
        assert as_arithmetic(spoken_form(example["input"])) == example["input"].replace(" ", "").replace("=", "equals")


def test_no_upstream_date_question_says_its_dates_in_two_ways(shared):
    for example in json.loads((shared / "sources/bbh/date_understanding.json").read_text())["examples"][::5]:
        options = spoken_form(example["input"]).split("Option ")[1:]
        assert {option.count(" slash ") for option in options} == {2}


def test_only_other_scripts_make_an_ifeval_prompt_unspeakable(shared):
    for line in (shared / "sources/ifeval/input_data.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        other_script = re.search("[\u0900-\u0e7f\u4e00-\u9fff]", row["prompt"])
        if "combination:repeat_prompt" not in row["instruction_id_list"] and not other_script:
            assert sentences(spoken_form(row["prompt"]))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Is it?\nOptions:\n- Yes\n- No\nReply.", "Is it? Options: Yes, or No. Reply."),
        ("Is it?\r\nOptions:\r\n- valid \r\n- invalid", "Is it? Options: valid, or invalid."),
        ("Options:\n- red\n- tan\n- blue", "Options: red, tan, or blue."),
        ("Options:\n- red\n- tan\n- dark blue", "Options. red. tan. dark blue."),
    ],
)
def test_one_word_options_are_one_sentence(text, said):
    assert spoken_form(text) == said
