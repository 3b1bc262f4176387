"""How long jobs tell their caller where they are. Notices go to the `bgmbench` logger."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all."""


def silent(stage: str, done: int, total: int) -> None:
    """Shows nothing."""


def counted(steps: Iterable[T], total: int, stage: str, progress: Progress) -> Iterator[T]:
    """Yields the steps, and reports each one to `progress` once it has been used."""
    if total:
        progress(stage, 0, total)
    for done, step in enumerate(steps, 1):
        yield step
        progress(stage, done, total)
