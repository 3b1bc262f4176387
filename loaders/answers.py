"""What a row of a user's table means by its answer. Where it could mean two things, it is refused."""

import json
import re
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple, cast, get_args

from bgmbench.loaders.user_tables import Row, as_text
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.items import AnswerType
from bgmbench.schemas.records import suggest
from bgmbench.text.answers import check_answer

_NUMBER = re.compile(r"[-+−]?[$€£]?(?!0\d)(\d[\d.,/ ]*|\.\d+)([eE][+-]\d+)?[%€]?")  # `007` is a name


class Gold(NamedTuple):
    answer: str
    answer_type: AnswerType
    choices: tuple[str, ...]


def gold_of(row: Row) -> Gold:
    value, choices = row.cells["answer"], choices_of(row)
    answer = "|".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
    answer_type = _answer_type(row, answer, choices)
    if answer_type != "ifeval" and (isinstance(value, dict) or "\n" in answer):
        raise InputError("`answer` holds a structure or several lines; give the final answer alone")
    if answer_type == "choice":
        answer = _letter(answer, choices, value if type(value) is int else None)
    if answer_type == "number" and row.is_ambiguous_number("answer"):
        raise InputError(f"`{answer}` may be thousands or a fraction; write it without separators or with 4 decimals")
    if answer_type == "number" and re.search(r"\d[eE][+-]\d", answer):
        raise InputError(f"`{answer}` may have been rounded by a spreadsheet; write the number out in full")
    check_answer(answer, answer_type, choices)
    return Gold(answer, answer_type, choices)


def choices_of(row: Row) -> tuple[str, ...]:
    """From `choices`, or else from a column for each option: `A`, `option_a` or `choice_a`, and so on."""
    text = row.text("choices")
    try:
        values = json.loads(text) if text.startswith("[") and text.endswith("]") else text.split("|")
    except ValueError:
        values = text.split("|")
    if not text:
        columns = [name for a in ascii_lowercase for name in (a, f"option_{a}", f"choice_{a}") if name in row.cells]
        values = [row.text(name) for name in columns] if [name[-1] for name in columns[:2]] == ["a", "b"] else []
        while values and not values[-1]:
            values.pop()
    choices = tuple(map(as_text, values))
    if not all(choices) or len(choices) == 1 or len(choices) > len(ascii_uppercase):
        raise InputError('`choices` needs 2 to 26 options, none empty; write them as red|green or ["red", "green"]')
    return choices


def _answer_type(row: Row, answer: str, choices: tuple[str, ...]) -> AnswerType:
    if stated := row.text("answer_type").lower():
        if stated not in get_args(AnswerType):
            raise InputError(f"`answer_type` is `{stated}`; {suggest(stated, list(get_args(AnswerType)))}")
        return cast(AnswerType, stated)
    if answer.startswith("{") and "instruction_id_list" in answer:
        return "ifeval"
    if not choices and re.fullmatch(r"\(?[A-J]\)?", answer):
        raise InputError(f"the answer `{answer}` has no options; add `choices`, or set `answer_type` to choice or word")
    return "choice" if choices else "number" if _NUMBER.fullmatch(answer) else "word"


def _letter(answer: str, choices: tuple[str, ...], integer: int | None) -> str:
    """An answer may give the option's letter or its text, but not mean a different option by each."""
    meant = {letter for letter, text in zip(ascii_uppercase, choices, strict=False) if text.lower() == answer.lower()}
    if (bare := answer.strip("(). ").upper()) in list(ascii_uppercase[: len(choices) or None]):
        meant.add(bare)
    if meant and integer is not None and 0 <= integer < len(choices):  # a program may have stored an index
        meant.add(ascii_uppercase[integer])
    if len(meant) != 1:
        fault = "could mean several options" if meant else "is no option's letter or text"
        raise InputError(f"the answer `{answer}` {fault}; write its letter in brackets, such as (B)")
    return meant.pop()
