"""What the commands that get responses print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bgmbench.cli.console import notices, show, show_problems
from bgmbench.schemas.errors import InputError
from bgmbench.text.markup import time_span

if TYPE_CHECKING:
    from bgmbench.eval import RunResult, Smoke

EXAMPLES = 10


def show_outcome(outcome: "RunResult | InputError", dry_run: bool) -> bool:
    """Shows how one model's run ended, and returns whether all went well."""
    if isinstance(outcome, InputError):
        show_problems(outcome.problems)
        return False
    if outcome.smoke:
        return _show_smoke(outcome, outcome.smoke)
    folder, missing = outcome.folder, f"{outcome.missing:,} requests"
    if dry_run:
        show(f"{folder}: {missing} to make, with {outcome.missing_audio_minutes:,.1f} minutes of audio. None was made.")
    elif outcome.missing > outcome.failed:
        show_problems([f"{folder}: --max-requests is used up with {missing} missing; the same command goes on"])
    elif outcome.missing:
        show_problems([f"{folder}: {missing} failed and are missing; the same command asks for them again"])
    else:
        show(f"The run is in {folder} ({outcome.asked:,} new responses)")
    return dry_run or not outcome.missing


def show_examples(kind: str, lines: Sequence[str]) -> None:
    """Shows the first few lines, and how many more there are."""
    for line in lines[:EXAMPLES]:
        show(f"{kind}: {line}", notices)
    if len(lines) > EXAMPLES:
        show(f"... and {len(lines) - EXAMPLES:,} more {kind}", notices)


def _show_smoke(result: "RunResult", smoke: "Smoke") -> bool:
    show(
        f"{result.folder}: the smoke test made {smoke.asked:,} requests in {time_span(smoke.seconds)}, and stored none."
    )
    show_examples("to look at", smoke.doubtful)
    show_examples("failed", smoke.failures)
    audio = f"{result.missing_audio_minutes:,.1f} minutes of audio"
    show(f"The full run has {result.missing:,} requests to make, with {audio}.")
    if smoke.projected_seconds:
        span = " to ".join(dict.fromkeys(map(time_span, smoke.projected_seconds)))
        show(f"  Time: roughly {span}, at this pace. With full batches, a server can be several times as fast.")
    for name, rate in {"Truncated": smoke.truncated, "Unparsed": smoke.unparsed}.items():
        if rate:
            show(f"  {name}: {rate.pct:.0f}% (95% interval {rate.low:.0f}% to {rate.high:.0f}%)")
    if smoke.items:
        show(f"  The rates rest on {smoke.items} items, chosen for their length, so they show only gross faults.")
    if smoke.failures:
        show_problems([f"{result.folder}: {result.failed:,} of the smoke test's {smoke.asked:,} requests failed"])
    if smoke.asked < smoke.planned:
        show_problems(
            [f"{result.folder}: --max-requests is used up, and the smoke test has {smoke.planned:,} requests"]
        )
    return not smoke.failures and smoke.asked == smoke.planned
