"""The official recipe's card, without a build: `python -m bgmbench.builders.dataset.official_card [DATASET]`.

Its figures are from a build of every public setting with `--stems-only`, and are kept beside this file. Naming a
dataset replaces them.
"""

import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

from bgmbench.builders.dataset.card import card_text
from bgmbench.builders.dataset.figures import Figures, figures_of
from bgmbench.builders.dataset.lite import TRACKS_PER_ITEM
from bgmbench.builders.dataset.unbuilt import unbuilt_manifest, unbuilt_setting
from bgmbench.builders.recipes.reading import BUILT_IN, read_recipe
from bgmbench.loaders.dataset import open_dataset
from bgmbench.schemas.dataset import Voice
from bgmbench.schemas.errors import Problems
from bgmbench.schemas.licences import forbids_adaptations

FIGURES = Path(__file__).with_name("official_figures.json")
SPEECH_BAND_SPAN_DB = 19.6
"""What a build measures. It is here because this card is written without the recordings."""


def official_card() -> str:
    """The card's text as a public release with `--stems-only` would have it."""
    file, figures = read_recipe("official", Problems()), msgspec.json.decode(FIGURES.read_bytes(), type=Figures)
    recipe = file.recipe
    assert recipe.voice and recipe.lite
    settings = {}
    for name, options in recipe.settings.items():
        quality = figures.settings[name].quality if name in figures.settings else None
        setting = unbuilt_setting(options.items or 0, BUILT_IN[name].licence, BUILT_IN[name].credit)
        settings[name] = replace(setting, quality=quality)
    withheld = [name for name, setting in settings.items() if forbids_adaptations(setting.licence)]
    # The card only counts the tier's items and tracks.
    hands = {str(number): ("",) * TRACKS_PER_ITEM for number in range(recipe.lite)}
    manifest = replace(
        unbuilt_manifest(file, settings),
        version="X.Y.Z",
        repo="your-org/bgmbench",
        stems_only=True,
        withheld=dict.fromkeys(withheld, ()),
        voices=tuple(Voice(recipe.voice.engine, name, "", "") for name in recipe.voice.models),
        lite={name: hands for name in settings if name not in withheld},
        speech_band_span_db=SPEECH_BAND_SPAN_DB,
    )
    return card_text(manifest, figures)


if __name__ == "__main__":
    for dataset in sys.argv[1:]:
        measured = msgspec.json.encode(figures_of(open_dataset(dataset).manifest))
        FIGURES.write_bytes(msgspec.json.format(measured, indent=1) + b"\n")
    print(official_card(), end="")
