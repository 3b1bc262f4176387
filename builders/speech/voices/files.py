"""A voice's files on this machine."""

from dataclasses import dataclass
from pathlib import Path

from bgmbench.schemas.dataset import Voice


@dataclass(frozen=True)
class VoiceFiles:
    """All that a worker needs to load a voice."""

    voice: Voice
    weights: Path
    config: Path
    speaker: str | None
    engine_version: str
    device: str = "cpu"
    """Where it speaks. A GPU gives other samples."""
    language: str | None = None
    """The code that its configuration states, if any."""
