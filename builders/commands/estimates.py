"""How much disk and time a build will take. The rates are rough, and on the safe side for disk."""

import logging
import shutil
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from bgmbench.audio.samples import SAMPLE_RATE, Seconds
from bgmbench.builders.settings.generating import Production
from bgmbench.builders.settings.speaking import Cast
from bgmbench.builders.speech.spoken import sentences, spoken_form
from bgmbench.builders.speech.takes import Script, Studio
from bgmbench.schemas.errors import InputError
from bgmbench.text.markup import byte_size

logger = logging.getLogger(__name__)

CHARACTERS_PER_SECOND = 13.5  # with the pauses
FLAC_BYTES_PER_SAMPLE = 1.4
# CPU seconds for one second of audio.
SPEAKING, CHECKING, MIXING, ENCODING = 0.07, 0.06, 0.0001, 0.0003


def audio_bytes(samples: float) -> int:
    return round(samples * FLAC_BYTES_PER_SAMPLE)


def require_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(_existing(folder)).free
    if needed > free:
        raise InputError(
            f"{folder}: needs about {byte_size(needed)} more, and its disk has {byte_size(free)} free; "
            "make room, choose another disk, or build less (--stems-only, --settings, --items)"
        )


def announce(
    casts: Sequence[Cast | Production],
    studio: Studio,
    track_samples: Sequence[int],
    stems_only: bool,
    out: Path,
    workers: int,
) -> None:
    """Says what the build will take, and stops it if a disk is too small."""
    scripts = [script for cast in casts if isinstance(cast, Cast) for script in cast.scripts]
    lengths = [
        sum(_seconds(script, studio) for script in cast.scripts) if isinstance(cast, Cast) else cast.seconds
        for cast in casts
    ]
    speech = sum(lengths)
    unspoken = {(script.voice, sentence) for script in scripts for sentence in studio.unspoken(script)}
    new_speech = sum(len(sentence) for _, sentence in unspoken) / CHARACTERS_PER_SECOND
    new_speech += (made := sum(cast.seconds for cast in casts if isinstance(cast, Production)))
    mixed = len(track_samples) * sum(compress(lengths, (cast.questions.mixed for cast in casts)))
    stored = speech + (0 if stems_only else mixed)
    size = audio_bytes(stored * SAMPLE_RATE + sum(track_samples))
    cache_size = audio_bytes(new_speech * SAMPLE_RATE)
    heard = _heard_seconds(scripts, studio) + made if studio.whisper else 0
    work = new_speech * SPEAKING + heard * CHECKING + mixed * MIXING + stored * ENCODING
    items = sum(cast.questions.count for cast in casts)
    logger.info(
        f"{items:,} items under {len(track_samples) + 1} conditions, with {_span(speech)} of speech: "
        f"about {byte_size(size)} on disk, and roughly {_span(work / workers)} on {workers} workers if none is done."
    )
    written = sum(file.stat().st_size for file in out.glob("data/*/*/*.parquet"))
    same_disk = _existing(out).stat().st_dev == _existing(studio.cache.folder).stat().st_dev
    require_space(studio.cache.folder, cache_size)
    require_space(out, size - written + same_disk * cache_size)


def _seconds(script: Script, studio: Studio) -> Seconds:
    return sum(
        len(studio.recording(clip.recording)) / SAMPLE_RATE
        if clip.recording
        else len(spoken_form(clip.text)) / CHARACTERS_PER_SECOND
        for clip in script.item.clips
    )


def _heard_seconds(scripts: Sequence[Script], studio: Studio) -> Seconds:
    """Items with variants are heard by sentence, each once, with a second or so of silence."""
    shared = {
        (script.voice, sentence)
        for script in scripts
        if script.item.variants
        for clips in studio.versions(script)
        for clip in clips
        for sentence in sentences(spoken_form(clip.text))
    }
    whole = sum(_seconds(script, studio) for script in scripts if not script.item.variants)
    return whole + sum(len(sentence) / CHARACTERS_PER_SECOND + 1 for _, sentence in shared)


def _existing(path: Path) -> Path:
    return next(folder for folder in (path.absolute(), *path.absolute().parents) if folder.exists())


def _span(seconds: Seconds) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 5400 else f"{max(1, round(seconds / 60))} min"
