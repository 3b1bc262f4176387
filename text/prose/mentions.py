"""Mentions of candidate answers, and what the words around one do to it: negate it, hedge it or set it aside.

Every pattern here looks at a bounded stretch of text, so the time stays linear in the response.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple


class Mention(NamedTuple):
    """A candidate answer and where it stands."""

    value: str | None
    """None where it has an answer's form but can be none: an operand, or a letter past the last option."""
    start: int
    end: int


class Sentence(NamedTuple):
    text: str
    mentions: list[Mention]


Finder = Callable[[str], list[Mention]]

CONCLUDING = re.compile(r"\b(?:so|therefore|thus|hence|in conclusion|in summary|overall|this means)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"""(?:[.!?]["')]?(?= |$)|\n)(?!\s?[Oo]r\b)""")
_NEGATION = re.compile(
    r"(?:\b(?:not|cannot|never|neither|nor|no longer|than|instead of|except|unlike"
    r"|rules? out|ruled out|eliminates?|excludes?|left the)|n't|≠)"
    r"(?: (?:think|believe|sure|certain|say|know|tell)(?: (?!but\b|so\b)[\w']+){0,6}"
    r"|(?: (?:be|been|in|at|to|the|an?|go|have|equal|really|actually|located|choose|pick|select|answer)){0,4})"
    r""" ["'(]?\Z""",
    re.IGNORECASE,
)
_REJECTION = re.compile(
    r"""["')]? ?(?:[-–—:,(] ?)?(?:(?:is|are|was|seems|would be|can be|this is|which is) (?:also |clearly )?)?"""
    r"(?:incorrect|wrong|ruled out|eliminated|not (?:the )?(?:correct|right|answer|it)\b(?! because))"
    r"""|["')]? (?:(?:is|are|was|does) not|isn't|aren't|doesn't|cannot|can't)\b""",
    re.IGNORECASE,
)
_OR = r"or|and/or|(?:but |although |though )?(?:maybe|perhaps|possibly)|(?:but|although|though) it (?:could|might|may)"
_JOINT = re.compile(
    rf"""["')]?(?P<unit>%?(?: [\w']+){{0,3}}?)[,.?]?\s?\(?(?:(?P<or>{_OR})"""
    r"|and|to(?= \S*$)|[/&–~-]|(?P<comma>(?:(?<=,)|(?<=, ))(?! ?it\b)))"
    r"(?: (?:maybe|perhaps|possibly|else|also|even|it|it's|is|could|might|be|in|the|an?)){0,4}"
    r""" ?["'(€£]?""",
    re.IGNORECASE,
)
_LIST_GOES_ON = re.compile(r"""["')]?(?: ?[,.!?]| ?$| (?:and|or)\b)""")
_OWN_CLAUSE = re.compile(
    r"""["')]? (?:is|was|has|does) (?!(?:also|equally|correct|right|possible|as well|too\W*$)\b)\w""", re.IGNORECASE
)
_UNIT = re.compile(r" ?(%|[^\W\d]+)")
_ASIDE = re.compile(
    r"\b(?:before|after) the \w+(?= (?:the|it|he|she)\b)|\bfrom (?:the )?\w+(?= (?:in)?to\b)"
    r"|\b(?:because|since|although|though|whereas|while|if|unless|when|before|after|prior to|from|which|given that"
    r"|as (?:it|she|he|they|there|the)|previously|earlier|initially|originally)\b(?:[^,;]|,(?=\d))*"
    r"|(?<=\w )\((?![A-Za-z]\))[^()]*",
    re.IGNORECASE,
)


def longest_first(mentions: Iterable[Mention]) -> list[Mention]:
    """The mentions in order and without overlaps: the earlier wins, then the longer, then the first given."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def sentences(text: str, mentions: Sequence[Mention]) -> Iterator[Sentence]:
    """Splits `text` and its mentions into sentences. A full stop inside a mention ("St. Louis") ends none."""
    start = first = following = 0
    for end in [*(stop.end() for stop in _SENTENCE_END.finditer(text)), len(text)]:
        while following < len(mentions) and mentions[following].end <= end:
            following += 1
        if following < len(mentions) and mentions[following].start < end:
            continue
        if words := text[start:end].strip():
            shift = text.index(words[0], start)
            own = [Mention(value, left - shift, right - shift) for value, left, right in mentions[first:following]]
            yield Sentence(words, own)
        start, first = end, following


def affirmed(sentence: Sentence) -> list[Mention]:
    """The mentions that are not negated ("not B", "neither A nor B") or rejected ("A and B are wrong")."""
    text = sentence.text
    return [
        mention
        for run in _runs(sentence)
        if not _NEGATION.search(text, max(0, run[0].start - 60), run[0].start)
        and not _REJECTION.match(text, run[-1].end)
        for mention in run
    ]


def hedged(sentence: Sentence, mention: Mention) -> bool:
    """Whether `mention` is one of several, as in "A or B", "5 to 7" and "(A) iron and (B) copper"."""
    return any(mention in run and len({other.value for other in run}) > 1 for run in _runs(sentence))


def outside(asides: re.Pattern[str], text: str, mentions: list[Mention]) -> list[Mention]:
    """The mentions that start outside every match of `asides`."""
    covered = bytearray(len(text))
    for aside in asides.finditer(text):
        covered[aside.start() : aside.end()] = b"\1" * len(aside[0])
    return [mention for mention in mentions if not covered[mention.start]]


def in_main_clause(text: str, mentions: list[Mention]) -> list[Mention]:
    """The mentions outside reasons, conditions, brackets and accounts of what came before."""
    return outside(_ASIDE, text, mentions)


def sole_value(mentions: Iterable[Mention]) -> str | None:
    """The value on which all the mentions agree."""
    values = {mention.value for mention in mentions}
    return values.pop() if len(values) == 1 else None


def _runs(sentence: Sentence) -> list[list[Mention]]:
    """Groups mentions that stand or fall together: a list, or a letter and its option's text."""
    runs = [[mention] for mention in sentence.mentions[:1]]
    for left, right in pairwise(sentence.mentions):
        if _joined(sentence.text, left, right):
            runs[-1].append(right)
        else:
            runs.append([right])
    return runs


def _joined(text: str, left: Mention, right: Mention) -> bool:
    if left.value == right.value and right.start - left.end <= 3:
        return True
    joint = _JOINT.fullmatch(text, left.end, right.start) if right.start - left.end < 80 else None
    if not joint or _REJECTION.match(text, left.end):
        return False
    if joint["comma"] is not None:
        return not joint["unit"] and bool(_LIST_GOES_ON.match(text, right.end))
    if joint["or"]:  # "120 minutes, or 2 hours" says one thing twice
        unit = _UNIT.match(text, right.end)
        restated = text[left.end - 1].isdigit() and joint["unit"] and unit and unit[1][:3] not in joint["unit"]
        return not restated
    if ", and " in joint[0] and _OWN_CLAUSE.match(text, right.end):  # "4, and 2 is too few"
        return False
    return not re.search(r"\b(?:is|are|was)\b", joint["unit"])
