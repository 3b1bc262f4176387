import pickle

import datasets
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from bgmbench.builders import Backgrounds, InputError
from tests.support import RATE, babble, read_csv, write_csv, write_tracks

CLIPS = [np.rint(babble(seed, 0.5) * 10_000).astype(np.int16) for seed in range(6)]


@pytest.fixture(scope="module")
def backgrounds(tiny):
    return Backgrounds(tiny)


def snr_of(mix, speech):
    speech = np.asarray(speech, float)
    return 10 * np.log10(np.sum(speech**2) / np.sum((np.asarray(mix, float) - speech) ** 2))


@given(st.floats(-5, 20), st.sampled_from([0.002, 0.1, 0.999]), st.sampled_from(["int16", "float32", "float64"]))
def test_the_snr_is_met_from_faint_speech_to_full_scale_and_nothing_wraps(backgrounds, snr_db, peak, dtype):
    scale = 32_767 if dtype == "int16" else 1
    speech = (CLIPS[0] / np.abs(CLIPS[0]).max() * peak * scale).astype(dtype)
    mix = backgrounds(speech, snr_db, seed=round(snr_db * 100))
    assert (mix.dtype, mix.shape) == (speech.dtype, speech.shape)
    assert snr_of(mix, speech) == pytest.approx(snr_db, abs=0.1)
    assert np.abs(mix.astype(float)).max() <= scale * 1.0001
    assert np.all(mix[speech > 0.95 * scale] > -0.9 * scale)


def test_a_sum_past_full_scale_is_held_there(backgrounds):
    mix = backgrounds(np.full(4000, 32_000, np.int16), 20)
    assert mix.max() == 32_767 and mix.min() > 0


def test_one_seed_gives_each_clip_its_own_background_and_the_range_is_covered(backgrounds):
    snrs = [[snr_of(backgrounds(clip, seed=seed), clip) for clip in CLIPS] for seed in range(30)]
    assert len(set(np.round(snrs[0], 2))) == len(CLIPS)
    assert -5.1 < np.min(snrs) < -4 and 19 < np.max(snrs) < 20.1
    added = [backgrounds(clip, 10) - clip.astype(float) for clip in CLIPS]
    assert np.abs(np.corrcoef(added)[np.triu_indices(len(CLIPS), 1)]).max() < 0.95
    assert np.array_equal(pickle.loads(pickle.dumps(backgrounds))(CLIPS[0], seed=3), backgrounds(CLIPS[0], seed=3))


@pytest.mark.parametrize("clips", [CLIPS, [clip / 32_768 for clip in CLIPS]], ids=["int16", "float"])
def test_workers_of_datasets_and_of_torch_give_what_one_process_does(backgrounds, clips):
    loader = pytest.importorskip("torch.utils.data").DataLoader
    expected = [backgrounds(clip).tolist() for clip in clips]
    rows = datasets.Dataset.from_dict({"audio": clips})
    assert list(rows.map(lambda row: {"mix": backgrounds(row["audio"])}, num_proc=2)["mix"]) == expected
    assert [mix.tolist() for mix in loader(clips, batch_size=None, collate_fn=backgrounds, num_workers=2)] == expected


def test_a_folder_needs_no_table_and_a_table_no_genre(tmp_path):
    soundfile.write(tmp_path / "hum.wav", 0.1 * np.sin(2 * np.pi * 1000 * np.arange(2 * RATE) / RATE), RATE)
    added = Backgrounds(tmp_path)(CLIPS[0]) - CLIPS[0].astype(float)
    assert np.argmax(np.abs(np.fft.rfft(added, RATE))) == 1000 and not (tmp_path / "tracks.csv").exists()
    table = write_tracks(tmp_path / "own", {"a": 1, "b": 1})
    with_genres = Backgrounds(table)(CLIPS[0])
    write_csv(table, [{"id": row.pop("genre"), **row} for row in read_csv(table)])
    assert np.array_equal(Backgrounds(table.parent)(CLIPS[0]), with_genres)


def test_packaged_tracks_are_a_source_and_official_ones_get_a_warning(shared, tmp_path, caplog):
    mix = Backgrounds("babble", sources=shared / "sources")(CLIPS[0], 0)
    assert snr_of(mix, CLIPS[0]) == pytest.approx(0, abs=0.1) and "spoils" not in caplog.text
    with pytest.raises(InputError, match="rooms: has no backgrounds"):
        Backgrounds("rooms", sources=shared / "sources")
    track = min((shared / "sources/music").glob("jazz*"), key=lambda file: file.stat().st_size)
    (tmp_path / track.name).symlink_to(track)
    Backgrounds(tmp_path)
    assert "has 1 of the official tracks. Training on them spoils the benchmark" in caplog.text


@pytest.mark.parametrize(
    ("samples", "snr_db", "message"),
    [
        (np.ones((2, 100)), 0, r"of shape \(2, 100\)"),
        ([0.1, np.nan], 0, "not numbers"),
        ([40_000, 0], 0, "more than 16 bits"),
        (CLIPS[0], (20, -5), "give a number or"),
        (CLIPS[0], np.nan, "give a number or"),
        ([1, 0, 0, 0], 20, "too loud or too quiet"),
    ],
)
def test_bad_input_is_named(backgrounds, samples, snr_db, message):
    with pytest.raises(InputError, match=message):
        backgrounds(samples, snr_db)


def test_silence_comes_back_as_it_is_and_an_unknown_source_is_named(backgrounds):
    assert backgrounds([0, 0]).tolist() == [0, 0]
    with pytest.raises(InputError, match="sogns: no such file or folder"):
        Backgrounds("sogns")


def test_floats_that_peak_just_over_full_scale_are_held_at_their_own_peak(backgrounds):
    speech = CLIPS[0] / np.abs(CLIPS[0]).max() * 1.02
    mix = backgrounds(speech, -5)
    assert np.abs(mix).max() == pytest.approx(1.02) and snr_of(mix, speech) == pytest.approx(-5, abs=0.1)
