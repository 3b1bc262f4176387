"""A user's own scorer."""

import re

import numpy as np
import pytest

from bgmbench.eval import InputError, compare, pairs, report, run
from tests.eval.planting import cells, choice_item, listen_items, write_items, write_run, write_scores
from tests.support import listener


def says_999(response, item):
    return np.bool_("999" in response)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Wrong only under rock."""
    return write_run(tmp_path_factory.mktemp("scored"), lambda key, n: 999 if "rock" in key.condition else n)


def test_a_scorer_neither_reads_nor_writes_our_graders_cache(folder):
    def right(**options):
        return set(cells(pairs(folder, **options).to_pylist(), "clean_correct", "correct", genre="rock"))

    for _ in range(2):
        assert (right(scorer=says_999), right()) == ({(False, True)}, {(True, False)})


def test_a_report_records_the_scorer_and_shows_its_verdicts(tiny, tmp_path):
    run(tiny, listener(tiny, lambda row: row["genre"] != "rock"), tmp_path / "run", settings=["sums"])
    result = report(tmp_path / "run", tmp_path / "out", scorer=says_999)
    [(name, digest)] = cells(result.tables["scorer"], "scorer", "source_digest")
    assert name.endswith(":says_999") and re.fullmatch("[0-9a-f]{12}", digest)
    for table in ("summary", "accuracy"):
        assert set(cells(result.tables[table], "grader_version", "scorer")) == {(None, f"{name} ({digest})")}
    assert cells(result.summary, "clean_pct", "harm_pct", "unparsed_pct") == [(0, 0, None)]
    assert cells(result.tables["causes"], "wrong_to_wrong") == [(None,)]
    page = (tmp_path / "out/index.html").read_text()
    assert digest in page and "grader version" not in page
    assert set(re.findall('data-direction="(.*?)"', page)) == {"wrong to right"}


def test_a_comparison_takes_a_scorer(folder):
    result = compare(folder, folder, scorer=says_999)
    assert cells(result.rows, "first_pct", measure="clean") == [(0,)] and "says_999" in result.lines[-1]


def test_it_gets_the_item_and_each_distinct_answer_once_without_thinking(tmp_path):
    calls = []

    def noting(response, item):
        calls.append((response, item))
        return 1

    asked = {"items": 1, "probes": ("answer", "transcribe"), "own_columns": {"level": "2"}}
    pairs(write_run(tmp_path, lambda key, n: "<think>4?</think> 5", **asked), scorer=noting)
    item = {"setting": "quiz", "item_id": "q0", "question": "Which?", "answer": "0", "answer_type": "number"}
    assert calls == [("5", item | {"choices": [], "language": "en", "level": "2"})]


@pytest.mark.parametrize("verdict", [None, "yes", 0.5, 2, float("nan"), [True], np.array([True]), KeyError("level")])
def test_a_bad_verdict_names_the_scorer_and_the_item(folder, tmp_path, verdict):
    def faulty(response, item):
        if isinstance(verdict, Exception):
            raise verdict
        return verdict

    with pytest.raises(InputError, match=r"the scorer \S+:faulty: (returned|raised KeyError).* for `q0` of quiz"):
        report(folder, tmp_path / "out", scorer=faulty)
    assert not (tmp_path / "out").exists()


def test_what_a_scorer_cannot_grade_is_refused(tmp_path):
    votes = {"strategies": ("plain", "self_consistency@2")}
    refused = {
        "has no responses": write_scores(tmp_path / "scores.csv", [1], [[1]]),
        "votes need answers": write_items(tmp_path / "votes", [choice_item("quiz", 0)], lambda *_: "A", **votes),
        "is of a suite": write_items(tmp_path / "suite", listen_items({"key": "perception"}, 1), lambda *_: "A"),
    }
    for message, path in refused.items():
        with pytest.raises(InputError, match=message):
            pairs(path, scorer=says_999)
