"""The figures under "Limits" on a dataset's card."""

import json

import numpy as np
import soundfile

from bgmbench.builders import build
from bgmbench.builders.backgrounds.tracks import recorded, speech_band_span
from bgmbench.builders.dataset.official_card import FIGURES, SPEECH_BAND_SPAN_DB, official_card
from bgmbench.builders.jobs.workers import Workers
from bgmbench.builders.recipes.reading import read_recipe
from bgmbench.loaders.cache import Cache
from bgmbench.loaders.dataset import open_dataset
from bgmbench.loaders.music import OFFICIAL, read_recordings
from bgmbench.schemas.errors import Problems
from bgmbench.schemas.progress import silent
from tests.support import RATE, read_csv, write_csv, write_recipe


def test_the_artists_and_the_span_are_those_of_the_dataset(tmp_path):
    recipe, time = write_recipe(tmp_path, {"quiz": 1}), np.arange(3 * RATE) / RATE
    for file, hum in (("jazz1", 0), ("jazz2", 1), ("rock1", 3)):  # a hum of 3 leaves a tenth of the power in the band
        tones = np.sin(2 * np.pi * 1000 * time) + hum * np.sin(2 * np.pi * 100 * time)
        soundfile.write(tmp_path / f"{file}.wav", tones / 5, RATE)
    write_csv(tmp_path / "tracks.csv", [row | {"artist": row["genre"]} for row in read_csv(tmp_path / "tracks.csv")])
    card = (build(recipe, tmp_path / "dataset", workers=1) / "README.md").read_text()
    assert "by 2 artists, in unequal shares. They are worth about 1.8 " in card
    assert "span 10.0 dB" in card and "trained on" not in card


def test_the_official_card_has_each_figure_once():
    card = official_card()
    figures = ("by 48 artists", "about 42.6 equally", f"span {SPEECH_BAND_SPAN_DB} dB", "MUSAN")
    assert [card.count(text) for text in figures] == [1, 1, 1, 1]


def test_the_official_figures_are_from_every_item_of_the_public_settings():
    measured = json.loads(FIGURES.read_text())["settings"]
    settings = read_recipe("official", Problems()).recipe.settings
    public = {name: options.items for name, options in settings.items() if not name.startswith("gsm_symbolic")}
    assert {name: figures["quality"]["checked"] for name, figures in measured.items()} == public


def test_the_official_span_is_that_of_the_recordings(shared, tmp_path):
    """To decode all 55 takes too long, so these are the two at the ends."""
    problems = Problems()
    ends = [r for r in read_recordings(OFFICIAL, problems) if r.track_id in ("ambient_08", "chinese_traditional_09")]
    tracks = recorded(ends, shared / "sources", Cache(tmp_path), Workers.start(1, silent), problems)
    assert speech_band_span(tracks) == SPEECH_BAND_SPAN_DB


def test_the_card_gives_each_settings_length_and_size(tiny):
    card, dataset = (tiny / "README.md").read_text(), open_dataset(tiny)
    setting = next(iter(dataset.manifest.settings))
    lengths = [item.clip_ends[-1] / RATE for item in dataset.items(setting)]
    size = sum(file.stat().st_size for config in ("clean", "mixes") for file in tiny.glob(f"data/{config}/{setting}/*"))
    assert f"| `{setting}` | {len(lengths)} | 0 | {sum(lengths):.2g} s | {size / 1e6:.1f} MB |" in card
