import datasets
import pytest
import soundfile

from bgmbench.builders import InputError, add_genre, build, publish, verify
from bgmbench.eval import report, run
from tests.hub_support import files_at, merge
from tests.support import (
    RATE,
    edit,
    files_of,
    hashes_of,
    listener,
    manifest_of,
    read_csv,
    tune,
    write_recipe,
    write_tracks,
)

REPO = "lab/tiny"


@pytest.fixture
def folk(tmp_path):
    return write_tracks(tmp_path / "folk", {"folk": 3}, first_seed=50)


def shards_of(folder):
    return {path: content for path, content in files_of(folder).items() if path.startswith("data/")}


def test_it_adds_one_config_and_changes_no_shard(tiny, tiny_copy, folk):
    add_genre(tiny_copy, "Folk", folk, workers=1)
    assert shards_of(tiny_copy).items() > shards_of(tiny).items()
    assert len(datasets.load_dataset(str(tiny_copy), "folk", split="quiz")) == 30
    assert len(datasets.load_dataset(str(tiny_copy), "tracks", split="tracks")) == 7
    assert verify(tiny_copy, workers=1) == 12 * 7
    assert files_of(tiny_copy) == files_of(add_genre(tiny_copy, "folk", folk, workers=1))


def test_its_mixes_are_those_of_a_build_with_the_genre_in_the_recipe(tiny, folk, tmp_path):
    before = files_of(tiny)
    added = add_genre(tiny, "folk", folk, out=tmp_path / "added", workers=1)
    recipe = write_recipe(folk.parent, {"quiz": 10, "sums": 2}, {"jazz": 2, "rock": 1})
    write_tracks(folk.parent, {"folk": 3}, first_seed=50, name="more.csv")
    folk.write_text(folk.read_text() + (folk.parent / "more.csv").read_text())
    assert hashes_of(added) == hashes_of(build(recipe, tmp_path / "whole", workers=1))
    assert files_of(tiny) == before and verify(added, workers=1)


def test_an_old_run_asks_only_for_the_new_mixes_and_keeps_its_mean(tiny_copy, folk, tmp_path):
    run(tiny_copy, listener(tiny_copy), tmp_path / "run")
    before = report(tmp_path / "run", tmp_path / "report").summary
    add_genre(tiny_copy, "folk", folk, workers=1)
    assert run(tiny_copy, listener(tiny_copy, lambda row: False), tmp_path / "run").asked == 12 * 3
    after = report(tmp_path / "run", tmp_path / "report")
    assert after.summary == before
    assert {row["genre"]: row["flip_pct"] for row in after.by_genre} == {"folk": 100, "jazz": 0, "rock": 0}


def test_a_rebuild_keeps_the_genre_and_gives_it_the_new_items(tiny_copy, folk):
    add_genre(tiny_copy, "folk", folk, workers=1)
    build(write_recipe(tiny_copy.parent, {"quiz": 11, "sums": 2}), tiny_copy, workers=1)
    assert manifest_of(tiny_copy)["added_genres"] == ["folk"] and verify(tiny_copy, workers=1) == 13 * 7


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("pop,New,A,MIT,new.wav,folk_tune_1", "there is a track `folk_tune_1` already"),
        ("pop,New,A,MIT,../folk/folk1.wav,", "same audio as `folk_tune_1`"),
        ("folk,New,A,MIT,new.wav,", "would replace the added genre, and lacks its track `folk_tune_1`"),
    ],
)
def test_a_rebuild_cannot_clash_with_an_added_genre(tiny_copy, folk, row, message):
    add_genre(tiny_copy, "folk", folk, workers=1)
    soundfile.write(tiny_copy.parent / "new.wav", tune(70), RATE)
    edit(tiny_copy.parent / "tracks.csv", "licence,file\n", f"licence,file,id\n{row}\n")
    with pytest.raises(InputError, match=message):
        build(tiny_copy.parent / "recipe.toml", tiny_copy, workers=1)


def test_running_the_commands_again_restores_deleted_shards(tiny_copy, folk):
    before = files_of(add_genre(tiny_copy, "folk", folk, workers=1))
    for pattern in ("tracks/tracks/folk-*", "tracks/tracks/jazz-*", "folk/quiz/*"):
        next(tiny_copy.glob(f"data/{pattern}")).unlink()
    add_genre(tiny_copy, "folk", folk, workers=1)
    assert files_of(build(tiny_copy.parent / "recipe.toml", tiny_copy, workers=1)) == before


def test_out_may_hold_this_commands_result_and_no_other_dataset(tiny, folk, tmp_path):
    for _ in range(2):
        add_genre(tiny, "folk", folk, out=tmp_path / "added", workers=1)
    other = build(write_recipe(tmp_path / "other", {"quiz": 1}), tmp_path / "other/dataset", workers=1)
    with pytest.raises(InputError, match="holds another dataset"):
        add_genre(other, "folk", folk, out=tmp_path / "added", workers=1)


def test_a_folder_of_recordings_gets_a_draft_and_a_steady_excerpt(tiny_copy, tmp_path, caplog):
    (music := tmp_path / "music").mkdir()
    with soundfile.SoundFile(music / "a.flac", "w", RATE, 1) as file:
        file.title, file.artist = "=Slow start", "Ana"
        file.write(0.001 * tune(60, 30))
        file.write(tune(61, 65))
    soundfile.write(music / "Second take.wav", tune(62), RATE)
    with pytest.raises(InputError, match=r"tracks\.csv: drafted from the tags of 2 recordings; fill in each `licence`"):
        add_genre(tiny_copy, "folk", music, workers=1)
    assert [(row["title"], row["artist"]) for row in read_csv(music / "tracks.csv")] == [
        ("Second take", ""),
        ("'=Slow start", "Ana"),
    ]
    with pytest.raises(InputError, match=r"line 3: `licence` is empty"):
        add_genre(tiny_copy, "folk", music, workers=1)
    edit(music / "tracks.csv", "take,,", "take,Bo,")
    edit(music / "tracks.csv", ",,", ",CC0,")
    soundfile.write(music / "later.wav", tune(63), RATE)
    track = manifest_of(add_genre(tiny_copy, "folk", music, workers=1))["tracks"][-1]
    assert (track["title"], track["licence"], track["duration_s"]) == ("=Slow start", "CC0-1.0", 60)
    assert track["start_s"] >= 30 and "later.wav is not in tracks.csv" in caplog.text


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("jazz", "has a config `jazz` already"),
        ("Clean", "cannot name a genre"),
        ("tracks", "cannot name"),
        ("../", "cannot name"),
    ],
)
def test_it_cannot_take_a_configs_name(tiny, tiny_copy, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        add_genre(tiny_copy, name, write_tracks(tmp_path / "new", {"jazz": 1}, 50), workers=1)
    assert files_of(tiny_copy) == files_of(tiny)


def test_a_track_that_is_there_already_is_refused(tiny_copy, tmp_path):
    with pytest.raises(InputError, match="same audio as `jazz_tune_1`"):
        add_genre(tiny_copy, "folk", write_tracks(tmp_path / "new", {"folk": 1}), workers=1)


def test_from_a_release_to_a_pull_request_to_a_tag(hub, tiny, folk, tmp_path):
    publish(tiny, REPO, "1.0.0")
    hub.requests.clear()
    out = add_genre(f"{REPO}@v1.0.0", "folk", folk, out=tmp_path / "additions", workers=1)
    assert {r[1].split("/data/")[1].split("/")[0] for r in hub.requests if "/data/" in r[1]} == {"clean"}
    assert all("folk" in path for path in shards_of(out))
    assert len(datasets.load_dataset(str(out), "folk", split="sums")) == 6
    assert verify(out, genres=["folk"], workers=1) == 36

    released = files_at(hub, REPO)
    hub.fail("1:504+:/commit/")
    for _ in range(2):
        assert publish(out, REPO, "1.1.0", pr=True).revision == "refs/pr/1"
    assert files_at(hub, REPO) == released and list(hub.repos["dataset", REPO].tags) == ["v1.0.0"]
    assert verify(f"{REPO}@refs/pr/1", workers=1) == 12 * 7

    merge(hub, REPO, "refs/pr/1")
    with pytest.raises(InputError, match="the genre `folk` is gone"):
        publish(tiny, REPO, "1.0.1")
    assert publish(f"{REPO}@main", REPO, "1.1.0").uploads == {}
    assert files_at(hub, REPO, "v1.1.0") == files_at(hub, REPO, "refs/pr/1")
