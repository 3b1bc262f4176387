"""Reads a numeric answer. Values are compared exactly; units, currency and per cent signs are ignored."""

import re
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from functools import partial

from bgmbench.schemas.errors import InputError
from bgmbench.text.answers.record import AnswerType, Cell, GoldAnswer, shown
from bgmbench.text.numbers import MAX_DIGITS, Number, find_numbers
from bgmbench.text.prose.conclusions import assertions, breaks_off
from bgmbench.text.prose.mentions import Mention, Sentence, affirmed, hedged, in_main_clause, outside, sole_value
from bgmbench.text.prose.reading import read_answer
from bgmbench.text.prose.statements import Reader

MAX_NUMBER_LENGTH = 100
_REQUEST = "Give the final answer as a number."
_CELL = re.compile(r"[-+−]?[$€£]?(?!0\d)(\d[\d.,/ ]*|\.\d+)([eE][+-]\d+)?[%€]?")  # `007` is a name
_LABEL_BEFORE = re.compile(r"(?:\b(?:step|part|case|method) |[a-z]{2}|\^)\Z", re.IGNORECASE)
_LIST_MARK = re.compile(r"(?<=\n)\d{1,2}[.)] (?=\S)|\A1[.)] (?=(?s:.){1,500}\n2[.)] )")
_PRONOUN_BEFORE = re.compile(r"\b(?:no|each|this|that|which|the|every|any) \Z", re.IGNORECASE)
_PRONOUN_AFTER = re.compile(r" (?:of|more time|word|another|can|must|might|by one|moment)\b", re.IGNORECASE)
_OPERATOR_BEFORE = re.compile(
    r"(?:[\w)%] ?[+*×÷/]|[\d)] ?[-−x]|\b(?:plus|multiplied by|divided by)|√) ?\(?[€£]?\Z|\d[:,]\Z"
)
_OPERATOR_AFTER = re.compile(
    r"[π√^²³]|[:e]\d|,\d|%?(?: [a-z/]+){0,3}? ?(?:[+*×÷/]|(?<= )(?:[-−x]|plus|minus|times|divided by) ) ?\(*[-€£]?\.?\d"
)
_RESULT = re.compile(r"[=≈] ?[€£]?\Z")
_PREDICATE = re.compile(
    r"(?:\b(?:is|are|was|be|equals?|total of|leaves|leaving|gives)|:)(?: (?:about|approximately|exactly|only))? [€£]?\Z"
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:in|for|over|during|per|on|at|across|among|between|into|each|every|all|the|these|those"
    r"|of(?<!total of)|with(?<!left with)(?<!up with)|to (?!be\b)[a-z]+)"
    r"(?: (?:all|the|these|those|his|her|its|their)){0,2} [-−€£]?\w",
    re.IGNORECASE,
)
_CONSEQUENCE = re.compile(r".*, (?:and )?(?:so|therefore|thus|hence)\b")
_BOLD = re.compile(r"\*\*([^*\n]{1,60})\*\*")
_ALONE = re.compile(r"%?(?: [a-z]+)?[.!]?")
_DOUBT = re.compile(r"\b(?:maybe|perhaps|(?:could|might|may) be)\b", re.IGNORECASE)


def read_number(visible: str) -> str | None:
    """The number that a response gives as its answer, spelled by `spelled`."""
    last_line = visible.rstrip().rpartition("\n")[2]
    bold = sole_value(mention for span in _BOLD.findall(last_line)[-1:] for mention in _find(span))
    return read_answer(visible, Reader(_find, partial(_conclude, bold=bold), _REQUEST))


def read_last_number(visible: str) -> str | None:
    """The last number in digits, whatever its role."""
    last = (
        number for number in reversed(find_numbers(visible)) if re.search(r"\d", visible[number.start : number.end])
    )
    return next((spelled(number.value) for number in last), None)


def spelled(value: Fraction) -> str:
    """One spelling for each value: `1250`, `-0.75`, or `1/3` where no decimal is exact."""
    if value.denominator == 1:
        return str(value.numerator)
    try:
        return f"{Context(prec=3 * MAX_DIGITS, traps=[Inexact]).divide(Decimal(value.numerator), value.denominator):f}"
    except Inexact:
        return str(value)


def _find(text: str) -> list[Mention]:
    return [
        Mention(None if _is_operand(text, number) else spelled(number.value), number.start, number.end)
        for number in find_numbers(text)
        if _is_quantity(text, number)
    ]


def _before(pattern: re.Pattern[str], text: str, position: int) -> bool:
    return bool(pattern.search(text, max(0, position - 25), position))


def _is_quantity(text: str, number: Number) -> bool:
    if text[number.start : number.end].lower() == "one":
        return not (_before(_PRONOUN_BEFORE, text, number.start) or _PRONOUN_AFTER.match(text, number.end))
    return not (_before(_LABEL_BEFORE, text, number.start) or _LIST_MARK.match(text, number.start))


def _is_operand(text: str, number: Number) -> bool:
    return bool(_OPERATOR_AFTER.match(text, number.end)) or _before(_OPERATOR_BEFORE, text, number.start)


def _conclude(text: str, bold: str | None) -> str | None:
    """A number that opens the response alone, else the outcome of the last sentence that has numbers."""
    said = assertions(text, _find)
    numeric = [sentence for sentence in said if sentence.mentions]
    if not numeric:
        return None
    if _is_bare(said[0]):
        return sole_value(sentence.mentions[0] for sentence in numeric if _is_bare(sentence))
    return None if breaks_off(said) else _outcome(numeric[-1], bold)


def _is_bare(sentence: Sentence) -> bool:
    return any(first.start == 0 and _ALONE.fullmatch(sentence.text, first.end) for first in sentence.mentions[:1])


def _outcome(sentence: Sentence, bold: str | None) -> str | None:
    """The number that a sentence is about: its result, not its operands or circumstances ("in 4 days")."""
    text = sentence.text
    mentions = [mention for mention in affirmed(sentence) if mention.value]
    if not mentions or _DOUBT.search(text):
        return None
    results = [mention for mention in mentions if _before(_RESULT, text, mention.start)]
    if not results and sentence.mentions[-1].value is None:
        return None  # the sum was left unfinished
    consequence = _CONSEQUENCE.match(text)
    # Each preference narrows the field, unless it would leave nothing.
    mentions = [mention for mention in mentions if consequence and mention.start > consequence.end()] or mentions
    mentions = in_main_clause(text, mentions) or mentions
    mentions = [mention for mention in mentions if re.search(r"\d", text[mention.start : mention.end])] or mentions
    last_result = max((mention.start for mention in set(results).intersection(mentions)), default=0)
    mentions = [mention for mention in mentions if mention.start >= last_result]
    mentions = outside(_CIRCUMSTANCE, text, mentions) or mentions
    mentions = [mention for mention in mentions if _before(_PREDICATE, text, mention.start)] or mentions
    mentions = [mention for mention in mentions if mention.value == bold] or mentions
    return None if hedged(sentence, mentions[0]) else sole_value(mentions)


def parse_number(answer: str) -> Fraction:
    """The value of `1,250`, `-3`, `32.5`, `3/4`, `007`, `$5`, `20%` or `forty-two`."""
    text = answer.strip()
    if len(text) > MAX_NUMBER_LENGTH:
        raise InputError(f"the answer {shown(text)} is too long for a number; give the number alone")
    numbers = find_numbers(text)
    if len(numbers) == 1 and re.fullmatch(
        r"\+?[$€£¥₹]? ?# ?[%$€£¥₹]?\.?", f"{text[: numbers[0].start]}#{text[numbers[0].end :]}"
    ):
        return numbers[0].value
    if re.search(r"\d,\d", text):
        raise InputError(f"the comma in the answer {text!r} is ambiguous; write a number like 1.25 or 1250")
    raise InputError(f"the answer {text!r} is not a number; write it like 1250, -3.5 or 3/4, or use the type word")


def _from_cell(cell: Cell) -> str:
    if cell.is_ambiguous_number:
        raise InputError(
            f"`{cell.text}` may be thousands or a fraction; write it without separators or with 4 decimals"
        )
    if re.search(r"\d[eE][+-]\d", cell.text):
        raise InputError(f"`{cell.text}` may have been rounded by a spreadsheet; write the number out in full")
    return cell.text


ANSWER_TYPE = AnswerType(
    name="number",
    expected=lambda gold: spelled(parse_number(gold.answer)),
    extract=lambda response, gold: read_number(response),
    example=(GoldAnswer("96"), "She needs 96 tiles for 4 rooms.", "She needs 4."),
    request=_REQUEST,
    recognises=lambda cell: bool(_CELL.fullmatch(cell.text)),
    from_cell=_from_cell,
    has_last_number=True,
)
