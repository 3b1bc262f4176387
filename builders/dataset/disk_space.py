"""How much disk a dataset's audio takes, and whether there is as much."""

import shutil
from pathlib import Path

from bgmbench.schemas.errors import InputError
from bgmbench.text.markup import byte_size

FLAC_BYTES_PER_SAMPLE = 1.4  # on the safe side


def audio_bytes(samples: float) -> int:
    """Roughly how many bytes so many samples take as FLAC."""
    return round(samples * FLAC_BYTES_PER_SAMPLE)


def require_space(folder: Path, needed: int) -> None:
    """Raises `InputError` unless the folder's disk has `needed` bytes free."""
    free = shutil.disk_usage(nearest_existing(folder)).free
    if needed > free:
        raise InputError(
            f"{folder}: needs about {byte_size(needed)} more, and its disk has {byte_size(free)} free; "
            "make room, choose another disk, or build less (--stems-only, --settings, --items)"
        )


def nearest_existing(path: Path) -> Path:
    """The path if it exists, or else its nearest parent that does."""
    return next(folder for folder in (path.absolute(), *path.absolute().parents) if folder.exists())
