"""Carrying out a release, one commit after another."""

import logging
from dataclasses import dataclass

from huggingface_hub.errors import BadRequestError

from bgmbench.builders.commands.publishing.release import Release
from bgmbench.builders.commands.publishing.steps import Changes, next_commit, remaining
from bgmbench.builders.commands.publishing.versions import Version
from bgmbench.hub.repositories import BENCHMARK_FILE, MAIN, Repository
from bgmbench.hub.retries import retrying
from bgmbench.hub.snapshots import Snapshot
from bgmbench.loaders.dataset import Dataset
from bgmbench.schemas.dataset import MANIFEST
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.progress import Progress
from bgmbench.schemas.records import digest

logger = logging.getLogger(__name__)

STAGE = "Uploading (MB)"


def is_tagged(repository: Repository, version: Version, release: Release) -> bool:
    """Whether the version's tag is on this very release. A tag on other data raises `InputError`."""
    if version.tag not in retrying(repository.name, repository.tags):
        return False
    if not Snapshot(repository.name, version.tag).holds(MANIFEST, release.documents[MANIFEST]):
        raise InputError(f"{repository.name}: {version.tag} holds other data, and a tag never moves; raise --version")
    return True


@dataclass
class Upload:
    """One release on its way to a repository."""

    repository: Repository
    source: Dataset
    release: Release
    version: Version
    checked_against: Snapshot | None
    """Main when the version was checked."""
    pr: bool
    branch: str | None = None
    last: Changes | None = None

    def finish(self, size: int, progress: Progress) -> str:
        """Makes the commits for `size` bytes, and returns the tag, or the pull request's revision."""
        total = max(1, size // 10**6)
        progress(STAGE, 0, total)
        while (left := retrying(self.repository.name, self._step)) is not None:
            if 0 < (done := total - left // 10**6) < total:
                progress(STAGE, done, total)
        progress(STAGE, total, total)
        return str(self.branch) if self.pr else self.version.tag

    def _step(self) -> int | None:
        """Makes one commit and returns the bytes still to upload, or None at the end."""
        start = self.checked_against
        title = f"Release {self.version.tag} ({digest(self.release.manifest, start and start.commit)[:12]})"
        self.branch = self.branch or (self.repository.pull_request(title) if self.pr else MAIN)
        there = self._head()
        changes = remaining(self.release, there)
        if not changes:
            if self.pr and not self.branch:
                raise InputError(f"{self.repository.name}: holds all of this already; publish without --pr to tag it")
            if not self.pr and not is_tagged(self.repository, self.version, self.release):
                self.repository.tag(self.version.tag, there.commit)
            return None
        commit = next_commit(changes, there)
        if commit == self.last:
            raise InputError(f"{there.repo}: did not keep the files of the last commit; check its .gitignore")
        files = {shard.path: self.source.intact_file(shard.path) for shard in commit.shards}
        try:
            self.branch = self.repository.commit(title, there, files | commit.documents, commit.deleted, self.branch)
        except BadRequestError as error:
            # The Hub checks this file against a list of frameworks that it keeps. A release must not hang on that.
            if BENCHMARK_FILE not in commit.documents:
                raise
            logger.warning("The Hub refused a commit (%s); trying without %s.", error.server_message, BENCHMARK_FILE)
            del self.release.documents[BENCHMARK_FILE]
            return sum(changes.sizes.values())
        self.last = commit
        return sum(changes.sizes.values()) - sum(commit.sizes.values())

    def _head(self) -> Snapshot:
        head = self.repository.head(self.branch or MAIN)
        if not head:
            raise InputError(f"{self.repository.name}: is gone from the Hub; run the command again")
        there, ours = head.snapshot, self.release.documents[MANIFEST]
        checked = self.checked_against.files.get(MANIFEST) if self.checked_against else None
        if not self.pr and there.files.get(MANIFEST) != checked and not there.holds(MANIFEST, ours):
            raise InputError(f"{self.repository.name}: someone else published meanwhile; run the command again")
        return there
