"""Spending a number of model calls well: how many items, tracks for each, and items with controls."""

import logging
import math
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special

from bgmbench.eval.panels.panel import BASIS
from bgmbench.eval.protocol import planning
from bgmbench.eval.protocol.chosen_conditions import chosen_conditions
from bgmbench.eval.protocol.keys import plan_keys
from bgmbench.eval.protocol.subsets import hand_sizes
from bgmbench.eval.reporting.inputs import read_inputs
from bgmbench.eval.stats.grids import Floats
from bgmbench.eval.stats.intervals import FEWEST_CLUSTERS
from bgmbench.eval.stats.precision import Spread, spread_of, spreads_by_luck
from bgmbench.eval.tables.common.evidence import Evidence
from bgmbench.eval.tables.common.rows import ALL, Row, rounded
from bgmbench.eval.tables.summary import FEWEST_FLIPPED_CLUSTERS
from bgmbench.loaders.dataset import open_dataset
from bgmbench.schemas.dataset import Manifest, SpokenItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.music import backgrounds_of, music_of

logger = logging.getLogger(__name__)

ASSUMED_FLIP_PCT = 16  # the most that Du and Duan (2026) report
FEWEST_TRACKS = 2  # the flip rate cannot be taken apart with one
CONTROLS = 3
"""The requests that an item's controls take: the repeat, the placebo and white noise."""
Spreads = Mapping[str, tuple[Spread, Spread]]
"""By setting: of the change, and of the flips."""


@dataclass(frozen=True)
class Budget:
    """The arguments of `run` that spend the calls best, and the precision to expect."""

    items: int
    tracks_per_item: int
    controls_on: int
    calls: int
    command: str
    half_widths: list[Row]
    """Half of the 95% intervals' widths, as `change_pp` and `flip_pp`: of the mean, and then of each `setting`."""


def plan(
    dataset: str | Path,
    *,
    calls: int | None = None,
    half_width: float | None = None,
    pilot: str | Path | None = None,
    settings: Sequence[str] | None = None,
) -> Budget:
    """The most precise run within `calls`, or the cheapest one whose intervals are within `half_width` points.

    Precision is that of the change and of the flip rate, in the mean over the settings. `pilot` is a run, or a table
    of scores, of the model. Without one, the model is taken to flip 16% of its answers, by luck.

    >>> budget = plan("dataset", calls=36, settings=["quiz"])
    >>> budget.items, budget.tracks_per_item, budget.controls_on, budget.calls
    (10, 2, 2, 36)
    """
    if (calls is None) == (half_width is None):
        raise InputError("give either --calls or --half-width")
    if half_width is not None and not 0 < half_width < math.inf:
        raise InputError(f"--half-width is {half_width:g}; give a number of points above 0")
    opened = open_dataset(dataset)
    manifest, items = opened.manifest, planning.chosen_items(opened, settings, None)
    by_setting = {name: [i for i in items if i.setting == name] for name in dict.fromkeys(i.setting for i in items)}
    mixed = {name: own for name, own in by_setting.items() if manifest.settings[name].mixed}
    if not mixed or not (all_tracks := len(music_of(manifest))):
        raise InputError(f"{dataset}: has no music behind these settings, so there is nothing to plan")
    assumed: Spreads = dict.fromkeys(mixed, spreads_by_luck(ASSUMED_FLIP_PCT))
    spreads, flags = (assumed, []) if pilot is None else _from_pilot(Path(pilot), list(mixed), manifest)

    most = max(map(len, by_setting.values()))
    counts = np.arange(min(FEWEST_CLUSTERS, most), most + 1)[:, np.newaxis]
    tracks = np.arange(min(FEWEST_TRACKS, all_tracks), all_tracks + 1)
    controls = np.ceil(counts * np.clip(tracks / 20, 1 / 5, 1))  # a fifth of the items, or more as the tracks grow
    widths = _half_widths(mixed, spreads, counts, tracks, all_tracks)
    worst, costs = np.maximum(*widths[ALL]), _costs(manifest, by_setting, counts, tracks, controls)
    if calls is not None and calls < costs.min():
        raise InputError(f"--calls is {calls:,}, and the smallest run that is worth making takes {costs.min():,.0f}")
    if half_width is not None and half_width < worst.min():
        raise InputError(
            f"--half-width is {half_width:g}, and all items under all tracks give {worst.min():.2f}; "
            "ask for that or more, or build more items"
        )
    merits = np.where(costs <= calls, worst, np.inf) if calls else np.where(worst <= (half_width or 0), costs, np.inf)
    best = np.unravel_index(merits.argmin(), merits.shape)
    count, each, controlled = int(counts[best[0], 0]), int(tracks[best[1]]), int(controls[best])
    if calls is not None:  # what is left over goes to the controls
        controlled = min(count, controlled + int(calls - costs[best]) // (CONTROLS * len(by_setting)))

    asked = [item for own in by_setting.values() for item in own[:count]]
    for name in (name for name, own in mixed.items() if len({i.cluster for i in own[:count]}) < FEWEST_CLUSTERS):
        logger.warning(
            "%s will have under %d clusters, so neither it nor the mean gets an interval.", name, FEWEST_CLUSTERS
        )
    plans = planning.plans_for(
        manifest, asked, chosen_conditions(manifest, ()), tracks_per_item=each, controls_on=controlled
    )
    flags += ["--settings", ",".join(by_setting)] * bool(settings)
    flags += f"--items {count} --tracks-per-item {each} --controls-on {controlled}".split()
    return Budget(
        count,
        each,
        controlled,
        sum(1 for own in plans for _ in plan_keys(own)),
        shlex.join(["bgmbench", "run", str(dataset), "--model", "MODEL", "--out", "RUN", *flags]),
        [rounded({"setting": name, "change_pp": a[best], "flip_pp": b[best]}) for name, (a, b) in widths.items()],
    )


def _from_pilot(pilot: Path, settings: Sequence[str], manifest: Manifest) -> tuple[Spreads, list[str]]:
    """Also the options of `run` that give the pilot's SNR. A setting that it barely shows gets the others' mean."""
    views = Evidence(read_inputs([pilot]).panels, {}, {}).views
    at_recipe = (view for view in views if view[0].snr_db == manifest.recipe.snr_db)
    panels = next(at_recipe, views[0] if views else [])
    if len({panel.model for panel in panels}) > 1:
        raise InputError(f"{pilot}: has several models; give a pilot of the one that you will run")
    shown = {
        panel.setting: tuple(
            spread_of(own, values, len(music_of(manifest))) for values in (own.after - own.before, own.flips)
        )
        for panel in panels
        if (own := panel.music).count > own.items and len(own.flipped_clusters) >= FEWEST_FLIPPED_CLUSTERS
    }
    if not shown:
        raise InputError(
            f"{pilot}: a pilot needs a setting with two tracks an item, and flips in {FEWEST_FLIPPED_CLUSTERS} "
            "questions or more; run more of it, or leave out --pilot"
        )
    if others := [name for name in settings if name not in shown]:
        logger.warning(
            "The pilot shows too little of %s, so the mean of its other settings stands in.", ", ".join(others)
        )
    usual = [Spread(*mean) for mean in np.mean(list(shown.values()), axis=0).tolist()]
    spreads = {name: (own[0], own[1]) for name in settings for own in [shown.get(name, usual)]}
    snr_db, basis, recipe = panels[0].snr_db, panels[0].audio.get(BASIS), manifest.recipe
    flags = [] if snr_db in (None, recipe.snr_db) else [f"--snr-db={snr_db:g}"]
    return spreads, flags + ([] if basis in (None, recipe.snr_basis) else [f"--snr-basis={basis}"])


def _half_widths(
    settings: Mapping[str, Sequence[SpokenItem]],
    spreads: Spreads,
    counts: np.ndarray,
    tracks: np.ndarray,
    all_tracks: int,
) -> dict[str, Floats]:
    """Of the mean and of each setting: for the change and the flips, for each count of items and of tracks."""
    variances, freedoms = {}, {}
    for name, items in settings.items():
        seen, earlier = Counter[str](), []
        for item in items:
            earlier.append(seen[item.cluster])
            seen[item.cluster] += 1
        taken = np.minimum(counts, len(items))
        same_cluster = np.cumsum(2 * np.array(earlier) + 1)[taken - 1] / taken**2
        variances[name] = np.array([each.variance(taken, same_cluster, tracks, all_tracks) for each in spreads[name]])
        freedoms[name] = np.maximum(np.cumsum(np.equal(earlier, 0))[taken - 1] - 1, 1)
    mean = {
        ALL: (np.sum(list(variances.values()), axis=0) / len(settings) ** 2, np.min(list(freedoms.values()), axis=0))
    }
    parts = mean | {name: (variances[name], freedoms[name]) for name in settings}
    return {name: special.stdtrit(freedom, 0.975) * np.sqrt(variance) for name, (variance, freedom) in parts.items()}


def _costs(
    manifest: Manifest,
    settings: Mapping[str, Sequence[SpokenItem]],
    counts: np.ndarray,
    tracks: np.ndarray,
    controls: Floats,
) -> Floats:
    """The calls for each count of items and of tracks. A setting without music has no control but the repeat."""
    dealt = np.array([sum(hand_sizes(backgrounds_of(manifest), manifest, int(each)).values()) for each in tracks])
    costs = np.zeros(controls.shape)
    for name, items in settings.items():
        each_item, each_control = (1 + dealt, CONTROLS) if manifest.settings[name].mixed else (1, 1)
        costs += each_item * np.minimum(counts, len(items)) + each_control * np.minimum(controls, len(items))
    return costs
