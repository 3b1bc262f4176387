"""From what a branch holds to the one commit that brings it closer to a release.

Shards go first, in batches, under names that the card there does not list. One commit then switches the card and the
manifest, and the old shards go last. So readers see the old version or the new one, and no commit is too large.
The next step follows from the branch alone, which is why a publish that is killed or loses a reply just goes on.
"""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bgmbench.builders.commands.publishing.release import Release
from bgmbench.builders.dataset.folder import SHARD_FILES, UNFINISHED_CARD
from bgmbench.hub.repositories import FILES_PER_COMMIT
from bgmbench.hub.snapshots import Snapshot
from bgmbench.schemas.dataset import CARD, MANIFEST, Shard

BYTES_PER_COMMIT = 5 * 10**9  # what a kill can cost, and the step of the progress bar


@dataclass(frozen=True)
class Changes:
    """Files to upload and to delete."""

    shards: list[Shard] = field(default_factory=list)
    documents: dict[str, bytes] = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.shards) + len(self.documents) + len(self.deleted)

    @property
    def sizes(self) -> dict[str, int]:
        """The bytes of each file to upload, by its path."""
        return {shard.path: shard.size for shard in self.shards} | {p: len(text) for p, text in self.documents.items()}


def is_ours(path: str) -> bool:
    """Whether a file of a repository is a shard or a licence text, which a release may delete."""
    return PurePosixPath(path).match(SHARD_FILES) or PurePosixPath(path).match("licences/*.txt")


def has_shard(there: Snapshot | None, shard: Shard) -> bool:
    """Whether the commit has the shard, with the right checksum if the Hub states one."""
    listed = there.files.get(shard.path) if there else None
    return listed is not None and listed.sha256 in (None, shard.sha256)


def remaining(release: Release, there: Snapshot | None) -> Changes:
    """All that must change for the commit `there` to hold the release."""
    files = there.files if there else {}
    wanted = {*release.documents, *(shard.path for shard in release.manifest.shards)}
    return Changes(
        [shard for shard in release.manifest.shards if not has_shard(there, shard)],
        {path: text for path, text in release.documents.items() if not (there and there.holds(path, text))},
        [path for path in files if path not in wanted and is_ours(path)],
    )


def next_commit(changes: Changes, there: Snapshot) -> Changes:
    """The part of `changes` that the next commit takes."""
    batch, size = list[Shard](), 0
    for shard in changes.shards[: FILES_PER_COMMIT - 1]:
        if size < BYTES_PER_COMMIT:
            batch.append(shard)
            size += shard.size
    room = FILES_PER_COMMIT - len(batch) - len(changes.documents)
    if not batch or (len(batch) == len(changes.shards) and room >= 0):
        return Changes(batch, changes.documents, changes.deleted[: max(room, 0)])
    return Changes(batch, {} if MANIFEST in there.files else {CARD: UNFINISHED_CARD})
