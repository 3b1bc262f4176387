"""Files pinned by checksum, kept in the sources folder."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from bgmbench.schemas.errors import InputError
from bgmbench.schemas.files import file_sha256, git_blob_id, replacing


@dataclass(frozen=True)
class Download:
    """A file at an address."""

    path: str
    """Inside the sources folder."""
    url: str
    checksum: str
    """`sha256:...`, or `git-blob:...` for a file known by its id in a repository. Empty if it is not pinned."""

    def matches(self, file: Path) -> bool:
        """Whether the file has the checksum, if one is pinned."""
        kind, _, expected = self.checksum.partition(":")
        return not kind or expected == (file_sha256(file) if kind == "sha256" else git_blob_id(file.read_bytes()))


def cache_folder() -> Path:
    """Where speech, transcripts and excerpts are kept: `BGMBENCH_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("BGMBENCH_CACHE") or pooch.os_cache("bgmbench"))


def sources_folder(chosen: str | Path | None) -> Path:
    """Where downloads are kept: the chosen folder, or one in the cache."""
    return Path(chosen) if chosen else cache_folder() / "sources"


def fetch(download: Download, sources: Path) -> Path:
    """The file's path in `sources`. It is downloaded unless it is there with the right checksum."""
    path = sources / download.path
    if path.is_file() and download.matches(path):
        return path
    state = "has the wrong checksum" if path.is_file() else "is missing"
    try:
        with replacing(path) as file:
            pooch.HTTPDownloader(timeout=60)(download.url, file, None)
            file.flush()
            if not download.matches(Path(file.name)):
                raise InputError(f"{download.url}: does not have the checksum {download.checksum}; correct one of them")
    except OSError as error:
        raise InputError(
            f"{path}: {state}, and fetching {download.url} failed ({error.strerror or type(error).__name__}); "
            "run `bgmbench download` where the network can be reached and the folder written"
        ) from None
    return path
