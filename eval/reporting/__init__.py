"""From runs and tables of scores to tables, figures and a page."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bgmbench.eval.reporting import folder
from bgmbench.eval.reporting.explorer import sample_flips
from bgmbench.eval.reporting.gate import Rule, Verdict, judged
from bgmbench.eval.reporting.inputs import read_inputs
from bgmbench.eval.reporting.outline import finding
from bgmbench.eval.reporting.page import report_files
from bgmbench.eval.reporting.stems import Stems
from bgmbench.eval.tables.common.rows import Row, Tables
from bgmbench.eval.tables.findings import findings

logger = logging.getLogger(__name__)
Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Report:
    folder: Path
    tables: Tables
    """The rows of each CSV file, by its name without `.csv`. A figure that cannot be had is None."""
    finding: str
    """The sentence that the page opens with."""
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
    runs: Paths, out: str | Path, *, dataset: Paths = (), audio: bool = True, fail_if: str | Sequence[str] = ()
) -> Report:
    """Grades the runs' responses, and writes the tables, the figures and `index.html` to `out`.

    `runs` are run folders and tables of scores. Clips and acoustic features come from the runs' datasets, unless
    `audio` is false; `dataset` names one that has moved. `fail_if` takes rules such as `change_lo < -3`.

    >>> result = report("run", "report")
    >>> [(row["setting"], row["pairs"], row["flip_pct"]) for row in result.summary]
    [('quiz', 30, 10.0)]
    """
    rules = [Rule.parse(rule) for rule in ([fail_if] if isinstance(fail_if, str) else fail_if)]
    folder.check(Path(out))
    inputs = read_inputs([Path(run) for run in _several(runs)])
    stems = Stems.find(inputs, _several(dataset)) if audio else Stems(inputs)
    found = findings(inputs.panels, stems.tracks, stems.features(), inputs.judge)
    explorer = sample_flips(inputs, stems)
    for note in stems.notes:
        logger.warning("%s", note)
    folder.write(Path(out), report_files(found, [run for run, _ in inputs.runs], explorer))
    verdict = judged(found["summary"], rules) if rules else None
    return Report(Path(out), found.tables, finding(found), verdict, found.lead)


def _several(names: Paths) -> Sequence[str | Path]:
    return [names] if isinstance(names, str | Path) else names
