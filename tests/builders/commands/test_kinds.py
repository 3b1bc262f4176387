"""Backgrounds that are not music, and rooms: from `add-genre` or a recipe to the tables."""

import pickle
import shutil
from pathlib import Path

import datasets
import numpy as np
import pytest
import soundfile

from bgmbench.builders import InputError, add_genre, build, download, publish, verify
from bgmbench.eval import PythonModel, report, run
from bgmbench.loaders.music import OFFICIAL
from bgmbench.schemas.dataset import Track
from bgmbench.schemas.records import digest
from tests.support import (
    RATE,
    edit,
    files_of,
    listener,
    manifest_of,
    read_csv,
    rows_of,
    write_csv,
    write_recipe,
    write_tracks,
)

STORED = Path(__file__).parents[2] / "stored/format-1/dataset"


def write_rooms(folder, echo=800):
    """One room, whose direct sound comes after 0.1 s of nothing, and whose one echo is half as strong."""
    folder.mkdir(exist_ok=True)
    response = np.zeros(4000)
    response[[1600, 1600 + echo]] = 0.5, 0.25
    soundfile.write(folder / "hall.wav", response, RATE)
    return write_csv(
        folder / "tracks.csv", [{"title": "Hall", "artist": "Ann", "licence": "CC-BY-4.0", "file": "hall.wav"}]
    )


def with_kinds(table, kinds):
    return write_csv(table, [row | {"kind": kind} for row, kind in zip(read_csv(table), kinds, strict=True)])


def shards_of(folder):
    return {path: content for path, content in files_of(folder).items() if path.startswith("data/")}


def test_a_stored_dataset_takes_noise_and_rooms_and_every_config_still_opens(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "dataset")
    add_genre(folder, "fans", write_tracks(tmp_path / "fans", {"fans": 2}, 50), kind="Noise", workers=1)
    add_genre(folder, "halls", write_rooms(tmp_path / "halls").parent, kind="room", workers=1)
    assert shards_of(folder).items() > shards_of(STORED).items()
    assert verify(folder, workers=1) == 2 * 4
    opened = {name: datasets.load_dataset(str(folder), name) for name in datasets.get_dataset_config_names(str(folder))}
    rows = {(name, split): len(own) for name, splits in opened.items() for split, own in splits.items()}
    assert rows == {("clean", "quiz"): 2, ("mixes", "quiz"): 8, ("tracks", "tracks"): 4, ("tracks", "rooms"): 1}
    before = files_of(folder)
    assert files_of(add_genre(folder, "halls", tmp_path / "halls", kind="room", workers=1)) == before
    next(folder.glob("data/tracks/rooms/*")).unlink()
    with pytest.raises(InputError, match=r"data/tracks/rooms/halls.*is missing"):
        verify(folder, workers=1)


def test_a_music_track_has_the_digest_that_it_had_before_kinds_also_in_another_process():
    stored = manifest_of(STORED)["tracks"][1]
    tracks = [pickle.loads(pickle.dumps(Track(**stored))), Track(**stored, kind="MUSIC".lower())]
    assert digest(tracks) == digest([stored, stored])


def test_a_kind_is_a_family_outside_the_music_mean(tiny_copy, tmp_path):
    add_genre(tiny_copy, "fans", write_tracks(tmp_path / "fans", {"fans": 2}, 50), kind="noise", workers=1)
    add_genre(tiny_copy, "folk", write_tracks(tmp_path / "folk", {"folk": 1}, 60), workers=1)
    model = listener(tiny_copy, lambda row: row["genre"] != "fans" or row["condition"] == "unstored")
    run(tiny_copy, model, tmp_path / "run", settings=["sums"], conditions=["noise"])
    report(tmp_path / "run", tmp_path / "report")
    flips = {
        row["family"]: (row["pairs"], float(row["flip_pct"])) for row in read_csv(tmp_path / "report/conditions.csv")
    }
    assert (flips["music"], flips["noise"]) == (("6", 0), ("4", 100)) and "added_music" not in flips


def test_a_recipe_s_other_kinds_stay_out_of_the_mean_and_leave_with_their_rows(tmp_path):
    recipe = write_recipe(tmp_path, {"quiz": 1}, {"jazz": 1, "fans": 1})
    table = with_kinds(tmp_path / "tracks.csv", ["", "noise"])
    folder = build(recipe, tmp_path / "dataset", workers=1)
    assert manifest_of(folder)["added_genres"] == ["fans"] and verify(folder, workers=1) == 3
    add_genre(folder, "halls", write_rooms(tmp_path / "halls"), kind="room", workers=1)
    write_csv(table, read_csv(table)[:1])
    manifest = manifest_of(build(recipe, folder, workers=1))
    assert (manifest["added_genres"], len(manifest["rooms"]), verify(folder, workers=1)) == ([], 1, 2)
    with_kinds(table, ["room"])
    with pytest.raises(InputError, match="a room is not a background"):
        build(recipe, folder, workers=1)


@pytest.mark.parametrize(
    ("kinds", "kind", "message"),
    [
        (["noise", ""], None, "`fans` has tracks of the kinds music, noise"),
        (["noise", "nois"], None, "`nois` is not a kind of track; did you mean `noise`"),
        (["noise", ""], "song", "its kind is `noise`, and --kind is `song`"),
        (["", ""], "speech", "`speech` is not a kind"),
        (["", ""], "room", "not an impulse response"),
    ],
)
def test_a_wrong_kind_changes_nothing(tiny, tiny_copy, tmp_path, kinds, kind, message):
    table = with_kinds(write_tracks(tmp_path / "fans", {"fans": 2}, 50), kinds)
    with pytest.raises(InputError, match=message):
        add_genre(tiny_copy, "fans", table, kind=kind, workers=1)
    assert files_of(tiny_copy) == files_of(tiny)


def test_the_model_hears_the_room_and_a_changed_room_is_never_paired(tiny, tmp_path):
    heard = []
    model = PythonModel(lambda parts: heard.append(parts[-1]) or "0", name="simulated")
    asked = {"settings": ["quiz"], "items": 1, "tracks_per_item": 0, "repeats": 1}
    with pytest.raises(InputError, match="has no rooms; add some: `bgmbench add-genre"):
        run(tiny, model, tmp_path / "run", conditions=["room"], **asked)
    first, second = (
        add_genre(
            tiny, "halls", write_rooms(tmp_path / "halls", echo), kind="room", out=tmp_path / str(echo), workers=1
        )
        for echo in (800, 900)
    )
    assert run(first, model, tmp_path / "run", conditions=["room", "halls"], **asked).asked == 2
    dry = heard[-2].astype(float)
    wet = dry + 0.5 * np.pad(dry, (800, 0))[: len(dry)]
    assert np.abs(heard[-1] - wet * np.sqrt(dry @ dry / (wet @ wet))).max() <= 1
    with pytest.raises(InputError, match="the room `halls_hall` has other audio now"):
        run(second, model, tmp_path / "run", conditions=["room"], **asked)


def test_rooms_are_published_and_credited_and_a_private_one_is_not(hub, tiny_copy, tmp_path):
    table = write_rooms(tmp_path / "halls")
    edit(table, "CC-BY-4.0", "private")
    private = add_genre(tiny_copy, "halls", table, kind="room", out=tmp_path / "private", workers=1)
    with pytest.raises(InputError, match="halls_hall: its licence is `private`"):
        publish(private, "lab/tiny", "1.0.0")
    publish(add_genre(tiny_copy, "halls", write_rooms(table.parent), kind="room", workers=1), "lab/tiny", "1.0.0")
    assert verify("lab/tiny@v1.0.0", genres=["rock"], workers=1) == 12
    assert "| Hall | Ann | [CC-BY-4.0]" in (tiny_copy / "README.md").read_text()


def test_the_packaged_tracks_are_found_under_sources_and_credited(shared, tmp_path, caplog):
    folder = build(
        write_recipe(tmp_path, {"quiz": 1}, {"jazz": 1}, {"quiz": "CC-BY-NC-4.0"}), tmp_path / "d", workers=1
    )
    for name in ("songs", "soundscapes", "talkers", "babble", "rooms"):
        download(name, sources=shared / "sources")
        add_genre(folder, f"my_{name}", name, sources=shared / "sources", workers=1)
    assert verify(folder, workers=1) == 2 + 4 + 5 + 5 + 1
    assert "song_03 (CC-BY-SA-2.5) with quiz" in caplog.text
    manifest, card = manifest_of(folder), (folder / "README.md").read_text().replace("\\", "")
    stored = {track["track_id"]: track for track in manifest["tracks"] + manifest["rooms"]}
    for row in read_csv(OFFICIAL.with_name("backgrounds.csv")) + read_csv(OFFICIAL.with_name("rooms.csv")):
        assert all(stored[row["id"]][name] == row[name] for name in ("kind", "title", "artist", "licence", "note"))
        assert row["title"] in card and row["note"][:25] in card
        if row["kind"] == "talker":
            assert all(row[name] in stored["babble_01"]["note"] for name in ("title", "artist", "url"))
    assert all(abs(row["samples"][32]) > 10_000 for row in rows_of(folder, "tracks", "rooms"))  # the direct sound
    with pytest.raises(InputError, match="the packaged `songs` is `song`"):
        add_genre(folder, "more", "songs", kind="music")
