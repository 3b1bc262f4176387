"""Several folders of one model as one run, where that pairs only like with like."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bgmbench.eval.runs.folder import RunFolder
from bgmbench.eval.runs.merging import differences, merged
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.run import Response, Run


@dataclass(frozen=True)
class Answers:
    """Reads the answers of one model's folders, each time that it is called."""

    folders: Sequence[RunFolder]

    def __call__(self, setting: str | None = None) -> Iterator[Response]:
        for folder in self.folders:
            yield from folder.answers(setting)


def by_model(folders: Sequence[RunFolder]) -> list[tuple[Run, Answers]]:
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
    return [(run, Answers(parts[name])) for name, run in runs.items()]
