"""What a report of a suite, or of a run without music, leads with."""

import json
import re

import numpy as np
import pytest

from bgmbench.cli.results import show_report
from bgmbench.eval import report, run
from bgmbench.eval.reporting import outline
from bgmbench.eval.tables.suites.choosing import on_as_many_tasks
from tests.eval.planting import (
    FAILED,
    cells,
    choose_items,
    letter,
    listen_items,
    number_of,
    paradox_items,
    tables_of,
    write_items,
    write_run,
)
from tests.eval.tones import build_tones, highest
from tests.support import listener

CONTROLS = ("answer", "text", "no_audio", "noise_only")


def headings(result):
    return re.findall(r"<h[12].*?>(.*?)</h", (result.folder / "index.html").read_text())


@pytest.mark.parametrize(
    ("items", "asked", "titles", "said"),
    [
        (
            choose_items({"word": "semantics"}, 4, [2, 4]),
            {},
            ["Can the model pick the right clip?", "Is it harder with more clips to choose from?", "Can I trust it?"],
            "m picked the right clip 75.0% of the time, where guessing would score 37.5%.",
        ),
        (
            paradox_items("speed", 4),
            {"genres": ["rock"]},
            [
                "Does the model go by the words or by the voice?",
                "Does music push the model towards the words?",
                "Which answers change with music?",
            ],
            "When the words and the voice disagreed, m went by the voice in 75.0% of its answers, and by the words in "
            "25.0%.",
        ),
        (
            listen_items({"key": "understanding"}, 4),
            {"probes": CONTROLS},
            ["Does the model listen?", "Can I trust it?", "Why?"],
            "m may or may not listen (there are too few questions to tell): it got 75.0% right with the audio, where "
            "guessing would score 25.0%.",
        ),
    ],
)
def test_a_suite_leads_with_its_own_tables(tmp_path, capsys, items, asked, titles, said):
    def reply(key, item):
        return letter(item, number_of(item) > 0) if key.probe == "answer" else "I hear nothing."

    result = report(write_items(tmp_path / "run", items, reply, **asked), tmp_path / "out", audio=False)
    show_report(result)
    printed = capsys.readouterr().out
    assert result.finding.startswith(said) and headings(result)[:3] == titles
    introduction = re.search('class="introduction">(.*?)<', (result.folder / "index.html").read_text())[1]
    assert introduction.startswith("The model heard") and "Its accuracy is the share" in introduction
    assert ("pieces of music" in introduction) is ("probes" in asked) and introduction in printed
    assert (result.folder / f"figures/{result.lead}.svg").exists()
    assert said in printed and printed.count("──\n") == 1
    assert ("100.0% had no readable answer when it got no audio" in printed) is ("probes" in asked)


@pytest.mark.parametrize(
    ("with_audio", "without", "verdict"),
    [
        (lambda item: letter(item, number_of(item) > 5), "A", "m does listen"),
        (lambda item: "A", "A", "m shows no clear sign of listening"),
        (lambda item: "A", "I hear nothing.", "m shows no clear sign of listening"),
        (lambda item: item.answer, None, "m shows no clear sign of listening"),
    ],
    ids=["listener", "guesser", "guesses only with audio", "knows without audio"],
)
def test_only_a_model_that_beats_guessing_and_its_controls_listens(tmp_path, with_audio, without, verdict):
    def reply(key, item):
        return with_audio(item) if key.probe == "answer" else without or item.answer

    found = tables_of(write_items(tmp_path, listen_items({"key": "a"}), reply, probes=CONTROLS))
    assert outline.finding(found).startswith(verdict)


@pytest.mark.parametrize(
    ("items", "reply", "verdict"),
    [
        (choose_items({"word": "a"}, 20, [2]), lambda key, item: item.answer, "clearly better than guessing."),
        (choose_items({"word": "a"}, 20, [2]), lambda key, item: "A", "That could be guessing."),
        (paradox_items("speed"), lambda key, item: item.words_answer, "follows the words clearly more often"),
        (paradox_items("speed"), lambda key, item: item.answer, "follows the voice clearly more often"),
        (paradox_items("speed"), lambda key, item: "A", "does not clearly follow either"),
    ],
)
def test_a_suite_says_whether_its_score_could_be_guessing(tmp_path, items, reply, verdict):
    assert verdict in outline.finding(tables_of(write_items(tmp_path, items, reply)))


@pytest.mark.parametrize(("is_only_under_music", "warnings"), [(True, 0), (False, 1)])
def test_unreadable_responses_are_a_warning_only_if_clean_speech_has_them_too(tmp_path, is_only_under_music, warnings):
    def reply(key, number):
        return number if number > 1 or (is_only_under_music and key.snr_db is None) else "Pardon?"

    found = tables_of(write_run(tmp_path, reply))
    assert len(outline.warnings(found)) == warnings
    [said] = outline.warnings(found) + outline.failings(found)
    assert "could be read in 20% of the responses of m in the set quiz" in said


@pytest.mark.parametrize(("known", "has_interval"), [(20, True), (4, False)])
def test_the_terminal_shows_whether_lost_answers_have_an_interval(tmp_path, capsys, known, has_interval):
    def reply(key, number):
        is_lost = key.condition.startswith(("jazz", "rock")) and number % 4 == 0
        return number if number < known and not is_lost else -1

    result = report(write_run(tmp_path / "run", reply, items=20), tmp_path / "out", audio=False)
    show_report(result)
    [(low, high)] = cells(result.summary, "lost_lo", "lost_hi")
    interval = f"{low:+.1f} to {high:+.1f}" if has_interval else "–"
    assert f" +25.0 {interval} " in " ".join(capsys.readouterr().out.split())


def test_synthetic_music_is_said_in_the_introduction_and_is_no_warning(tmp_path):
    made = write_run(tmp_path / "run", lambda key, number: number, items=2)
    description = json.loads((made / "run.json").read_text())
    description["tracks"] = [track | {"note": "synthetic"} for track in description["tracks"]]
    (made / "run.json").write_text(json.dumps(description))
    page = (report(made, tmp_path / "out", audio=False).folder / "index.html").read_text()
    assert re.search('class="introduction">[^<]*is synthetic', page) and 'class="caution"' not in page


def test_a_run_without_music_is_reported_by_accuracy(tiny, tmp_path):
    for name, known in {"good": 9, "poor": 2}.items():
        model = listener(tiny, lambda row, known=known: int(row["answer"]) < known, name)
        run(tiny, model, tmp_path / name, tracks_per_item=0)
    result = report([tmp_path / "good", tmp_path / "poor"], tmp_path / "out", fail_if="flip_pct > 1")
    assert "accuracy was 95.0% for good and 60.0% for poor, a difference of 35.0 points." in result.finding
    assert cells(result.tables["accuracy"], "model", "accuracy_pct", setting="quiz") == [("good", 90), ("poor", 20)]
    assert headings(result) == ["Accuracy with nothing in the background", "What was run", "Words on this page"]
    assert result.verdict.outcome == "inconclusive"


def test_a_run_whose_requests_all_failed_says_so(tmp_path):
    items = choose_items({"word": "a"}, 2, [2]) + paradox_items("speed", 2) + listen_items({"key": "b"}, 2)
    asked = {"probes": CONTROLS, "strategies": ("plain", "cot"), "genres": ["rock"]}
    result = report(
        write_items(tmp_path / "run", items, lambda key, item: FAILED, **asked), tmp_path / "out", audio=False
    )
    assert result.finding == "No question has an answer yet, so there is nothing to report."
    assert set(cells(result.tables["accuracy"], "items", "accuracy_pct")) == {(0, None)}
    assert "2 of the questions have no answer" in (result.folder / "index.html").read_text()


def test_a_track_that_was_not_asked_is_not_missing(tiny, tmp_path):
    model, note = listener(tiny, lambda row: row["genre"] != "rock"), "under only some of the tracks"
    run(tiny, model, tmp_path / "run", settings=["quiz"], tracks_per_item=1)
    result = report(tmp_path / "run", tmp_path / "out", audio=False)
    shown = ("pairs", "fewest_tracks", "most_tracks", "missing", "complete")
    assert cells(result.summary, *shown) == [(10, 1, 1, 0, True)]
    assert dict(cells(result.by_genre, "genre", "change_pp")) == {"jazz": 0, "rock": -100}
    assert note in (result.folder / "index.html").read_text()
    run(tiny, model, tmp_path / "run", settings=["quiz"], items=2, tracks_per_item=3)
    result = report(tmp_path / "run", tmp_path / "out", audio=False)
    assert cells(result.summary, "fewest_tracks", "most_tracks", "missing") == [(1, 3, 0)]


def test_the_explorer_shows_a_suites_instruction_and_no_vote_as_a_verdict(tmp_path, monkeypatch):
    def quiet_only(parts):
        is_clean = all(np.abs(part).max() <= 2050 for part in parts if not isinstance(part, str))
        return highest(parts) if is_clean else "Too loud."

    asked = {"settings": ["pitch"], "items": 1, "strategies": ["cot", "apsc@2"], "tracks_per_item": 1}
    run(build_tones(tmp_path, monkeypatch, problems=1), quiet_only, tmp_path / "run", **asked)
    result = report(tmp_path / "run", tmp_path / "out")
    page = (result.folder / "index.html").read_text()
    assert cells(result.summary, "strategy", "harm_pct") == [("plain", 100), ("cot", 100), ("apsc@2", 100)]
    flips = re.findall("(?s)<article.*?</article>", page)
    assert len(flips) == 2 and all("Which is highest?" in flip for flip in flips)
    example = re.search('(?s)<div class="example">.*?Licence', page)[0]
    assert "Which is highest?" in example and re.search(r"The right answer is <b>\(\w\) Audio \d", example)
    assert (result.folder / re.search('src="(.*?)"', example)[1]).is_file()
    for options in ({"private": True}, {"audio": False}):
        assert (
            "Which is highest?"
            not in (report(tmp_path / "run", tmp_path / "out", **options).folder / "index.html").read_text()
        )
    assert "a vote of many responses: apsc@2" in page


def test_a_curve_on_fewer_tasks_is_not_drawn_beside_one_on_all():
    curves = [("(all)", "plain", 8), ("(all)", "apsc", 1), ("semantics", "plain", 1), ("semantics", "apsc", 1)]
    rows = [dict(zip(("category", "strategy", "tasks"), curve, strict=True)) for curve in curves]
    assert on_as_many_tasks(rows) == [rows[0], *rows[2:]]
