"""The commands that turn responses into tables."""

from pathlib import Path
from typing import Annotated

import typer

from bgmbench.cli import options, paths
from bgmbench.cli.console import progress_bars, show

GATE_EXITS = {"failed": 3, "inconclusive": 4}
Scorer = Annotated[
    str | None, typer.Option(metavar="MODULE:FUNCTION", help="Grade with your own function(response, item).")
]


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="(RUN|SCORES.csv)...", help="Run folders, tables of scores.")],
    out: options.Out,
    dataset: Annotated[
        list[str] | None,
        typer.Option("--dataset", metavar="DATASET", help="Where a run's dataset is, if it has moved."),
    ] = None,
    no_audio: Annotated[
        bool, typer.Option("--no-audio", help="Read no dataset: no flips to hear, no features.")
    ] = False,
    fail_if: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RULE", help="Such as 'change_lo < -3'. Exits 3 if it holds for a row, 4 if inconclusive."
        ),
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Break the figures down by a column of your questions.")
    ] = None,
    scorer: Scorer = None,
    private: Annotated[
        bool, typer.Option("--private", help="Write no audio, and no text of a question or a response.")
    ] = False,
    local: Annotated[
        bool, typer.Option("--local", help="Write all text, audio and columns, for you alone and not for sharing.")
    ] = False,
) -> None:
    """Grade runs, print the paired table, and write every table, the figures and a page."""
    paths.require_runs_or_scores(runs)
    if dataset and not no_audio:
        for name in dataset:
            paths.require_dataset(name)
    from bgmbench import eval
    from bgmbench.cli.results import show_report

    with progress_bars() as progress:
        result = eval.report(
            runs,
            out,
            dataset=dataset or (),
            audio=not no_audio,
            fail_if=fail_if or (),
            by=by or (),
            scorer=scorer,
            private=private,
            local=local,
            progress=progress,
        )
    show_report(result)
    for row in result.tables["scorer"]:
        show(f"Graded by the scorer {row['scorer']}.")
    if by and result.tables["effects"]:
        show(f"See also {out / 'effects.csv'}")
    if result.tables["consistency"] and result.lead != "consistency":
        show(f"See also {out / 'consistency.csv'}")
    show(f"The report is {out / 'index.html'}")
    if verdict := result.verdict:
        for line in (f"Gate: {verdict.outcome}", *verdict.reasons):
            show(line)
        raise typer.Exit(GATE_EXITS.get(verdict.outcome, 0))


def compare(
    first: Annotated[Path, typer.Argument(metavar="RUN", help="The run before, or a table of scores.")],
    second: Annotated[Path, typer.Argument(metavar="RUN", help="The run after.")],
    scorer: Scorer = None,
) -> None:
    """Say whether the second run is more accurate under music than the first, steadier, both, neither or worse."""
    paths.require_runs_or_scores([first, second])
    from bgmbench import eval

    show(str(eval.compare(first, second, scorer=scorer)))
