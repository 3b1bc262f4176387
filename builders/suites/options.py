"""Dealing a question's written options, so that neither a letter nor a label is right more often than another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from bgmbench.builders.suites.tasks import ProblemContext
from bgmbench.schemas.items import with_options
from bgmbench.schemas.records import draw
from bgmbench.text.answers.choice import ANSWER_TYPE as CHOICE


@dataclass(frozen=True)
class Options:
    """A question's written options, in the order in which they are lettered."""

    choices: tuple[str, ...]
    label: str
    """The right choice, which the task's audio must then show."""

    @property
    def answer(self) -> str:
        """The right letter."""
        return self.letter(self.label)

    def letter(self, label: str) -> str:
        return ascii_uppercase[self.choices.index(label)]

    def instruction(self, question: str) -> str:
        """The question, its lettered options, and the request for a letter."""
        return f"{with_options(question, self.choices)}\n{CHOICE.request}"


def deal(context: ProblemContext, labels: Sequence[str]) -> Options:
    """A problem's options, the same in every attempt.

    Of n labels, each label and each letter is right once in n problems, and each pairing of the two once in n².
    """
    count = len(labels)
    right = context.balanced(count, "label")
    shift = replace(context, number=context.number // count).balanced(count, "letter")
    wrong = (label for label in labels if label != labels[right])
    choices = sorted(wrong, key=lambda label: draw(context.maker.seed, context.problem, "options", label))
    choices.insert((right + shift) % count, labels[right])
    return Options(tuple(choices), labels[right])
