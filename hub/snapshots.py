"""One commit of a Hub repository. Every file comes from that commit, whatever happens to its branch meanwhile."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from huggingface_hub import HfApi, RepoFile, hf_hub_download

from bgmbench.hub.retries import retrying
from bgmbench.schemas.files import git_blob_id

RELEASE_TAG = re.compile(r"v(\d+)\.(\d+)\.(\d+)")


@dataclass(frozen=True)
class Listed:
    """What the Hub says of a file. Only a large one has a SHA-256."""

    blob_id: str
    sha256: str | None

    @staticmethod
    def of(content: bytes) -> "Listed":
        """What the Hub would say of a file with this content."""
        return Listed(git_blob_id(content), hashlib.sha256(content).hexdigest())

    def is_same(self, other: "Listed") -> bool:
        return self.sha256 == other.sha256 if self.sha256 and other.sha256 else self.blob_id == other.blob_id


@dataclass(frozen=True)
class Snapshot:
    """A repository at one commit."""

    repo: str
    commit: str
    kind: str = "dataset"

    @staticmethod
    def at(repo: str, revision: str, top_level_file: str) -> "Snapshot":
        """The commit that a revision names. A release tag never moves, so only that is also found offline."""
        if RELEASE_TAG.fullmatch(revision):
            file = Snapshot(repo, revision).download(top_level_file)
            return Snapshot(repo, file.parent.name)  # the cache keeps each commit in a folder of its name
        return Snapshot.of(repo, revision)

    @staticmethod
    def of(repo: str, revision: str) -> "Snapshot":
        """The commit that a revision names now, by asking the Hub."""
        info = retrying(f"{repo}@{revision}", lambda: HfApi().dataset_info(repo, revision=revision))
        return Snapshot(repo, str(info.sha))

    def download(self, path: str) -> Path:
        """The file's place in the Hub's cache, downloaded if need be."""

        def fetch() -> str:
            return hf_hub_download(self.repo, path, repo_type=self.kind, revision=self.commit)

        return Path(retrying(f"{self.repo}@{self.commit[:12]}: {path}", fetch))

    @cached_property
    def files(self) -> dict[str, Listed]:
        """Every file of the commit, by its path."""

        def listing() -> list[RepoFile]:
            tree = HfApi().list_repo_tree(self.repo, recursive=True, repo_type=self.kind, revision=self.commit)
            return [entry for entry in tree if isinstance(entry, RepoFile)]

        return {f.path: Listed(f.blob_id, f.lfs.sha256 if f.lfs else None) for f in retrying(self.repo, listing)}

    def holds(self, path: str, content: bytes) -> bool:
        """Whether the commit has this file with this content. Nothing is downloaded."""
        return path in self.files and self.files[path].is_same(Listed.of(content))
