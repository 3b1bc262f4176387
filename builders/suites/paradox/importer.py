"""VoxParadox's own questions, as items of this suite. They have no twins."""

from collections.abc import Sequence
from functools import partial

from bgmbench.builders.suites.tasks import AudioItem, ProblemContext, Task, UnfairError
from bgmbench.hub.snapshots import Snapshot
from bgmbench.loaders.suites.voxparadox import CREDIT, Question, read_task
from bgmbench.loaders.tables.hub import pinned
from bgmbench.schemas.dataset import RECORDING
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.items import LeftOut
from bgmbench.schemas.licences import LOCAL_ONLY

SECONDS = 8


def imported(setting: str, dataset: str) -> Task:
    """The task that reads VoxParadox's rows for the attribute which the setting names."""
    source = pinned(dataset)
    repo, _, commit = source.partition("@")
    rows = read_task(setting, Snapshot(repo, commit))
    return Task(
        setting,
        partial(_make, Snapshot(repo, commit), rows),
        items=len(rows),
        seconds=SECONDS,
        attempts=1,
        problems=len(rows),
        licence=LOCAL_ONLY,
        credit=CREDIT,
        sources={setting: source},
    )


def _make(snapshot: Snapshot, rows: Sequence[Question | LeftOut], context: ProblemContext) -> list[AudioItem]:
    row = rows[context.number]
    if isinstance(row, LeftOut):
        raise UnfairError(f"{row.item_id}: {row.reason}")
    file = str(snapshot.download(row.file_name))  # a failure here is the network's, and no reason to leave it out
    try:
        return [AudioItem(row.item, [context.maker.recording(file)], voice=RECORDING)]
    except InputError as error:
        raise UnfairError(f"{row.item.item_id}: {str(error).replace(file, row.file_name).split('; ')[0]}") from None
