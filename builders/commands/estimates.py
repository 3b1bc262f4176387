"""How much disk and time a build will take. The rates are rough, and on the safe side for disk."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bgmbench.audio.samples import SAMPLE_RATE, Seconds
from bgmbench.builders.commands.inputs import BuildInputs
from bgmbench.builders.dataset.disk_space import audio_bytes, nearest_existing, require_space
from bgmbench.builders.dataset.lite import REQUESTS_PER_ITEM
from bgmbench.builders.items.generating import SuiteSetting
from bgmbench.builders.items.speaking import SpokenSetting
from bgmbench.builders.speech.spoken import sentences, spoken_form
from bgmbench.builders.speech.takes import SpeechMaker, VoicedItem
from bgmbench.schemas.licences import why_not_public
from bgmbench.text.markup import byte_size, time_span

logger = logging.getLogger(__name__)

CHARACTERS_PER_SECOND = 13.5  # with the pauses
# CPU seconds for one second of audio. The first two add up to the rate of the official build in docs/measurements.md.
SPEAKING, CHECKING, MIXING, ENCODING = 0.11, 0.08, 0.0001, 0.0003
# CPU seconds that each worker spends before its first item. They are a good part of a small build.
LOADING_A_VOICE, LOADING_WHISPER = 2, 7


@dataclass(frozen=True)
class BuildCost:
    """What a build will take."""

    speech: dict[str, Seconds]
    """By setting."""
    sizes: dict[str, int]
    """By setting, the bytes of its shards."""
    size: int
    """Of the whole dataset."""
    lite_size: int
    cache_size: int
    speaking: Seconds
    """CPU time for the speech that is not in the cache, and for its check."""
    mixing: Seconds
    """CPU time to make and encode the mixes. To verify them takes about as long."""

    def left_to_write(self, out: Path) -> int:
        """The bytes that the folder still lacks."""
        return max(0, self.size - sum(file.stat().st_size for file in out.glob("data/*/*/*.parquet")))


def announce(inputs: BuildInputs, track_samples: Sequence[int], stems_only: bool, out: Path, workers: int) -> None:
    """Says what the build will take, and stops it if a disk is too small."""
    cost, cache = estimate(inputs, track_samples, stems_only), inputs.maker.cache.folder
    items = sum(questions.count for questions in inputs.questions)
    seconds = _loading_seconds(inputs) + (cost.speaking + cost.mixing) / workers
    processes = "one worker" if workers == 1 else f"{workers} workers"
    logger.info(
        f"{items:,} items under {len(track_samples) + 1} conditions, with "
        f"{time_span(sum(cost.speech.values()))} of speech: about {byte_size(cost.size)} on disk, and roughly "
        f"{time_span(seconds)} on {processes}, if none of it is built and the machine is idle."
    )
    same_disk = nearest_existing(out).stat().st_dev == nearest_existing(cache).stat().st_dev
    require_space(cache, cost.cache_size)
    require_space(out, cost.left_to_write(out) + same_disk * cost.cache_size)


def estimate(inputs: BuildInputs, track_samples: Sequence[int], stems_only: bool) -> BuildCost:
    """From the length of the questions' text. `track_samples` has the length of each track."""
    planned, maker = inputs.planned, inputs.maker
    voiced_items = [
        voiced for prepared in planned if isinstance(prepared, SpokenSetting) for voiced in prepared.voiced_items
    ]
    speech = {
        prepared.questions.setting: sum(_seconds(voiced, maker) for voiced in prepared.voiced_items)
        if isinstance(prepared, SpokenSetting)
        else prepared.seconds
        for prepared in planned
    }
    unspoken = {(voiced.voice, sentence) for voiced in voiced_items for sentence in maker.unspoken(voiced)}
    new_speech = sum(len(sentence) for _, sentence in unspoken) / CHARACTERS_PER_SECOND
    made = sum(prepared.seconds for prepared in planned if isinstance(prepared, SuiteSetting))
    new_speech += made
    mixed = {
        questions.setting: len(track_samples) * speech[questions.setting] * questions.mixed
        for questions in inputs.questions
    }
    stored = {name: seconds + (0 if stems_only else mixed[name]) for name, seconds in speech.items()}
    heard = _heard_seconds(voiced_items, maker) + made if maker.whisper else 0
    lite_size = audio_bytes(_lite_seconds(inputs, speech) * SAMPLE_RATE)
    return BuildCost(
        speech=speech,
        sizes={name: audio_bytes(seconds * SAMPLE_RATE) for name, seconds in stored.items()},
        size=audio_bytes(sum(stored.values()) * SAMPLE_RATE + sum(track_samples)) + lite_size,
        lite_size=lite_size,
        cache_size=audio_bytes(new_speech * SAMPLE_RATE),
        speaking=new_speech * SPEAKING + heard * CHECKING,
        mixing=sum(mixed.values()) * MIXING + sum(stored.values()) * ENCODING,
    )


def _lite_seconds(inputs: BuildInputs, speech: Mapping[str, Seconds]) -> Seconds:
    items = inputs.file.recipe.lite or 0
    public = (questions for questions in inputs.questions if not why_not_public(questions.licence))
    return REQUESTS_PER_ITEM * sum(speech[each.setting] * min(1, items / each.count) for each in public)


def _seconds(voiced: VoicedItem, maker: SpeechMaker) -> Seconds:
    return sum(
        len(maker.recording(clip.recording)) / SAMPLE_RATE
        if clip.recording
        else len(spoken_form(clip.text, voiced.item.language)) / CHARACTERS_PER_SECOND
        for clip in voiced.item.clips
    )


def _loading_seconds(inputs: BuildInputs) -> Seconds:
    """Every worker loads the models for itself, so more workers do not shorten this."""
    seconds = LOADING_A_VOICE * len(inputs.voices)
    if inputs.maker.whisper:
        seconds += LOADING_WHISPER
    return seconds


def _heard_seconds(voiced_items: Sequence[VoicedItem], maker: SpeechMaker) -> Seconds:
    """Items with variants are heard by sentence, each once, with a second or so of silence."""
    shared = {
        (voiced.voice, sentence)
        for voiced in voiced_items
        if voiced.item.variants
        for clips in maker.versions(voiced)
        for clip in clips
        for sentence in sentences(spoken_form(clip.text))
    }
    whole = sum(_seconds(voiced, maker) for voiced in voiced_items if not voiced.item.variants)
    return whole + sum(len(sentence) / CHARACTERS_PER_SECOND + 1 for _, sentence in shared)
