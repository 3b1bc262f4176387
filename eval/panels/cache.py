"""Results that a report keeps in the user's cache. They only save time, so any of them may be lost."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from bgmbench.loaders.downloads import cache_folder
from bgmbench.schemas.files import file_sha256, write_file
from bgmbench.schemas.records import digest

logger = logging.getLogger(__name__)
T = TypeVar("T")
_CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class CacheFile(Generic[T]):
    """One value. Its checksum covers `version` too, so a damaged file and a stale one are both read as absent."""

    kind: str
    name: object
    version: object
    of_type: type[T]

    def read(self) -> T | None:
        """The value that this version wrote, if it is intact."""
        with suppress(OSError):
            content = self._path.read_bytes()
            if content[:_CHECKSUM_BYTES] == self._checksum(payload := content[_CHECKSUM_BYTES:]):
                return msgspec.msgpack.decode(payload, type=self.of_type)
        return None

    def write(self, value: T) -> None:
        """Only warns if the cache cannot be written."""
        payload = msgspec.msgpack.encode(value)
        try:
            write_file(self._path, self._checksum(payload) + payload)
        except OSError as error:
            _warn_once(self._path.parent, error.strerror)

    @property
    def _path(self) -> Path:
        return cache_folder() / self.kind / digest(self.name)

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(digest(self.name, self.version).encode() + payload).digest()


@cache
def code_version(modules: tuple[str, ...], libraries: tuple[str, ...]) -> str:
    """A digest of the source of these modules and packages, and of these libraries' versions."""
    files = [Path(str(import_module(name).__file__)) for name in modules]
    sources = (sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file] for file in files)
    return digest([file_sha256(file) for own in sources for file in own], list(map(metadata.version, libraries)))


@cache
def _warn_once(folder: Path, reason: str | None) -> None:
    logger.warning("%s: %s, so this work will be done again next time; set BGMBENCH_CACHE elsewhere", folder, reason)
