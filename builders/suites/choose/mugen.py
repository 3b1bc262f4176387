"""MUGEN's tasks as settings. Each row is an item, and its audio stays on the machine that imported it."""

from functools import partial
from string import ascii_uppercase

import numpy as np

from bgmbench.audio.samples import at_peak, level, sha256
from bgmbench.builders.suites.tasks import AudioItem, ProblemContext, Task, UnfairError
from bgmbench.loaders.suites.mugen import MugenTask, open_task
from bgmbench.schemas.dataset import RECORDING
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.items import Clip, Item, clip_choices
from bgmbench.schemas.licences import LOCAL_ONLY


def imported(setting: str, dataset: str) -> Task:
    """The task that reads one of MUGEN's datasets, which is downloaded."""
    source = open_task(dataset)
    return Task(
        setting,
        partial(_items, source),
        items=len(source.places),
        seconds=35,
        mixed=source.dimension not in ("scene", "music"),
        attempts=1,
        problems=len(source.places),
        licence=LOCAL_ONLY,
        credit="MUGEN (Yang et al., 2026)",
        sources={setting: source.dataset},
    )


def _items(source: MugenTask, context: ProblemContext) -> list[AudioItem]:
    split, index = source.places[context.number]
    try:
        row = source.row(split, index)
    except InputError as error:
        raise UnfairError(f"{split}, row {index + 1}: {error}") from None
    signals = [*row.references, *row.candidates]
    # One gain for all, because some tasks ask which is louder.
    clips = np.split(level(at_peak(np.concatenate(signals))), np.cumsum([len(signal) for signal in signals[:-1]]))
    # Rows that have the same right clip are not independent, whichever split they are in.
    problem = f"{context.task}-{sha256(at_peak(row.candidates[row.answer]))[:12]}"
    item = Item(
        setting=context.task,
        item_id=f"{split}-{index + 1:04}",
        problem=problem,
        cluster=problem,
        clips=(Clip(""),) * len(clips),
        answer=ascii_uppercase[row.answer],
        answer_type="choice",
        choices=clip_choices(len(row.candidates)),
        task=source.name,
        instruction=row.question,
        category=source.dimension,
        candidates=len(row.candidates),
    )
    return [AudioItem(item, clips, voice=RECORDING)]
