"""Voices. Each says a sentence the same way for the same seed, whatever it said before."""

from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

from bgmbench.audio.samples import Signal
from bgmbench.builders.speech.voices.coqui import CoquiSpeaker
from bgmbench.builders.speech.voices.files import VoiceFiles
from bgmbench.builders.speech.voices.piper import PiperSpeaker
from bgmbench.hub.checkpoints import require_extra
from bgmbench.schemas.dataset import Voice
from bgmbench.schemas.files import file_sha256


class Speaker(Protocol):
    """A loaded voice of one engine. `module` is the name that the engine is imported by, and `package` pip's."""

    module: str
    package: str

    def __init__(self, files: VoiceFiles) -> None: ...

    @staticmethod
    def locate(model: str, beside: Path) -> tuple[Path, Path]:
        """The weights and their configuration, downloaded if need be."""

    @staticmethod
    def language(config: Path) -> str | None:
        """The code of the language that a voice's configuration states, if it states one."""

    @staticmethod
    def wording(sentence: str, language: str) -> str:
        """The sentence as this engine must be given it."""

    @staticmethod
    def best_device() -> str:
        """`cuda` if this engine, as it is installed, can use a GPU that is here, or else `cpu`."""

    def say(self, wording: str, seed: int) -> Signal:
        """The sentence at 16 kHz, not yet levelled."""


ENGINES: dict[str, type[Speaker]] = {"piper": PiperSpeaker, "coqui": CoquiSpeaker}


def fetch_voice(engine: str, name: str, beside: Path) -> VoiceFiles:
    """The files of the voice `model[#speaker]`, downloaded if need be. A path is relative to `beside`."""
    speakers = ENGINES[engine]
    require_extra(engine, speakers.module)
    model, mark, speaker = name.partition("#")
    weights, config = speakers.locate(model, beside)
    public_name = (Path(model).stem if (beside / model).exists() else model) + mark + speaker
    voice = Voice(engine, public_name, file_sha256(weights), file_sha256(config))
    return VoiceFiles(
        voice, weights, config, speaker or None, version(speakers.package), language=speakers.language(config)
    )


def on_best_device(files: VoiceFiles) -> VoiceFiles:
    """The voice, set to speak on a GPU if its engine can use one."""
    return replace(files, device=ENGINES[files.voice.engine].best_device())


@cache
def speaker_of(files: VoiceFiles) -> Speaker:
    """The voice, loaded once in each process."""
    return ENGINES[files.voice.engine](files)
