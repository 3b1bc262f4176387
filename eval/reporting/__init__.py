"""From runs and tables of scores to tables, figures and a page."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bgmbench.eval.grading.scorer import ScoreFunction, Scorer, scorer_of
from bgmbench.eval.reporting import folder
from bgmbench.eval.reporting.explorer import Flip, sample_flips
from bgmbench.eval.reporting.gate import Rule, Verdict, judged
from bgmbench.eval.reporting.inputs import Inputs, read_inputs
from bgmbench.eval.reporting.outline import finding
from bgmbench.eval.reporting.page import report_files
from bgmbench.eval.reporting.pairs_file import PAIRS_FILE, write_pairs
from bgmbench.eval.reporting.privacy import StandIns, without_text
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
    runs: Paths,
    out: str | Path,
    *,
    dataset: Paths = (),
    audio: bool = True,
    fail_if: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    scorer: str | ScoreFunction | None = None,
    private: bool = False,
) -> Report:
    """Grades the runs' responses, and writes the tables, the figures, `pairs.parquet` and `index.html` to `out`.

    `runs` are run folders and tables of scores. Clips and acoustic features come from the runs' datasets, unless
    `audio` is false; `dataset` names one that has moved. `fail_if` takes rules such as `change_lo < -3`.

    `by` names columns of the user's own, to break the figures down by. `scorer` is a `function(response, item)`, or
    `module:function`, that grades in place of the rules. A `private` report has no audio, and no text of any question,
    instruction, answer or response.

    >>> result = report("run", "report")
    >>> [(row["setting"], row["pairs"], row["flip_pct"]) for row in result.summary]
    [('quiz', 30, 10.0)]
    """
    rules = [Rule.parse(rule) for rule in ([fail_if] if isinstance(fail_if, str) else fail_if)]
    folder.check(Path(out))
    own_scorer = scorer_of(scorer)
    inputs = read_inputs([Path(run) for run in _several(runs)], own_scorer, [by] if isinstance(by, str) else by)
    stems = Stems.find(inputs, _several(dataset)) if audio else Stems(inputs)
    found = findings(inputs.panels, stems.tracks, stems.features(), inputs.judge, inputs.unreferenced, own_scorer)
    described, explorer, stand_ins = [run for run, _ in inputs.runs], None, None
    if private:
        stand_ins = StandIns.of(inputs.panels + inputs.unreferenced)
        found, described = stand_ins.in_tables(found), list(map(without_text, described))
    else:
        explorer = sample_flips(inputs, stems)
        explorer.flips = [_as_scored(flip, inputs, own_scorer) if own_scorer else flip for flip in explorer.flips]
    for name in sorted({*inputs.own_labels} - {row["by"] for row in found["breakdown"]}):
        logger.warning("--by: no question with `%s` has a graded pair under music, so it is in no table.", name)
    for note in stems.notes:
        logger.warning("%s", note)
    streamed = {PAIRS_FILE: partial(write_pairs, inputs, stems, stand_ins)}
    folder.write(Path(out), report_files(found, described, explorer, streamed, private), streamed)
    verdict = judged(found["summary"], rules) if rules else None
    return Report(Path(out), found.tables, finding(found), verdict, found.lead)


def _as_scored(flip: Flip, inputs: Inputs, scorer: Scorer) -> Flip:
    """With the scorer's verdicts in place of what the rules read."""
    way = (flip.model, flip.key.setting, flip.key.snr_db, flip.key.strategy, flip.key.probe, True)
    [panel] = (p for p in inputs.panels if (p.model, p.setting, *p.view, p.probe, p.mixed) == way)
    was_right = bool(panel.clean["correct"][[item.item_id for item in panel.items].index(flip.key.item_id), 0])
    clean, mix = (
        replace(side, correct=is_right, extracted=f"{'right' if is_right else 'wrong'}, by {scorer.name}")
        for side, is_right in ((flip.clean, was_right), (flip.mix, not was_right))
    )
    return replace(flip, clean=clean, mix=mix)


def _several(names: Paths) -> Sequence[str | Path]:
    return [names] if isinstance(names, str | Path) else names
