import json
import runpy
from pathlib import Path

import pytest

from bgmbench.text.answers import check_answer

BENCHMARK = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/grader_agreement.py"))


@pytest.mark.parametrize(
    ("reference", "responses", "target"),
    [
        ("GSM8K", 2640, 0.995),
        ("GSM8K, last number", 2640, 1.0),
        ("IFEval strict", 270, 0.99),
        ("IFEval loose", 270, 0.99),
        ("BBH", 5000, 0.99),
        ("MMLU-Pro", 1658, 0.97),
        ("GSM8K prose", 1819, 0.99),
        ("bAbI prose", 2200, 0.96),
    ],
)
def test_agrees_with_the_published_verdicts(shared, reference, responses, target):
    comparisons = list(BENCHMARK["REFERENCES"][reference](shared / "oracles"))
    assert len(comparisons) == responses
    assert 1 - len(BENCHMARK["disagreements"](comparisons)) / responses >= target


def test_a_flip_is_a_pair_of_right_wordings_of_one_question_that_is_graded_apart():
    said = [("q", "a", True, True), ("q", "a", True, True), ("q", "b", True, True), ("q", "c", False, True)]
    others = [("q", "wrong", False, False), ("another", "d", False, True)]
    assert BENCHMARK["flips"]([BENCHMARK["Comparison"](*each) for each in said + others]) == (2, 3)


def test_every_ifeval_prompt_has_a_usable_answer(shared):
    rows = BENCHMARK["rows"](shared / "sources/ifeval/input_data.jsonl")
    assert len(rows) == 541
    for row in rows:
        check_answer(json.dumps(row), "ifeval")
