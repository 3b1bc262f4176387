"""What a plan asks, and the audio for it, mixed from the stems as the run goes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bgmbench.audio.mixing import Loop, Mixed, Speech
from bgmbench.audio.samples import sha256
from bgmbench.eval.models.interface import TRANSCRIBE, Engine, Prompt, Query, Sampling
from bgmbench.eval.protocol.prompts import prompt_for
from bgmbench.eval.protocol.strategies import PLAIN, TEMPERATURE, shuffled, strategy_of
from bgmbench.loaders.dataset import Dataset
from bgmbench.schemas.dataset import CLEAN, PLACEBO, WHITE_NOISE, Mix, SpokenItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.recipe import SnrBasis
from bgmbench.schemas.records import digest, draw
from bgmbench.schemas.run import PLACEBO_SNR_DB, WITHOUT_BACKGROUND, Key, Plan, Probe, Response


@dataclass(frozen=True)
class Request:
    key: Key
    prompt: Prompt
    input_sha256: str
    clipped_samples: int
    sampling: Sampling | None = None
    order: tuple[int, ...] | None = None


def item_keys(plan: Plan, setting: str, item_id: str) -> list[Key]:
    """The clean twin comes first, so that whatever follows it is paired at once.

    Its repeats are spread among the mixes, so that they meet the same batches and replicas as those do.
    """
    clean = [Key(setting, item_id, CLEAN, repeat=repeat) for repeat in range(plan.repeats)]
    backgrounds = plan.backgrounds if plan.subsets is None else (WHITE_NOISE, *plan.subsets[setting][item_id])
    mixes = [Key(setting, item_id, background, snr) for snr in plan.snrs_db for background in backgrounds]
    answers = [*([Key(setting, item_id, PLACEBO, PLACEBO_SNR_DB)] if plan.placebo else []), *mixes]
    others = len(answers)
    for key in reversed(clean):
        answers.insert(key.repeat * others // max(1, plan.repeats - 1), key)
    by_probe: dict[Probe, list[Key]] = {
        "music_only": mixes,
        "transcribe": [clean[0], *mixes],
        **dict.fromkeys(WITHOUT_BACKGROUND, clean[:1]),
    }
    ways = [(name, strategy_of(name).votes) for name in plan.strategies if "answer" in plan.probes]
    return [
        *(Key(*key[:5], "answer", name, vote) for name, votes in ways for key in answers for vote in range(votes)),
        *(Key(*key[:5], probe) for probe in plan.probes if probe != "answer" for key in by_probe[probe]),
    ]


def plan_keys(plan: Plan) -> Iterator[Key]:
    return (key for setting, ids in plan.items.items() for item_id in ids for key in item_keys(plan, setting, item_id))


def requests(dataset: Dataset, keys: Iterable[Key]) -> Iterator[Request]:
    """One item after another, in the dataset's order."""
    due: dict[tuple[str, str], list[Key]] = defaultdict(list)
    for key in keys:
        due[key.setting, key.item_id].append(key)
    loops = {track_id: Loop(samples) for track_id, samples in dataset.loops().items()} if due else {}
    recipe = dataset.manifest.recipe
    for shard in dataset.manifest.shards_of(CLEAN):
        if not any(setting == shard.split for setting, _ in due):  # before its file is read, which may be a download
            continue
        if any((item.setting, item.item_id) in due for item in dataset.items_in(shard)):
            mixes = dataset.mixes(shard.split, shard.part)
            for item, samples in dataset.speech(shard):
                speech = Speech(samples)
                for key in due.pop((item.setting, item.item_id), ()):
                    if key.probe == "noise_only":
                        audio, known = (
                            _noise_for(speech, loops[WHITE_NOISE], draw(recipe.seed, item.problem, key.probe)),
                            None,
                        )
                    else:
                        audio, known = _audio(key, speech, mixes, loops, recipe.snr_basis)
                    yield _request(key, item, audio, known or sha256(audio.samples), recipe.seed)


def responses_to(pending: Iterable[Request], engine: Engine) -> Iterator[Response]:
    """In the order in which they arrive."""
    asked: dict[int, dict[str, Any]] = {}

    def prompts() -> Iterator[Query]:
        for position, request in enumerate(pending):
            asked[position] = request.key._asdict() | {
                "input_sha256": request.input_sha256,
                "clipped_samples": request.clipped_samples,
                "order": request.order,
            }
            yield Query(request.prompt, request.sampling)

    for position, reply in engine.replies(prompts()):
        stored = {name: value for name, value in vars(reply).items() if name != "scores"}
        yield Response(**asked.pop(position), **stored)


def input_sha256(probe: Probe, item: SpokenItem, audio_sha256: str) -> str:
    if probe == "text":
        return digest(item.instruction, item.text)
    if probe == "no_audio":
        return digest(item.instruction, item.answer_type, item.candidates)
    if probe == "transcribe":
        return digest(TRANSCRIBE, audio_sha256, item.clip_ends)
    return item.input_sha256(audio_sha256)


def _audio(
    key: Key, speech: Speech, mixes: Mapping[tuple[str, str], Mix], loops: Mapping[str, Loop], basis: SnrBasis
) -> tuple[Mixed, str | None]:
    """With its hash, where that has been checked."""
    if key.snr_db is None:
        return Mixed(speech.samples, 0), None
    track_id = WHITE_NOISE if key.condition == PLACEBO else key.condition
    mix, loop = mixes.get((key.item_id, track_id)), loops[track_id]
    # Also at another SNR: the recorded mix is what proves these stems and this mixer.
    if not mix or sha256((recorded := speech.mixed_with(loop, mix.offset, mix.gain)).samples) != mix.audio_sha256:
        raise InputError(
            f"{key.setting}/{key.item_id} under {track_id}: the stems do not give the recorded hash; "
            "`bgmbench verify` names the damaged file"
        )
    gain = mix.gain if key.snr_db == mix.snr_db else speech.gain_for(loop, mix.offset, key.snr_db, basis)
    if key.probe == "music_only":  # exactly what the mix adds to the speech
        return Speech(np.zeros_like(speech.samples)).mixed_with(loop, mix.offset, gain), None
    return (recorded, mix.audio_sha256) if gain == mix.gain else (speech.mixed_with(loop, mix.offset, gain), None)


def _noise_for(speech: Speech, noise: Loop, chance: int) -> Mixed:
    """As long and as loud as the item's audio."""
    offset = chance % len(noise.samples)
    return Speech(np.zeros_like(speech.samples)).mixed_with(noise, offset, speech.gain_for(noise, offset, 0))


def _request(key: Key, item: SpokenItem, mixed: Mixed, audio_sha256: str, seed: int) -> Request:
    strategy, order, sampling = strategy_of(key.strategy), None, None
    if strategy.votes > 1:
        chance = draw(seed, item.setting, item.item_id, key.vote)  # a mix and its clean twin get the same
        order = shuffled(item.candidates or 0, chance) if strategy.shuffles else None
        sampling = Sampling(TEMPERATURE, chance % 2**31) if strategy.samples else None
    prompt = prompt_for(item, np.split(mixed.samples, item.clip_ends[:-1]), key.probe, strategy, order)
    checksum = input_sha256(key.probe, item, audio_sha256)
    if key.strategy != PLAIN:
        checksum = digest(checksum, [part for part in prompt if isinstance(part, str)], order, sampling)
    return Request(key, prompt, checksum, mixed.clipped_samples, sampling, order)
