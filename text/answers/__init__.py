"""Parses gold answers, for the builders that check them and the graders that use them.

A gold answer is read strictly: what could mean two things raises `InputError`, with the cure in one line.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from importlib.resources import files
from string import ascii_uppercase
from typing import Any

from bgmbench.schemas.errors import InputError
from bgmbench.text.numbers import find_numbers

ANSWER_TYPES = ("number", "choice", "word", "ifeval")
MAX_NUMBER_LENGTH = 100

INSTRUCTION_ARGUMENTS: Mapping[str, tuple[str, ...]] = {
    "change_case:capital_word_frequency": ("capital_relation", "capital_frequency"),
    "change_case:english_capital": (),
    "change_case:english_lowercase": (),
    "combination:repeat_prompt": ("prompt_to_repeat",),
    "combination:two_responses": (),
    "detectable_content:number_placeholders": ("num_placeholders",),
    "detectable_content:postscript": ("postscript_marker",),
    "detectable_format:constrained_response": (),
    "detectable_format:json_format": (),
    "detectable_format:multiple_sections": ("section_spliter", "num_sections"),
    "detectable_format:number_bullet_lists": ("num_bullets",),
    "detectable_format:number_highlighted_sections": ("num_highlights",),
    "detectable_format:title": (),
    "keywords:existence": ("keywords",),
    "keywords:forbidden_words": ("forbidden_words",),
    "keywords:frequency": ("keyword", "relation", "frequency"),
    "keywords:letter_frequency": ("letter", "let_relation", "let_frequency"),
    "language:response_language": ("language",),
    "length_constraints:nth_paragraph_first_word": ("num_paragraphs", "nth_paragraph", "first_word"),
    "length_constraints:number_paragraphs": ("num_paragraphs",),
    "length_constraints:number_sentences": ("relation", "num_sentences"),
    "length_constraints:number_words": ("relation", "num_words"),
    "punctuation:no_comma": (),
    "startend:end_checker": ("end_phrase",),
    "startend:quotation": (),
}


@dataclass(frozen=True)
class Instruction:
    """One IFEval instruction, with its arguments in the order of `INSTRUCTION_ARGUMENTS`."""

    id: str
    arguments: tuple[Any, ...]


def check_answer(answer: str, answer_type: str, choices: Sequence[str] = ()) -> None:
    """Raises `InputError` unless responses can be graded against `answer`."""
    match answer_type:
        case "number":
            parse_number(answer)
        case "choice":
            parse_letter(answer, choices)
        case "word":
            parse_words(answer, choices)
        case "ifeval":
            parse_instructions(answer)
        case _:
            raise unknown_type(answer_type)


def unknown_type(answer_type: str) -> InputError:
    return InputError(f"unknown answer type {answer_type!r}; use one of {', '.join(ANSWER_TYPES)}")


def parse_number(answer: str) -> Fraction:
    """The value of `1,250`, `-3`, `32.5`, `3/4`, `007`, `$5`, `20%` or `forty-two`."""
    text = _stripped(answer)
    if len(text) > MAX_NUMBER_LENGTH:
        raise InputError(f"the answer {_shown(text)} is too long for a number; give the number alone")
    numbers = find_numbers(text)
    if len(numbers) == 1 and re.fullmatch(
        r"\+?[$€£¥₹]? ?# ?[%$€£¥₹]?\.?", _blanked(text, numbers[0].start, numbers[0].end)
    ):
        return numbers[0].value
    if re.search(r"\d,\d", text):
        raise InputError(f"the comma in the answer {text!r} is ambiguous; write a number like 1.25 or 1250")
    raise InputError(f"the answer {text!r} is not a number; write it like 1250, -3.5 or 3/4, or use the type word")


def parse_letter(answer: str, choices: Sequence[str] = ()) -> str:
    """The capital letter meant by `B`, `b`, `(B)` or `B.`."""
    _check_choices(choices)
    if len(choices) > len(ascii_uppercase):
        raise InputError(f"{len(choices)} choices cannot be lettered; give at most {len(ascii_uppercase)}")
    letters = ascii_uppercase[: len(choices) or None]
    found = re.fullmatch(r"\(?([A-Za-z])\)?\.?", _stripped(answer))
    if not found or found[1].upper() not in letters:
        raise InputError(f"the answer {_shown(answer)} names no choice; give a letter from A to {letters[-1]}")
    return found[1].upper()


def parse_words(answer: str, choices: Sequence[str] = ()) -> tuple[str, ...]:
    """The accepted alternatives of `sofa|couch`. Where there are choices, one of them must be accepted."""
    _check_choices(choices)
    words = tuple(word.strip() for word in _stripped(answer).split("|"))
    if not all(any(character.isalnum() for character in word) for word in words):
        raise InputError(f"the answer {_shown(answer)} lacks a word; write it like sofa, or sofa|couch")
    if choices and not {word.casefold() for word in words} & {choice.strip().casefold() for choice in choices}:
        raise InputError(f"the answer {_shown(answer)} is not among the choices; add it, or leave the choices out")
    return words


def parse_instructions(answer: str) -> tuple[Instruction, ...]:
    """The instructions of an IFEval answer. Arguments that an instruction does not use are ignored."""
    try:
        record = json.loads(_stripped(answer))
    except (ValueError, RecursionError):
        record = None
    match record:
        case {"instruction_id_list": [_, *_] as ids, "kwargs": list(kwargs)} if len(ids) == len(kwargs):
            return tuple(map(_instruction, ids, kwargs))
    raise InputError(
        f"the answer {_shown(answer)} is not IFEval JSON; give one kwargs object per id, as in "
        '{"instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}'
    )


def _instruction(instruction_id: object, kwargs: object) -> Instruction:
    if not isinstance(instruction_id, str) or instruction_id not in INSTRUCTION_ARGUMENTS:
        raise InputError(f"unknown IFEval instruction {_shown(instruction_id)}; use an id listed in docs/grading.md")
    if not isinstance(kwargs, dict | None):
        raise InputError(f"the kwargs of {instruction_id} are {_shown(kwargs)}; give a JSON object")
    arguments = []
    for name in INSTRUCTION_ARGUMENTS[instruction_id]:
        value = (kwargs or {}).get(name)
        if isinstance(value, float) and value.is_integer():  # tables with nulls turn counts into floats
            value = int(value)
        wanted, fits = _argument_rule(name)
        if not fits(value):
            raise InputError(f"{instruction_id} has {name} = {_shown(value)}; give {wanted}")
        arguments.append(value.strip() if isinstance(value, str) else value)
    return Instruction(instruction_id, tuple(arguments))


def _argument_rule(name: str) -> tuple[str, Callable[[Any], bool]]:
    if name.endswith("relation"):
        return "'at least' or 'less than'", lambda value: value in ("at least", "less than")
    if name.startswith(("num_", "nth_")) or name.endswith("frequency"):
        least = int(name.startswith("nth_"))
        return f"a whole number from {least}", lambda value: type(value) is int and value >= least
    if name in ("keywords", "forbidden_words"):
        return "a list of words", lambda value: isinstance(value, list) and bool(value) and all(map(_is_text, value))
    if name == "letter":
        return "one character", lambda value: _is_text(value) and len(value.strip()) == 1
    if name == "language":
        return "a code that langdetect knows, such as fr or zh-cn", lambda value: value in _languages()
    return "some text", _is_text


@cache
def _languages() -> tuple[str, ...]:
    return tuple(profile.name for profile in (files("langdetect") / "profiles").iterdir())


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _check_choices(choices: Sequence[str]) -> None:
    if isinstance(choices, str) or not all(isinstance(choice, str) for choice in choices):
        raise InputError(f"the choices are {_shown(choices)}; give a list of strings")


def _stripped(answer: object) -> str:
    if not isinstance(answer, str):
        raise InputError(f"the answer is {_shown(answer)}; give it as a string")
    return answer.strip()


def _blanked(text: str, start: int, end: int) -> str:
    return f"{text[:start]}#{text[end:]}"


def _shown(value: object) -> str:
    shown = repr(value)
    return shown if len(shown) <= 50 else f"{shown[:47]}..."
