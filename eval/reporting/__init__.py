"""From runs and tables of scores to tables, figures and a page."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bgmbench.audio.features import Features
from bgmbench.eval.grading.scorer import ScoreFunction, scorer_of
from bgmbench.eval.panels.panel import Panel
from bgmbench.eval.reporting import folder
from bgmbench.eval.reporting.explorer import sample_flips
from bgmbench.eval.reporting.gate import Rule, Verdict, judged
from bgmbench.eval.reporting.inputs import Inputs, read_inputs
from bgmbench.eval.reporting.methods import methods_files
from bgmbench.eval.reporting.outline import finding
from bgmbench.eval.reporting.page import report_files
from bgmbench.eval.reporting.pairs_file import PAIRS_FILE, write_pairs
from bgmbench.eval.reporting.privacy import StandIns, without_text
from bgmbench.eval.reporting.sharing import sharing_for
from bgmbench.eval.reporting.stems import Stems
from bgmbench.eval.tables.backgrounds import for_each_background
from bgmbench.eval.tables.common.rows import Row, Tables
from bgmbench.eval.tables.common.table import Findings
from bgmbench.eval.tables.effects.groups import unused_labels
from bgmbench.eval.tables.findings import findings
from bgmbench.schemas.dataset import Track
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.progress import Progress, silent

logger = logging.getLogger(__name__)
Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Report:
    folder: Path
    tables: Tables
    """The rows of each CSV file, by its name without `.csv`. A figure that cannot be had is None."""
    finding: str
    """What the page opens with. Where several families stand in for music, it has a paragraph for each."""
    verdict: Verdict | None
    """Of `fail_if`, if it was given."""
    lead: str = "overall"
    """The table that `finding` is of."""

    @property
    def summary(self) -> list[Row]:
        return self.tables["summary"]

    @property
    def by_genre(self) -> list[Row]:
        return self.tables["by_genre"]


def report(
    runs: Paths,
    out: str | Path,
    *,
    dataset: Paths = (),
    audio: bool = True,
    fail_if: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    scorer: str | ScoreFunction | None = None,
    private: bool = False,
    local: bool = False,
    progress: Progress = silent,
) -> Report:
    """Grades the runs' responses, and writes `index.html`, tables, figures, methods and `pairs.parquet` to `out`.

    `runs` are run folders and tables of scores. Clips and acoustic features come from the runs' datasets, unless
    `audio` is false; `dataset` names one that has moved. `fail_if` takes rules such as `change_lo < -3`.

    `by` names columns of the user's own, to break the figures down by. `scorer` is a `function(response, item)`, or
    `module:function`, that grades in place of the rules.

    A report is made to be shared, so it holds text and audio only where their licence allows that, and only the user's
    columns that `keep` names. A `private` report has no text or audio at all. A `local` one has everything, and says
    that it is not for sharing.

    >>> result = report("run", "report")
    >>> [(row["setting"], row["pairs"], row["flip_pct"]) for row in result.summary]
    [('quiz', 30, 10.0)]
    """
    if private and local:
        raise InputError("--private leaves all text out, and --local puts all of it in; give one of them")
    rules = [Rule.parse(rule) for rule in ([fail_if] if isinstance(fail_if, str) else fail_if)]
    folder.check(Path(out))
    own_scorer = scorer_of(scorer)
    inputs = read_inputs([Path(run) for run in _several(runs)], own_scorer, [by] if isinstance(by, str) else by)
    stems = Stems.find(inputs, _several(dataset)) if audio else Stems(inputs)
    sharing = sharing_for("private" if private else "local" if local else "public", inputs, stems)
    hidden = [panel for panel in inputs.panels + inputs.unreferenced if private or panel.setting in sharing.withheld]
    stand_ins = StandIns.of(hidden, sharing.withheld_tracks)
    tracks = {name: stand_ins.for_track(track) for name, track in stems.tracks.items()}
    found = _findings(inputs, tracks, stems.features(progress))
    found, described, explorer = stand_ins.in_tables(found), [run for run, _ in inputs.runs], None
    if private:
        described = list(map(without_text, described))
    else:
        for name, reason in sharing.withheld.items():
            logger.info("%s: its text and audio are left out, because %s. --local shows them to you.", name, reason)
        explorer = sample_flips(inputs, stems, sharing)
        explorer.flips = [replace(flip, track=stand_ins.for_track(flip.track)) for flip in explorer.flips]
    for name in unused_labels(inputs.own_labels, found):
        logger.warning("--by: no question with `%s` has a graded pair, so it is in no table.", name)
    for note in stems.notes:
        logger.warning("%s", note)
    streamed = {PAIRS_FILE: partial(write_pairs, inputs, sharing, stand_ins)}
    methods = methods_files(inputs, stems, found, private)
    folder.write(Path(out), report_files(found, described, explorer, streamed, sharing, methods), streamed)
    if sharing.warning:
        logger.warning("This report is not for sharing. %s", sharing.warning)
    verdict = judged(found["summary"], rules, found["word_errors"]) if rules else None
    return Report(Path(out), found.tables, finding(found), verdict, found.lead)


def _findings(inputs: Inputs, tracks: Mapping[str, Track], features: Mapping[str, Features]) -> Findings:
    def find(panels: Sequence[Panel]) -> Findings:
        graded = [panel for panel in panels if panel.is_graded]
        unreferenced = [panel for panel in panels if not panel.is_graded]
        return findings(graded, tracks, features, inputs.judge, unreferenced, inputs.scorer)

    return for_each_background(inputs.panels + inputs.unreferenced, find)


def _several(names: Paths) -> Sequence[str | Path]:
    return [names] if isinstance(names, str | Path) else names
