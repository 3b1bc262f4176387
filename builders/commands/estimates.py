"""How much disk and time a build will take. The rates are rough, and on the safe side for disk."""

import logging
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from bgmbench.audio.samples import SAMPLE_RATE, Seconds
from bgmbench.builders.dataset.disk_space import audio_bytes, nearest_existing, require_space
from bgmbench.builders.settings.generating import SuiteSetting
from bgmbench.builders.settings.speaking import SpokenSetting
from bgmbench.builders.speech.spoken import sentences, spoken_form
from bgmbench.builders.speech.takes import SpeechMaker, VoicedItem
from bgmbench.text.markup import byte_size

logger = logging.getLogger(__name__)

CHARACTERS_PER_SECOND = 13.5  # with the pauses
# CPU seconds for one second of audio.
SPEAKING, CHECKING, MIXING, ENCODING = 0.07, 0.06, 0.0001, 0.0003


def announce(
    planned: Sequence[SpokenSetting | SuiteSetting],
    maker: SpeechMaker,
    track_samples: Sequence[int],
    stems_only: bool,
    out: Path,
    workers: int,
) -> None:
    """Says what the build will take, and stops it if a disk is too small."""
    voiced_items = [voiced for each in planned if isinstance(each, SpokenSetting) for voiced in each.voiced_items]
    lengths = [
        sum(_seconds(voiced, maker) for voiced in each.voiced_items)
        if isinstance(each, SpokenSetting)
        else each.seconds
        for each in planned
    ]
    speech = sum(lengths)
    unspoken = {(voiced.voice, sentence) for voiced in voiced_items for sentence in maker.unspoken(voiced)}
    new_speech = sum(len(sentence) for _, sentence in unspoken) / CHARACTERS_PER_SECOND
    new_speech += (made := sum(each.seconds for each in planned if isinstance(each, SuiteSetting)))
    mixed = len(track_samples) * sum(compress(lengths, (each.questions.mixed for each in planned)))
    stored = speech + (0 if stems_only else mixed)
    size = audio_bytes(stored * SAMPLE_RATE + sum(track_samples))
    cache_size = audio_bytes(new_speech * SAMPLE_RATE)
    heard = _heard_seconds(voiced_items, maker) + made if maker.whisper else 0
    work = new_speech * SPEAKING + heard * CHECKING + mixed * MIXING + stored * ENCODING
    items = sum(each.questions.count for each in planned)
    logger.info(
        f"{items:,} items under {len(track_samples) + 1} conditions, with {_span(speech)} of speech: "
        f"about {byte_size(size)} on disk, and roughly {_span(work / workers)} on {workers} workers if none is done."
    )
    written = sum(file.stat().st_size for file in out.glob("data/*/*/*.parquet"))
    same_disk = nearest_existing(out).stat().st_dev == nearest_existing(maker.cache.folder).stat().st_dev
    require_space(maker.cache.folder, cache_size)
    require_space(out, size - written + same_disk * cache_size)


def _seconds(voiced: VoicedItem, maker: SpeechMaker) -> Seconds:
    return sum(
        len(maker.recording(clip.recording)) / SAMPLE_RATE
        if clip.recording
        else len(spoken_form(clip.text, voiced.item.language)) / CHARACTERS_PER_SECOND
        for clip in voiced.item.clips
    )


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


def _span(seconds: Seconds) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 5400 else f"{max(1, round(seconds / 60))} min"
