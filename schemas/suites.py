"""The suites: sets of problems whose sound is the question. Building and reporting both read this list."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    """What a dataset's manifest means when it names a suite."""

    name: str
    tables: tuple[str, ...]
    """The tables that a report of it has. The report opens with the first."""
    probes: tuple[str, ...] = ()
    """The probes that every run of it asks, because its tables need them."""


SUITES = {
    suite.name: suite
    for suite in (
        Suite("choose", ("dimensions", "candidates", "positions", "choose_music")),
        Suite("paradox", ("paradox", "paradox_music")),
        Suite("listen", ("listening", "errors"), probes=("text", "no_audio", "noise_only")),
    )
}
