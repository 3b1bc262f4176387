import html
import re
import shutil
from functools import partial

import pytest
import soundfile

from bgmbench.audio.features import features_of
from bgmbench.builders import build
from bgmbench.eval import InputError, report, run
from bgmbench.eval.reporting import explorer, stems
from bgmbench.eval.reporting.inputs import read_inputs
from bgmbench.eval.reporting.sharing import sharing_for
from tests.eval.planting import write_run, write_scores
from tests.support import RATE, babble, edit, files_of, listener, read_csv, rows_of, write_recipe


def loses_under_music(row):
    return row["genre"] not in ("jazz", "rock") or int(row["answer"]) > 1


def clips_of(folder):
    return {soundfile.read(path, dtype="int16")[0].tobytes() for path in folder.glob("audio/*")}


def stored(dataset, *configs, setting="quiz"):
    rows = (row for config in configs for row in rows_of(dataset, config, setting))
    return {row["samples"].tobytes() for row in rows if row["item_id"] in ("q0", "q1")}


def page_of(folder):
    return re.sub("</?mark>", "", (folder / "index.html").read_text(encoding="utf-8"))


@pytest.fixture
def own_run(tiny_copy, tmp_path):
    run(tiny_copy, listener(tiny_copy, loses_under_music), tmp_path / "run", settings=["quiz"])
    return tmp_path / "run"


def test_the_clips_are_the_very_samples_of_the_flips(own_run, tiny, tmp_path):
    report(own_run, out := tmp_path / "out")
    assert clips_of(out) == stored(tiny, "clean", "jazz", "rock")
    assert page_of(out).count("<article") == 6
    assert not [name for name, content in files_of(out).items() if str(tmp_path).encode() in content]


def test_a_run_reports_without_its_dataset_and_says_so_until_it_is_named(own_run, tiny_copy, tmp_path, caplog):
    before = report(own_run, out := tmp_path / "out")
    moved = shutil.move(tiny_copy, tmp_path / "moved")
    without = report(own_run, out).tables
    assert {name for name in without if without[name] != before.tables[name]} == {
        "track_matrix",
        "track_levels",
        "genres",
    }
    assert [(row["change_pp"], row["centroid_hz"]) for row in without["track_matrix"]] == [
        (row["change_pp"], None) for row in before.tables["track_matrix"] if row["centroid_hz"]
    ]
    assert "its dataset is gone" in caplog.text and "it has no clips" in page_of(out) and not clips_of(out)
    report(own_run, out, dataset=moved)
    assert len(clips_of(out)) == 8
    report(own_run, out, dataset=moved, audio=False)
    assert not clips_of(out)


def test_a_question_is_shown_only_with_its_credit(tmp_path):
    recipe = write_recipe(tmp_path / "own", {"quiz": 2})
    edit(recipe, "[settings.quiz]", '[settings.quiz]\ncredit = "By the quizmaster"')
    dataset = build(recipe, tmp_path / "dataset", workers=1)
    run(dataset, listener(dataset, loses_under_music), tmp_path / "run")
    for audio in (True, False):
        page = page_of(report(tmp_path / "run", tmp_path / "out", audio=audio).folder)
        for said in ("Which is quiz", "The answer is", "By the quizmaster", "the exact clips of the run"):
            assert (said in page) is audio
    assert "a dataset that was not read: quiz" in page


def test_audio_that_is_not_the_runs_is_never_shown(own_run, tiny, tiny_copy, tmp_path, caplog):
    soundfile.write(tiny_copy.parent / "quiz0.wav", babble(99), RATE)
    build(tiny_copy.parent / "recipe.toml", tiny_copy, workers=1)
    report(own_run, tmp_path / "out")
    assert len(clips := clips_of(tmp_path / "out")) == 4 and clips < stored(tiny, "clean", "jazz", "rock")
    assert "lacks audio that this run heard" in caplog.text


def test_a_damaged_dataset_costs_the_clips_and_not_the_tables(own_run, tiny_copy, tmp_path, caplog):
    next(tiny_copy.glob("data/tracks/tracks/*jazz*")).write_bytes(b"torn")
    assert report(own_run, tmp_path / "out").summary[0]["harm_pct"] == 20
    assert "has the wrong checksum" in caplog.text and not clips_of(tmp_path / "out")


def test_naming_another_dataset_is_a_mistake(tiny, tmp_path):
    with pytest.raises(InputError, match="is not the dataset of anything here"):
        report(write_run(tmp_path / "run", lambda key, n: n), tmp_path / "out", dataset=tiny)


def test_the_sample_is_bounded_and_spread(own_run, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_FLIPS", 2)
    report(own_run, out := tmp_path / "out")
    assert sorted(re.findall(r'data-genre="(\w+)"', page_of(out))) == ["jazz", "rock"]


def test_eight_models_leave_room_for_a_harmful_flip_of_every_genre(tmp_path):
    """Only one model loses one answer to the last genre, among far more flips than the sample holds."""
    genres = [f"genre{n:02}" for n in range(11)]

    def reply(model, key, number):
        if key.condition.startswith(genres[-1]):
            return number + (number < 2 or (model, number) == (5, 3))
        return number + (number < 2) if key.snr_db is None else number + (number >= 2)

    runs = [write_run(tmp_path / str(n), partial(reply, n), name=f"m{n}", items=4, genres=genres) for n in range(8)]
    inputs = read_inputs(runs)
    without_audio = stems.Stems(inputs)
    flips = explorer.sample_flips(inputs, without_audio, sharing_for("local", inputs, without_audio)).flips
    assert len(flips) == explorer.MOST_FLIPS and len({flip.model for flip in flips}) == 8
    assert {flip.track.genre for flip in flips if not flip.mix.correct} == set(genres)


def test_the_sample_is_of_the_flips_whose_clips_fit(own_run, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_AUDIO_BYTES", 80_000)
    page = page_of(out := report(own_run, tmp_path / "out").folder)
    assert 0 < sum(path.stat().st_size for path in out.glob("audio/*")) <= 80_000
    assert 0 < page.count("<article") == page.count("<audio") / 2 < 6


def test_a_flip_without_audio_says_why_and_its_python_makes_the_clips(tiny, tmp_path, monkeypatch):
    run(tiny, listener(tiny, lambda row: row["genre"] != "rock"), tmp_path / "run", settings=["quiz"], items=1)
    heard = clips_of(report(tmp_path / "run", tmp_path / "out").folder)
    monkeypatch.setattr(explorer, "MOST_AUDIO_BYTES", 10)
    page = page_of(report(tmp_path / "run", tmp_path / "out").folder)
    assert "no room left for this clip" in page and "<audio" not in page
    [code] = re.findall(r"<pre.*?>(.*?)</pre>", page, re.DOTALL)
    (tmp_path / "audio").mkdir()
    monkeypatch.chdir(tmp_path / "audio")
    exec(html.unescape(code).replace("DATASET", str(tiny)), {})
    assert clips_of(tmp_path) == heard and len(heard) == 2


def test_every_snr_has_its_turn_in_the_sample(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_FLIPS", 9)
    model = listener(tiny, lambda row: row["condition"] == "clean")
    run(tiny, model, tmp_path / "run", items=2, snr_db=[0, 10, 20])
    views = page_of(report(tmp_path / "run", tmp_path / "out").folder).split("<main")[1:]
    assert [view.count("<article") for view in views] == [3, 3, 3]


def test_a_long_response_keeps_its_start_and_its_end(own_run, tmp_path):
    rambling = "First. " + "And so on. " * 5000 + "The answer is 77."
    log = own_run / "responses.jsonl"
    log.write_text(log.read_text().replace("The answer is 999.", rambling, 2))
    report(own_run, tmp_path / "out")
    page = page_of(tmp_path / "out")
    assert "First." in page and "The answer is 77." in page and page.count("And so on") < 1200


def test_nothing_is_shared_that_a_licence_keeps_back(tmp_path):
    recipe = write_recipe(tmp_path / "own", {"quiz": 2, "closed": 2}, licences={"closed": "CC BY-NC-ND 4.0"})
    edit(recipe.parent / "tracks.csv", "CC-BY-4.0,rock", "private,rock")
    dataset = build(recipe, tmp_path / "dataset", workers=1)
    run(dataset, listener(dataset, loses_under_music), tmp_path / "run")
    result = report(tmp_path / "run", out := tmp_path / "out")
    assert [(row["setting"], row["harm_pct"]) for row in result.summary] == [("quiz", 100), ("closed", 100)]
    assert clips_of(out) == stored(dataset, "clean", "jazz")
    assert not [name for name, content in files_of(out).items() if b"Which is closed" in content]
    for said in ("does not allow sharing: closed", "This clip may not be shared", "by The Tests", "licenses/by/4.0"):
        assert said in page_of(out)


def test_acoustic_features_come_from_the_stems_of_a_run_or_a_table(tmp_path):
    dataset = build(write_recipe(tmp_path / "own", {"quiz": 1}, {"jazz": 8}), tmp_path / "dataset", workers=1)
    run(dataset, listener(dataset), tmp_path / "run")
    of_run = report(tmp_path / "run", tmp_path / "a").tables["track_matrix"]
    table = write_scores(tmp_path / "scores.csv", [1], [[1, 0] * 4])
    for place, row in enumerate(of_run):
        edit(table, f",jazz_{place:02},", f",@{row['track']},")
    edit(table, "@", "")
    report(table, tmp_path / "b", dataset=dataset)
    centroids = [float(row["centroid_hz"]) for row in read_csv(tmp_path / "b/track_matrix.csv")]
    assert centroids == [row["centroid_hz"] for row in of_run] and len(set(centroids)) == 8
    assert "spectral centroid" in (tmp_path / "b/figures/acoustics.svg").read_text()


def test_few_tracks_have_features_too_and_each_is_measured_once(tiny, tmp_path, monkeypatch):
    run(tiny, listener(tiny), tmp_path / "run", items=1)
    inputs, measured = read_inputs([tmp_path / "run"]), []
    monkeypatch.setenv("BGMBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(stems, "features_of", lambda loop: measured.append(loop) or features_of(loop))
    first, second = (stems.Stems.find(inputs, ()).features() for _ in range(2))
    assert len(first) == len(measured) == 3 and repr(first) == repr(second)


def test_a_report_shows_its_progress_through_the_tracks(tiny, tmp_path):
    run(tiny, listener(tiny), tmp_path / "run", items=1)
    steps = []
    report(tmp_path / "run", tmp_path / "out", progress=lambda *step: steps.append(step))
    assert steps == [("Measuring tracks", done, 3) for done in range(4)]
