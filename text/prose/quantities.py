"""Reads a number from prose that states no answer: the outcome of the last sentence that has one."""

import re
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from itertools import pairwise

from bgmbench.text.numbers import MAX_DIGITS, Number, find_numbers
from bgmbench.text.prose.mentions import (
    ADVERB,
    CONCLUDING,
    Finder,
    Mention,
    Sentence,
    follows,
    hedged,
    outside,
    sole_value,
)
from bgmbench.text.prose.passages import assertions, before_break, before_explanation, breaks_off
from bgmbench.text.prose.scopes import REASON, affirmed


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_LABEL_BEFORE = _pattern(r"(?:\b(?:step|part|case|method) |[a-z]{2}|\^)\Z")
_LIST_MARK = re.compile(r"(?<=\n)\d{1,2}[.)] (?=\S)|\A1[.)] (?=(?s:.){1,500}\n2[.)] )")
_PRONOUN_BEFORE = _pattern(r"\b(?:no|each|this|that|which|the|every|any|another) \Z")
_DESCRIBED_ONE = _pattern(r"\ban? (?:\w+ly |very )?(?!mere|single)\w+ one(?= ?[.,!?]|\Z)")
_PRONOUN_AFTER = _pattern(r" (?:of|more time|word|another|can|must|might|by one|moment|way)\b")
_OPERATOR_BEFORE = _pattern(
    r"(?:[\w)%] ?[+*×÷/]|[\d)] ?[-−x]|\b(?:plus|multiplied by|divided by)|√) ?\(?[€£]?\Z|\d[:,]\Z"
)
_OPERATOR_AFTER = _pattern(
    r"[π√^²³]|[:e]\d|,\d|%?(?: [a-z/]+){0,3}? ?(?:[+*×÷/]|(?<= )(?:[-−x]|plus|minus|times|divided by) ) ?\(*[-€£]?\.?\d"
)
_PER_CENT = _pattern(r" ?(?:%|per ?cent\b)")

_JUST = rf"(?: (?:{ADVERB}|an?|about|around|only|us|you|him|her|them|with|[a-z] =)){{0,3}} ?[€£]?\Z"
_RESULT = _pattern(
    r"(?:[=≈→]|\b(?:equals?|equal to|gives|giving|yields|yielding|leaves|leaving|making|totals|totall?ing"
    r"|(?:we|to|you) get"
    rf"|for a total of|(?:results?|resulting) in|(?:comes?|works?|adds?|amounts?|rounds?|totals)(?: \w+)? to"
    rf"|(?:arrives?|comes? out) at)){_JUST}"
)
_PREDICATE = _pattern(rf"(?:\b(?:is|are|was|were|be|makes?|total of|(?:it|that|there|he|she)'s)|:){_JUST}")
_CONSEQUENCE = _pattern(r".*(?:,? (?:and )?(?:so(?! far| that )|therefore|thus|hence)\b|\b(?:which|this|that) means\b)")
_ASIDE = _pattern(rf"{REASON}|\b(?:before|after) (?![€£]?\d)(?:[^,;=]|,(?=\d))*+|(?<=\w )\([^()]*+")
_GIVEN = _pattern(
    r"\b(?:the|these|those|his|its|their|all|each|every|(?:of|for|to|with|from|and|than) her)"
    r"(?: (?:first|last|next|other|remaining|extra|original|initial|current|same|full|entire|whole))? [€£]?\d"
    r"|(?<!\bit)(?<!that)(?<!there)(?<!he)'s \d|#\d|\b(?:day|week|year|month|grade|round|page) \d|\b\d+-[a-z]"
    r"|\b\d+ ?[ap]\.?m\b"
)
_CIRCUMSTANCE = _pattern(
    r"\b(?:in|for|over|during|per|on|at|across|among|between|into|by|from|after|before|within|until|about(?<!is about)"
    r"|of(?<!total of)|with(?<!left with)(?<!up with)|(?:add|subtract|multiply|divide)(?:ing)?"
    r"|(?:from|by|for) [a-z]+ing"
    r"|(?<!\bneeds )(?<!\bneed )(?<!\bhas )(?<!\bhave )(?<!\bable )to(?: (?!be\b)[a-z]+(?: a total of)?)?) [€£]?\d"
)
_RESTATEMENT = _pattern(r"(?:\bwhich|\bthat is,|, or)\b.*|, [€£]?\d")
_AFTER_A_RESULT = _pattern(rf"{_RESTATEMENT.pattern}|\b(?:to|that|who) [^,;]*+")
_SUBJECT = _pattern(r"(?:\A|(?<=, )|(?<=so )|(?<=that ))[€£]?\w+(?=(?: (?!and\b|but\b|or\b)[a-z']+){2,8} [€£]?\d)")
_REMARK = _pattern(
    r"\W?(?:note\b|this assumes|(?:to |let me |let's |we can )?(?:double.)?(?:check|verify|confirm)\b"
    r"|(?:but|however),? if\b)"
)
_ALONE = _pattern(r"%?(?: [a-z]+)?[.!]?")
_DOUBT = _pattern(r"\b(?:maybe|perhaps|(?:could|might|may) be)\b")


def spelled(value: Fraction) -> str:
    """One spelling for each value: `1250`, `-0.75`, or `1/3` where no decimal is exact."""
    if value.denominator == 1:
        return str(value.numerator)
    try:
        return f"{Context(prec=3 * MAX_DIGITS, traps=[Inexact]).divide(Decimal(value.numerator), value.denominator):f}"
    except Inexact:
        return str(value)


def find_quantities(text: str, gold: Fraction) -> list[Mention]:
    """The numbers of `text` that count something. "0.45, or 45%" is one value: 45, unless `gold` is 0.45."""
    numbers = [number for number in find_numbers(text) if _is_quantity(text, number)]
    values = {number.start: number.value for number in numbers}
    for left, right in pairwise(numbers) if _PER_CENT.search(text) else ():
        for share, percentage in ((left, right), (right, left)):
            if right.start - left.end < 30 and _is_restated(text, share, percentage):
                values[share.start] = values[percentage.start] = gold if share.value == gold else percentage.value
    return [Mention(None if _is_operand(text, n) else spelled(values[n.start]), n.start, n.end) for n in numbers]


def outcome(text: str, find: Finder, bold: str | None) -> str | None:
    """The number that the prose arrives at, or None. `bold` is the value that its last line stresses."""
    said = assertions(text, find)
    if said and _is_bare(said[0]):
        return sole_value(sentence.mentions[0] for sentence in said if _is_bare(sentence))
    if breaks_off(said):
        said = before_break(said, _claims)
    elif (lead := before_explanation(said)) and _claims(lead[-1]) and not any(map(_goes_on, said[len(lead) :])):
        said = lead
    numeric = [sentence for sentence in said if sentence.mentions]
    while len(numeric) > 1 and _is_remark(numeric[-1]):
        numeric.pop()
    return _outcome(numeric[-1], bold) if numeric else None


def _is_quantity(text: str, number: Number) -> bool:
    if text[number.start : number.end].lower() == "one":
        described = _DESCRIBED_ONE.search(text, max(0, number.start - 30), number.end + 2)  # "a tough one"
        if described and described.end() == number.end:
            return False
        return not (follows(_PRONOUN_BEFORE, text, number) or _PRONOUN_AFTER.match(text, number.end))
    return not (follows(_LABEL_BEFORE, text, number) or _LIST_MARK.match(text, number.start))


def _is_operand(text: str, number: Number) -> bool:
    return bool(_OPERATOR_AFTER.match(text, number.end)) or follows(_OPERATOR_BEFORE, text, number)


def _is_restated(text: str, share: Number, percentage: Number) -> bool:
    if not _PER_CENT.match(text, percentage.end) or _PER_CENT.match(text, share.end):
        return False
    return 100 * share.value == percentage.value and not _is_operand(text, share)


def _is_bare(sentence: Sentence) -> bool:
    return any(first.start == 0 and _ALONE.fullmatch(sentence.text, first.end) for first in sentence.mentions[:1])


def _claims(sentence: Sentence) -> list[Mention]:
    return [mention for mention in affirmed(sentence) if mention.value and follows(_PREDICATE, sentence.text, mention)]


def _goes_on(sentence: Sentence) -> bool:
    return not _REMARK.match(sentence.text) and ("=" in sentence.text or bool(CONCLUDING.search(sentence.text)))


def _is_remark(sentence: Sentence) -> bool:
    """Whether a sentence only checks the answer, or repeats what was given."""
    return bool(_REMARK.match(sentence.text)) or not outside(_GIVEN, sentence, sentence.mentions)


def _outcome(sentence: Sentence, bold: str | None) -> str | None:
    """The number that a sentence is about: its result, not its operands or circumstances ("in 4 days")."""
    text = sentence.text
    mentions = [mention for mention in affirmed(sentence) if mention.value]
    if not mentions or _DOUBT.search(text):
        return None
    results = {mention for mention in mentions if follows(_RESULT, text, mention)}
    if not results and outside(_ASIDE, sentence, sentence.mentions[-1:]) and sentence.mentions[-1].value is None:
        return None  # the sum was left unfinished

    # Each preference narrows the field, unless it would leave nothing.
    consequence = _CONSEQUENCE.match(text)
    mentions = [mention for mention in mentions if consequence and mention.start >= consequence.end()] or mentions
    mentions = outside(_ASIDE, sentence, mentions) or mentions
    if computed := [mention for mention in mentions if mention in results]:
        later = [mention for mention in mentions if mention.start > computed[-1].start]
        mentions = [each for each in outside(_AFTER_A_RESULT, sentence, later) if follows(_PREDICATE, text, each)]
        mentions = mentions or computed[-1:]
    mentions = outside(_GIVEN, sentence, mentions) or mentions
    mentions = [mention for mention in mentions if mention.value == bold] or mentions
    for background in (_CIRCUMSTANCE, _RESTATEMENT):
        mentions = outside(background, sentence, mentions) or mentions
    mentions = [mention for mention in mentions if follows(_PREDICATE, text, mention)] or mentions
    mentions = [mention for mention in mentions if re.search(r"\d", text[mention.start : mention.end])] or mentions
    mentions = outside(_SUBJECT, sentence, mentions) or mentions
    return None if hedged(sentence, mentions[0]) else sole_value(mentions)
