"""Slow results, kept by everything that they depend on. Safe to delete, and to share between processes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock

from bgmbench.audio.samples import Samples, from_flac, sha256, to_flac
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.files import write_file
from bgmbench.schemas.records import digest

T = TypeVar("T")
VERSION = 1  # raising it drops the speech that released datasets were built from, so change one key where that will do


@dataclass(frozen=True)
class Cache:
    """A file for each result, in a folder for each `kind` of result. A key is anything that `digest` takes."""

    folder: Path

    def holds(self, kind: str, key: object) -> bool:
        return self._path(kind, key).exists()

    def samples(self, kind: str, key: object, make: Callable[[], Samples]) -> Samples:
        """The cached samples. If there are none yet, `make` is called, by one process only."""
        return from_flac(self._content(kind, key, lambda: to_flac(make())))

    def store(self, samples: Samples) -> None:
        """Keeps a suite's samples under their own hash, for `stored`."""
        self._content("problems", sha256(samples), lambda: to_flac(samples))

    def stored(self, audio_sha256: str) -> Samples:
        """The samples with this hash, which `store` has kept."""
        if not (path := self._path("problems", audio_sha256)).exists():
            raise InputError(f"{self.folder / 'problems'}: has lost some of its files; delete it, and build again")
        return from_flac(path.read_bytes())

    def value(self, kind: str, key: object, make: Callable[[], T], of_type: type[T]) -> T:
        """The cached value. If there is none yet, `make` is called, by one process only."""
        return msgspec.msgpack.decode(self._content(kind, key, lambda: msgspec.msgpack.encode(make())), type=of_type)

    def held(self, kind: str, key: object, of_type: type[T]) -> T | None:
        """The cached value, or None."""
        path = self._path(kind, key)
        return msgspec.msgpack.decode(path.read_bytes(), type=of_type) if path.exists() else None

    def _content(self, kind: str, key: object, make: Callable[[], bytes]) -> bytes:
        if not (path := self._path(kind, key)).exists():
            _make_once(path, make)
        return path.read_bytes()

    def _path(self, kind: str, key: object) -> Path:
        name = digest(VERSION, key)
        return self.folder / kind / name[:2] / name[2:]


def _make_once(path: Path, make: Callable[[], bytes]) -> None:
    """Others who want it meanwhile wait. The lock ends with its process, and is of no use once the file is there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock := path.with_suffix(".lock")):
        if not path.exists():
            write_file(path, make())
    lock.unlink(missing_ok=True)
