"""The public graders. A bad gold answer raises `InputError`; no text in a response raises anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bgmbench.eval.grading.thinking import without_thinking
from bgmbench.schemas.errors import InputError
from bgmbench.text.answers import Instruction, parse_instructions, parse_letter, parse_number, parse_words, unknown_type
from bgmbench.text.answers.choice import read_choice
from bgmbench.text.answers.ifeval.checks import follows_loosely, follows_strictly
from bgmbench.text.answers.number import read_last_number, read_number, spelled
from bgmbench.text.answers.word import read_word

GRADER_VERSION: int = 2  # raise it with every change that can alter a grade


@dataclass(frozen=True, slots=True)
class Grade:
    """The verdict on one response."""

    correct: bool
    extracted: str | None
    """The answer that was read, or a 1 or 0 per IFEval instruction. None means unparsed, which is never correct."""


def grade(response: str, answer: str, answer_type: str, choices: Sequence[str] = ()) -> Grade:
    """Grades `response` against a gold `answer` of the type `number`, `choice`, `word` or `ifeval`.

    `choices` holds the options' texts for `choice`, and the closed set of candidates, if any, for `word`.

    >>> grade("The answer is 96 tiles for all 4 rooms.", "96", "number")
    Grade(correct=True, extracted='96')
    """
    visible = _visible(response)
    if answer_type == "ifeval":
        return _grade_instructions(visible, answer, follows_strictly)
    gold = gold_of(answer, answer_type, choices)
    if answer_type == "word":
        return _compared(gold, read_word(visible, parse_words(answer, choices), tuple(choices)))
    return _compared(gold, read_number(visible) if answer_type == "number" else read_choice(visible, tuple(choices)))


def gold_of(answer: str, answer_type: str, choices: Sequence[str]) -> str:
    """What is extracted from a right response."""
    match answer_type:
        case "number":
            return spelled(parse_number(answer))
        case "choice":
            return parse_letter(answer, choices)
        case "word":
            return parse_words(answer, choices)[0]
    raise unknown_type(answer_type)


def grade_last_number(response: str, answer: str) -> Grade:
    """A diagnostic: the usual GSM8K rule, by which the last number in digits is the answer."""
    return _compared(spelled(parse_number(answer)), read_last_number(_visible(response)))


def grade_loose(response: str, answer: str) -> Grade:
    """A diagnostic: IFEval's loose rule, which forgives asterisks, a first line and a last line."""
    return _grade_instructions(_visible(response), answer, follows_loosely)


def _visible(response: str) -> str:
    if not isinstance(response, str):
        raise InputError(f"the response is a {type(response).__name__}; give its text, or leave a failed request out")
    return without_thinking(response)


def _compared(gold: str, extracted: str | None) -> Grade:
    return Grade(extracted == gold, extracted)


def _grade_instructions(visible: str, answer: str, follows: Callable[[str, Instruction], bool]) -> Grade:
    instructions = parse_instructions(answer)
    if not visible.strip():
        return Grade(False, None)
    verdicts = [follows(visible, instruction) for instruction in instructions]
    return Grade(all(verdicts), ",".join(str(int(verdict)) for verdict in verdicts))
