"""What a report is made from: run folders and tables of scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bgmbench.eval.panels.panel import BASIS, Panel, grouped
from bgmbench.eval.panels.scores import graded, with_missing
from bgmbench.eval.panels.sources import panels, table_panels
from bgmbench.eval.runs.folder import RunFolder, runs_in
from bgmbench.eval.runs.joining import Answers, by_model
from bgmbench.eval.tables.common.rows import ALL
from bgmbench.loaders.scores import read_scores
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.run import Run


@dataclass(frozen=True)
class Inputs:
    folders: list[RunFolder]
    runs: list[tuple[Run, Answers]]
    """Each model's run, and a reader of its answers."""
    panels: list[Panel]
    judge: str | None


def read_inputs(paths: Sequence[Path]) -> Inputs:
    """Grades what the paths hold: runs, folders of runs, and tables of scores."""
    if not paths:
        raise InputError("no run was given; name one or more run folders or tables of scores")
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(*(f"{path}: no such run folder or table of scores; correct the name" for path in absent))
    folders = [folder for path in paths if path.is_dir() for folder in runs_in(path)]
    runs = by_model(folders)
    verdicts: dict[str, dict[str, str]] = defaultdict(dict)
    for folder in folders:
        verdicts[folder.description().model.name] |= folder.verdicts()
    scores = ((run, with_missing(run, graded(run, answers(), verdicts[run.model.name]))) for run, answers in runs)
    sources = [(f"the run of `{run.model.name}`", list(panels(run, own))) for run, own in scores] + [
        (str(path), [panel for scored in read_scores(path) for panel in table_panels(scored)])
        for path in paths
        if not path.is_dir()
    ]
    _check_together(sources)
    models = grouped((panel for _, own in sources for panel in own), lambda panel: panel.model)
    return Inputs(folders, runs, [panel for own in models.values() for panel in own], _judge_of(folders))


def _judge_of(folders: Sequence[RunFolder]) -> str | None:
    judged = [(folder.path, each.judge) for folder in folders for each in folder.judgements()[:1]]
    if other := next((path for path, judge in judged if judge != judged[0][1]), None):
        raise InputError(f"{judged[0][0]} and {other}: have different judges; report them apart, or use one judge")
    return judged[0][1].name if judged else None


def _check_together(sources: Sequence[tuple[str, Sequence[Panel]]]) -> None:
    """Means over models take a name to mean one thing."""
    holders: dict[tuple[object, ...], str] = {}
    facts: dict[tuple[str, str], tuple[str, str]] = {}
    for source, panel in ((source, panel) for source, own in sources for panel in own):
        if ALL in (panel.model, panel.setting):
            raise InputError(f"{source}: `{ALL}` stands for a mean in the tables; choose another name")
        if (name := (panel.model, panel.setting, panel.snr_db, panel.probe, panel.strategy, panel.mixed)) in holders:
            raise InputError(
                f"{holders[name]} and {source}: both have {panel.setting} of `{panel.model}`; "
                "put its rows in one table, or give the models different names"
            )
        holders[name] = source
        if (basis := panel.audio.get(BASIS)) and (first := facts.setdefault(BASIS, (basis, source)))[0] != basis:
            raise InputError(
                f"{first[1]} and {source}: measure SNRs on the bases `{first[0]}` and `{basis}`, which are never "
                "pooled; report them apart"
            )
        for track, genre in panel.genres.items():
            for kind, value in {"genre": genre, "audio": panel.audio.get(("track", track))}.items():
                if value and (first := facts.setdefault((track, kind), (value, source)))[0] != value:
                    raise InputError(
                        f"{first[1]} and {source}: differ in the {kind} of the track `{track}`; report them apart"
                    )
