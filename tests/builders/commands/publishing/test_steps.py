from collections import Counter
from types import SimpleNamespace

from bgmbench.builders.commands.publishing.steps import Changes, next_commit
from bgmbench.schemas.dataset import Shard


def test_replacing_the_full_release_fits_the_hubs_limits():
    """44 parts under 12 backgrounds: 528 audio shards of 250 MB, as many tables of mixes, and the stems."""
    sizes = [50e6] * 44 + [9e6] * 12 + [250e6, 5e4] * 528
    shards = [Shard(f"data/c/s/{n}.parquet", "c", "s", "g", n, 500, int(size), "") for n, size in enumerate(sizes)]
    left = Changes(shards, {"README.md": b"", "manifest.json": b""}, [f"old/{n}" for n in range(len(sizes))])
    commits = []
    while left:
        commit = next_commit(left, SimpleNamespace(files={"manifest.json": None}))
        commits.append(commit)
        documents = {} if commit.documents else left.documents
        left = Changes(left.shards[len(commit.shards) :], documents, left.deleted[len(commit.deleted) :])
    assert max(map(len, commits)) < 100 and len(commits) < 128 / 2
    assert Counter(shard for commit in commits for shard in commit.shards) == Counter(shards)
    [switch] = [index for index, commit in enumerate(commits) if commit.documents]
    assert not any(c.deleted for c in commits[:switch]) and not any(c.shards for c in commits[switch + 1 :])
