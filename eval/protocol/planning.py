"""What a command asks of a dataset."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import get_args

from msgspec.structs import replace

from bgmbench.eval.protocol.strategies import PLAIN, canonical, strategy_of, why_unfit
from bgmbench.eval.protocol.subsets import subsets
from bgmbench.loaders.dataset import Dataset, chosen_settings
from bgmbench.schemas.dataset import Manifest, SpokenItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.recipe import HIGHEST_SNR_DB, LOWEST_SNR_DB, Suite
from bgmbench.schemas.records import suggest
from bgmbench.schemas.run import RUN_FORMAT, DatasetIdentity, ModelIdentity, Plan, Probe, Run

SUITE_CONTROLS: dict[Suite | None, tuple[Probe, ...]] = {"listen": ("text", "no_audio", "noise_only")}
_OF_MIXES = ("music_only", "transcribe")


def chosen_items(dataset: Dataset, settings: Sequence[str] | None, limit: int | None) -> list[SpokenItem]:
    manifest = dataset.manifest
    if limit is not None and limit < 1:
        raise InputError(f"--items is {limit}; give 1 or more")
    if withheld := [name for name in settings or () if name in manifest.withheld]:
        raise InputError(
            f"{manifest.name}: `{withheld[0]}` is withheld from this release; its card says how to build it"
        )
    chosen = chosen_settings(list(manifest.shared_settings), settings, manifest.name)
    return [item for setting in chosen for item in dataset.items(setting, limit)]


def up_to(max_clips: int | None, items: list[SpokenItem]) -> list[SpokenItem]:
    if not (kept := [item for item in items if max_clips is None or len(item.clip_ends) <= max_clips]):
        raise InputError(f"--max-clips is {max_clips}, and every item has more; raise it")
    return kept


def plans_for(
    manifest: Manifest,
    items: Sequence[SpokenItem],
    snrs_db: Sequence[float] | None,
    repeats: int,
    controls: Sequence[str] = (),
    strategies: Sequence[str] = (),
    tracks_per_item: int | None = None,
) -> tuple[Plan, ...]:
    """One for the settings that are asked under backgrounds, and one for those that are asked only clean."""
    snrs = tuple(dict.fromkeys(map(float, snrs_db or [manifest.recipe.snr_db])))
    if not all(LOWEST_SNR_DB <= snr <= HIGHEST_SNR_DB for snr in snrs):
        raise InputError(f"--snr-db: each must be between {LOWEST_SNR_DB} and {HIGHEST_SNR_DB}")
    if not 1 <= repeats <= 100:
        raise InputError(f"--repeats is {repeats}; give 1 to 100")
    if tracks_per_item is not None and tracks_per_item < 0:
        raise InputError(f"--tracks-per-item is {tracks_per_item}; give 1 or more, or 0 for the clean clips alone")
    probes = _probes([*controls, *SUITE_CONTROLS.get(manifest.recipe.suite, ())], items)
    plan = Plan({}, (), snrs, repeats, probes, placebo=False, strategies=_strategies(strategies, items))
    by_setting: dict[str, list[SpokenItem]] = defaultdict(list)
    for item in items:
        by_setting[item.setting].append(item)
    ids = {setting: tuple(item.item_id for item in own) for setting, own in by_setting.items()}
    mixed = {setting: own for setting, own in ids.items() if manifest.settings[setting].mixed and tracks_per_item != 0}
    with_music = replace(plan, items=mixed, backgrounds=tuple(t.track_id for t in manifest.tracks), placebo=True)
    if tracks_per_item:
        dealt = {setting: subsets(by_setting[setting], manifest, tracks_per_item) for setting in mixed}
        with_music = replace(with_music, tracks_per_item=tracks_per_item, subsets=dealt)
    elif tracks_per_item == 0:
        plan = replace(plan, tracks_per_item=0)
    if not mixed and (idle := "--snr-db" if snrs_db else next((p for p in probes if p in _OF_MIXES), None)):
        raise InputError(f"{idle}: needs mixes, and this run has only clean clips; leave it out")
    only_clean = replace(plan, items={setting: own for setting, own in ids.items() if setting not in mixed})
    return tuple(each for each in (with_music, only_clean) if each.items)


def _probes(controls: Sequence[str], items: Sequence[SpokenItem]) -> tuple[Probe, ...]:
    """The answers are always asked for, because a control means something only beside them."""
    known = list(get_args(Probe))
    if unknown := [name for name in controls if name not in known]:
        raise InputError(f"--probes: there is no `{unknown[0]}`; {suggest(unknown[0], known)}")
    for item in items:
        if "text" in controls and not item.text.strip():
            raise InputError(f"--probes: `{item.item_id}` of {item.setting} has no written question; leave out `text`")
        if "transcribe" in controls and item.suite and not item.spoken_text.strip():
            raise InputError(f"--probes: `{item.item_id}` of {item.setting} has no words; leave out `transcribe`")
    return tuple(probe for probe in known if probe in ("answer", *controls))


def _strategies(names: Sequence[str], items: Sequence[SpokenItem]) -> tuple[str, ...]:
    """`plain` is always asked, because a strategy's gain is measured against it."""
    chosen = tuple(dict.fromkeys([PLAIN, *map(canonical, names)]))
    for name, item in product(chosen, items):
        if fault := why_unfit(strategy_of(name), item):
            raise InputError(
                f"--strategies: `{name}` does not suit `{item.item_id}` of {item.setting}, which {fault}; "
                "leave that setting out with --settings"
            )
    return chosen


def identity_of(dataset: Dataset) -> DatasetIdentity:
    recipe = dataset.manifest.recipe
    return DatasetIdentity(recipe.name, dataset.release, recipe.seed, recipe.snr_db, recipe.snr_basis)


def new_run(dataset: Dataset, model: ModelIdentity, items: Sequence[SpokenItem], plans: tuple[Plan, ...]) -> Run:
    manifest, identity = dataset.manifest, identity_of(dataset)
    return Run(
        RUN_FORMAT,
        model,
        (),
        identity,
        manifest.tracks,
        manifest.added_genres,
        plans,
        tuple(item.for_grading() for item in items),
    )
