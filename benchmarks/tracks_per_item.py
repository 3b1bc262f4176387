"""What `run --tracks-per-item 5` saves in model calls, and what it costs in the width of the intervals.

    python benchmarks/tracks_per_item.py [--run DIR]

Without --run, the scores are simulated: 500 items under 55 tracks. An answer is right if the item's ease, the track's
effect and the clip's own noise add up to more than zero. With --run, they are those of a run under all tracks. Either
way, the responses that a subset would not have asked for are dropped.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from figures import Figure, show
from msgspec.structs import replace

from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.panels.sources import table_panels
from bgmbench.eval.protocol.keys import plan_keys
from bgmbench.eval.protocol.subsets import dealt
from bgmbench.eval.reporting.inputs import read_inputs
from bgmbench.loaders.scores import Condition, ScoredSetting
from bgmbench.schemas.dataset import CLEAN, WHITE_NOISE
from bgmbench.schemas.run import Plan

EACH, ITEMS, DEALS = 5, 500, 10
MOST_CALLS, MOST_WIDTH = 1 / 6, 1.15
GENRES = {f"{genre}_{number}": genre for genre in "abcdefghijk" for number in range(5)}
NOISES = (0.2, 0.3, 0.42)  # about 8%, 12% and 16% of the pairs flip


def simulated(noise: float, clean_noise: float, seed: int) -> Panel:
    chance = np.random.default_rng(seed)
    ease, effects = chance.normal(0.5, 1, (ITEMS, 1)), chance.normal(-0.02, 0.03, len(GENRES))
    clean, music = chance.normal(ease, clean_noise), chance.normal(ease + effects, noise)
    scores = 1.0 * (np.hstack([clean, music]) > 0)
    conditions = (Condition(CLEAN, None, 0), *(Condition(track, 10.0, 0) for track in GENRES))
    items, cells = {f"{n:03}": f"{n:03}" for n in range(ITEMS)}, np.indices(scores.shape).reshape(2, -1)
    return table_panels(ScoredSetting("simulated", "quiz", items, conditions, GENRES, *cells, scores.ravel()))[0]


def hands(panel: Panel, seed: int) -> dict[str, list[str]]:
    genres = {track: panel.genres[track] for track in panel.music.tracks}
    return dealt([item.item_id for item in panel.items], genres, EACH, seed)


def share_of_calls(panel: Panel) -> float:
    """With the default controls: the clean clip twice, the placebo and white noise."""
    own = {item: tuple(tracks) for item, tracks in hands(panel, 0).items()}
    whole = Plan({panel.setting: tuple(own)}, (WHITE_NOISE, *panel.music.tracks), (10.0,), repeats=2)
    return len(list(plan_keys(replace(whole, subsets={panel.setting: own})))) / len(list(plan_keys(whole)))


def widths(panel: Panel) -> list[float]:
    """Of the intervals of the change and of the flip rate."""
    intervals = (each.over_items.interval() for each in (panel.music.change, panel.music.mean(panel.music.flips)))
    return [high - low for low, high in intervals]


def subset(panel: Panel, seed: int) -> Panel:
    own = hands(panel, seed)
    return panel.without(np.array([[t not in own[item.item_id] for t in panel.music.tracks] for item in panel.items]))


def ratios(name: str, panels: Sequence[Panel], most: float | None) -> Iterator[Figure]:
    """Each panel gets another deal."""
    whole = np.mean([widths(panel) for panel in panels], axis=0)
    some = np.mean([widths(subset(panel, seed)) for seed, panel in enumerate(panels)], axis=0)
    flips = np.mean([panel.music.percent(panel.music.flips) for panel in panels])
    for figure, ratio in zip(("change", "flip rate"), some / whole, strict=True):
        yield Figure(f"Interval of the {figure}, {name}, {flips:.0f}% flips", ratio, "times as wide", at_most=most)


def of_simulation() -> Iterator[Figure]:
    share = share_of_calls(simulated(NOISES[0], NOISES[0], 0))
    yield Figure(f"Calls with {EACH} of {len(GENRES)} tracks, controls included", share, "of all", at_most=MOST_CALLS)
    for noise in NOISES:
        yield from ratios("simulated", [simulated(noise, noise, seed) for seed in range(DEALS)], MOST_WIDTH)
    # The least favourable model: the clean answer has no luck in it, so all of the spread is among the tracks.
    yield from ratios("simulated with no noise when clean", [simulated(0.45, 0, seed) for seed in range(DEALS)], None)


def of_run(folder: Path) -> Iterator[Figure]:
    answers = (p for p in read_inputs([folder]).panels if (p.probe, p.strategy, p.mixed) == ("answer", "plain", True))
    if not (whole := [panel for panel in answers if panel.music.other.asked.all() and panel.music.tracks[EACH:]]):
        raise SystemExit(
            f"{folder}: has no setting whose items were all asked under the same {EACH + 1} tracks or more"
        )
    for panel in whole:
        name = f"{panel.model} on {panel.music.items} items of {panel.setting} at {panel.snr_db:+g} dB"
        yield Figure(f"Calls with {EACH} of {len(panel.music.tracks)} tracks, {name}", share_of_calls(panel), "of all")
        yield from ratios(name, [panel] * DEALS, None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--run", type=Path, metavar="DIR", help="A run folder in which items have all the tracks.")
    run = parser.parse_args().run
    show(*(of_run(run) if run else of_simulation()))
