"""Several folders of one model as one run, where that pairs only like with like."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bgmbench.eval.runs.folder import RunFolder
from bgmbench.eval.runs.merging import differences, merged
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.run import Response, Run


def by_model(folders: Sequence[RunFolder]) -> list[tuple[Run, Callable[[], Iterator[Response]]]]:
    """Each model's run, and a reader of its answers. No pair may span two of its folders."""
    runs: dict[str, Run] = {}
    parts: dict[str, list[RunFolder]] = defaultdict(list)
    for folder in folders:
        run = folder.description()
        name = run.model.name
        if earlier := runs.get(name):
            shared = {(i.setting, i.item_id) for i in earlier.items} & {(i.setting, i.item_id) for i in run.items}
            if clash := next(differences(earlier, run), "they have items in common" if shared else None):
                raise InputError(
                    f"{parts[name][0].path} and {folder.path}: both are runs of `{name}`, but {clash}; "
                    "report them apart, or give the models different names"
                )
            run = merged(earlier, run)
        runs[name] = run
        parts[name].append(folder)
    return [(run, partial(_answers, parts[name])) for name, run in runs.items()]


def _answers(folders: Sequence[RunFolder]) -> Iterator[Response]:
    for folder in folders:
        yield from folder.answers()
