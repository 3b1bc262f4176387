"""Making a run of responses that someone made with their own harness."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from bgmbench.eval.commands.wording import key_in_words
from bgmbench.eval.models.weights import stated_identity
from bgmbench.eval.protocol import planning
from bgmbench.eval.protocol.keys import plan_keys
from bgmbench.eval.protocol.requests import requests
from bgmbench.eval.runs import merging
from bgmbench.eval.runs.folder import RunFolder
from bgmbench.loaders.dataset import Dataset, open_dataset
from bgmbench.loaders.responses import Given, read_responses, unknown_parts
from bgmbench.schemas.dataset import CLEAN, PLACEBO, SpokenItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.run import Key, Plan, Response

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Imported:
    folder: Path
    added: int
    unknown: list[str]
    """A line for each row that is not in the dataset, and was left out."""
    repeated: int
    """Rows that say again what another row, or the run, has already."""
    conflicting: list[str]
    """A line for each row that gives a request a second, different response. Neither was added."""
    missing: list[str]
    """A line for each request without a response, among the items and conditions that the run has."""


def import_responses(
    dataset: str | Path,
    responses: str | Path,
    model: str,
    out: str | Path,
    *,
    weights: str | None = None,
    max_tokens: int | None = None,
    thinking: bool | None = None,
) -> Imported:
    """Makes a run of a table (CSV, JSON Lines, Parquet or xlsx), or adds the table to one.

    Its columns are `item_id`, `setting`, `condition` and `response`, and optionally `snr_db`, `repeat` and
    `finish_reason`. `model` and the last three arguments are the user's word on what answered.

    >>> rows = ["item_id,setting,condition,response", "q3,quiz,clean,It is 3.", "q3,quiz,jazz_tune_1,It is 8."]
    >>> _ = Path("responses.csv").write_text("\\n".join(rows) + "\\n")
    >>> import_responses("dataset", "responses.csv", "my-model", "my-run").added
    2
    """
    opened, folder = open_dataset(dataset), RunFolder(Path(out))
    identity = stated_identity(model, "import", weights, max_tokens, thinking)
    folder.require_own()
    rows = read_responses(Path(responses), opened.manifest.recipe.snr_db, model)
    items, known, unknown = _matched(rows, opened)
    if all(row.text is None for row in known):
        raise InputError(f"{responses}: has no response to an item of {dataset}; check the table", *unknown[:5])
    with folder.claimed():
        stored = {response.key: response for response in folder.answers()}
        fresh, repeated, conflicting = _sifted(known, stored)
        settings = {row.key.setting for row in known}
        plans = tuple(_plans([*(row.key for row in known), *(k for k in stored if k.setting in settings)], opened))
        planned = {(setting, item_id) for plan in plans for setting, ids in plan.items.items() for item_id in ids}
        chosen = [item for name, item in items.items() if name in planned]
        description = replace(planning.new_run(opened, identity, chosen, plans), engines=("imported",))
        if stored:
            hashes = {key: response.input_sha256 for key, response in stored.items()}
            description = merging.continued(folder.description(), description, out)
            merging.refuse_any(merging.changed_inputs(opened, chosen, hashes, description.dataset.snr_basis), out)
        folder.describe(description, dataset)
        folder.append(_response(fresh[key], sha256, clipped) for key, sha256, clipped in _inputs(opened, items, fresh))
    if unstated := sum(row.finish_reason is None for row in fresh.values()):
        logger.warning("%d responses have no `finish_reason`, so none of them counts as truncated.", unstated)
    _note_coverage(plans, opened)
    due = dict.fromkeys(key for plan in description.plans for key in plan_keys(plan))
    missing = [key_in_words(key) for key in due if key not in stored and key not in fresh]
    return Imported(folder.path, len(fresh), unknown, repeated, conflicting, missing)


def _matched(
    rows: Sequence[Given], dataset: Dataset
) -> tuple[dict[tuple[str, str], SpokenItem], list[Given], list[str]]:
    """The items of the table's settings, the rows that the dataset knows, and a line for each that it does not."""
    manifest, named = dataset.manifest, {row.key.setting for row in rows}
    by_setting = {s: {i.item_id: i for i in dataset.items(s)} if s in named else {} for s in manifest.shared_settings}
    conditions = [CLEAN, PLACEBO, *(track.track_id for track in manifest.tracks)]
    known, unknown = [], []
    for row in rows:
        if fault := next(unknown_parts(row.key, by_setting, conditions), None):
            unknown.append(f"{row.place}: {fault}")
        elif row.key.condition != CLEAN and not manifest.settings[row.key.setting].mixed:
            unknown.append(f"{row.place}: {row.key.setting} has no backgrounds; give only `clean`")
        else:
            known.append(row)
    return {(item.setting, item.item_id): item for own in by_setting.values() for item in own.values()}, known, unknown


def _sifted(rows: Iterable[Given], stored: Mapping[Key, Response]) -> tuple[dict[Key, Given], int, list[str]]:
    """The rows to add, how many only repeat, and the conflicts. To choose between two responses would be a guess."""
    first: dict[Key, Given] = {}
    repeated, conflicting, disputed = 0, [], set()
    for row in (row for row in rows if row.text is not None):
        earlier = stored.get(row.key) or first.setdefault(row.key, row)
        if earlier.text == row.text and earlier.finish_reason in (row.finish_reason, row.finish_reason or "stop"):
            repeated += earlier is not row
            continue
        other = earlier.place if isinstance(earlier, Given) else "the run"
        conflicting.append(
            f"{row.place}: {key_in_words(row.key)} has another response in {other}; keep one, or set `repeat`"
        )
        disputed.add(row.key)
    return {key: row for key, row in first.items() if key not in disputed}, repeated, conflicting


def _plans(keys: Iterable[Key], dataset: Dataset) -> Iterator[Plan]:
    """For each setting and SNR, every item that has a row under every condition that has one.

    A sweep may cover fewer items than the main SNR does.
    """
    by_setting: dict[str, list[Key]] = defaultdict(list)
    for key in keys:
        by_setting[key.setting].append(key)
    for setting in (setting for setting in dataset.manifest.settings if setting in by_setting):
        own = by_setting[setting]
        repeats, placebo = 1 + max(key.repeat for key in own), any(key.condition == PLACEBO for key in own)
        mixes = {(key.snr_db, key.condition) for key in own if key.snr_db is not None and key.condition != PLACEBO}
        main_snr_db = dataset.manifest.recipe.snr_db
        snrs_db = sorted({snr_db for snr_db, _ in mixes}, reverse=True) or [main_snr_db]
        for snr_db in snrs_db:
            is_sweep = snr_db != main_snr_db and main_snr_db in snrs_db
            swept = (key for key in own if not is_sweep or (key.snr_db == snr_db and key.condition != PLACEBO))
            ids = {setting: tuple(sorted({key.item_id for key in swept}))}
            tracks = tuple(track.track_id for track in dataset.manifest.tracks if (snr_db, track.track_id) in mixes)
            yield Plan(ids, tracks, (float(snr_db),), repeats, placebo=placebo)


def _inputs(
    dataset: Dataset, items: Mapping[tuple[str, str], SpokenItem], keys: Collection[Key]
) -> Iterator[tuple[Key, str, int]]:
    """Each key's hash and clipped samples. Only audio that the dataset has no record of is mixed to find them."""
    rest = dict.fromkeys(keys)
    for mix in merging.recorded_mixes(dataset, {key.setting for key in keys}):
        if (key := Key(mix.setting, mix.item_id, mix.condition, mix.snr_db)) in rest:
            del rest[key]
            yield key, items[key.setting, key.item_id].input_sha256(mix.audio_sha256), mix.clipped_samples
    yield from ((request.key, request.input_sha256, request.clipped_samples) for request in requests(dataset, rest))


def _response(row: Given, input_sha256: str, clipped_samples: int) -> Response:
    asked: dict[str, Any] = row.key._asdict() | {"input_sha256": input_sha256, "clipped_samples": clipped_samples}
    return Response(**asked, text=row.text, finish_reason=row.finish_reason or "stop")


def _note_coverage(plans: Iterable[Plan], dataset: Dataset) -> None:
    """An item or a track without any row may have been left out on purpose, so it is not missing."""
    for plan in plans:
        [(setting, ids)] = plan.items.items()
        built = dataset.manifest.settings[setting]
        whole = (built.items, len(dataset.manifest.tracks) if built.mixed else 0)
        if (len(ids), len(plan.backgrounds)) != whole:
            share = f"{len(ids)} of {whole[0]} items and {len(plan.backgrounds)} of {whole[1]} backgrounds"
            logger.warning("%s at %+g dB has rows for %s.", setting, plan.snrs_db[0], share)
