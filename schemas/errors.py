"""The one exception that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user can put right. Each problem is one line: the file, the place and the cure."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Problems(list[str]):
    """Collects problems, so that a user hears of them all at once."""

    @contextmanager
    def collecting(self, place: str = "") -> Iterator[None]:
        """Catches an `InputError`, and adds its problems, each after `place`."""
        try:
            yield
        except InputError as error:
            self.extend(f"{place}: {problem}" if place else problem for problem in error.problems)

    def raise_any(self) -> None:
        """Raises the problems as one `InputError`, if there are any."""
        if self:
            raise InputError(*dict.fromkeys(self))
