"""Reads a choice or a word from prose that states no answer.

The evidence is ranked: a verdict ("B is correct"), an opening answer ("Yes, because ..."), a conclusion ("so it is
copper"), a plain claim ("she is in the garden"), a mention in the first or last sentence. The best kind that is
present decides, and gives no answer if it points two ways. Working that breaks off has reached no conclusion.
"""

import re
from itertools import takewhile

from bgmbench.text.prose.mentions import (
    CONCLUDING,
    Finder,
    Mention,
    Sentence,
    affirmed,
    hedged,
    in_main_clause,
    sentences,
    sole_value,
)
from bgmbench.text.prose.statements import opens_with_mention

_TASK = re.compile(r"\b(?:how|what|which|where|who)\b(?!.*\b(?:you|help|else)\b)", re.IGNORECASE)
_APOLOGY = re.compile(r"(?:\bcannot|n't|\bnot|\bunable to) (?:hear|understand|tell|answer|determine)\b", re.IGNORECASE)
_FINISHED = re.compile(r"""(?:[.!]["')]?|answer is:?|[^\x00-\u2bff]|[\u2600-\u27bf])\Z""")  # the last two are emoji
_LAST_WORDS = re.compile(r"""["')%]?(?: (?!(?:and|or|is|of|to|by|from|the|an?)\b)[^\W\d]+){0,3}""")
_OTHERS = re.compile(r"\b(?:others?|explanation|why)\b", re.IGNORECASE)
_ENDING = 3  # sentences; pleasantries may follow a conclusion, but further working may not
_DOUBT = re.compile(r"\b(?:(?:could|might|may) (?:also )?be|whether|either|maybe|perhaps)\b", re.IGNORECASE)
_VERDICT = re.compile(
    r"""["')]? ?(?:(?:is|seems|must be) (?:the )?|[-–—:(] ?(?:This is )?)"""
    r"(?:correct|right answer|best (?:answer|option|choice|fit)|answer|most (?:accurate|appropriate))\b",
    re.IGNORECASE,
)
_STANDS_ALONE = re.compile(r"""["')]?(?: ?[,.:;!(–—-]| ?$| (?:because|since|as)\b)""")
_CLAIM = re.compile(
    r"(?:\b(?:is|are|be|to be)|'s)(?: (?:now|still|currently|located|most|likely|probably|in|at|the|an?)){0,4}"
    r""" ["'(]?\Z""",
    re.IGNORECASE,
)
_LATEST = re.compile(r"^.*\b(?:now|then|finally|currently)\b", re.IGNORECASE)


def assertions(text: str, find: Finder) -> list[Sentence]:
    """The sentences that may hold an answer: no questions or apologies, and nothing before the restated task."""
    kept: list[Sentence] = []
    for sentence in sentences(text, find(text)):
        if sentence.text.endswith("?"):
            if _TASK.search(sentence.text[-200:]):
                kept.clear()
        elif not _APOLOGY.search(sentence.text):
            kept.append(sentence)
    return kept


def breaks_off(said: list[Sentence]) -> bool:
    """Whether several sentences stop in the middle of one, other than just after a candidate."""
    if len(said) < 2 or _FINISHED.search(said[-1].text[-12:]):
        return False
    text, mentions = said[-1]
    return not (mentions and _LAST_WORDS.fullmatch(text, mentions[-1].end))


def conclusion(text: str, find: Finder) -> str | None:
    """The candidate that the prose settles on, or None."""
    said = assertions(text, find)
    if verdicts := [mention for sentence in said for mention in _verdicts(sentence)]:
        return sole_value(verdicts)
    if said and _is_opening_answer(said):
        return said[0].mentions[0].value
    if breaks_off(said):
        return None
    claims = [Sentence(sentence.text, _claims(sentence)) for sentence in said]
    last = next((sentence for sentence in reversed(claims[-_ENDING:]) if sentence.mentions), None)
    if last and (CONCLUDING.search(last.text) or _LATEST.match(last.text)):
        return sole_value(_direct(last) or last.mentions)
    if any(map(_direct, claims[:1] + claims[-_ENDING:])):
        return sole_value(mention for sentence in claims for mention in _direct(sentence))
    if claims and (claims[0].mentions or claims[-1].mentions):
        return sole_value(mention for sentence in claims for mention in sentence.mentions)
    return None


def firm_conclusion(text: str, find: Finder) -> str | None:
    """Where the prose speaks of several candidates, a passing mention of one is no pick."""
    value, said = conclusion(text, find), assertions(text, find)
    if value is None or {mention.value for each in said for mention in affirmed(each)} == {value}:
        return value
    claims = [Sentence(sentence.text, _claims(sentence)) for sentence in said]
    firm = [
        *map(_verdicts, said),
        *(each.mentions if CONCLUDING.search(each.text) else _direct(each) for each in claims),
    ]
    return value if _is_opening_answer(said) or value in map(sole_value, firm) else None


def _verdicts(sentence: Sentence) -> list[Mention]:
    praised = [mention for mention in affirmed(sentence) if _VERDICT.match(sentence.text, mention.end)]
    return sentence.mentions if praised and hedged(sentence, praised[0]) else praised


def _is_opening_answer(said: list[Sentence]) -> bool:
    opening = said[0]
    if not _is_label(opening):
        return False
    first = opening.mentions[0]
    # "A. iron, B. copper" goes through the options, unless the rest are introduced as "the others".
    following = takewhile(lambda sentence: not _OTHERS.search(sentence.text), said[1:])
    listing = any(_is_label(sentence) and sentence.mentions[0].value != first.value for sentence in following)
    return not listing and first in affirmed(opening) and not hedged(opening, first)


def _is_label(sentence: Sentence) -> bool:
    if not opens_with_mention(sentence):
        return False
    end = sentence.mentions[0].end
    return bool(_STANDS_ALONE.match(sentence.text, end)) or sentence.text[end - 1] == ")"


def _claims(sentence: Sentence) -> list[Mention]:
    """The mentions that a sentence puts forward. One in doubt stays as a mention of nothing, to block a pick."""
    mentions = affirmed(sentence)
    if mentions and (_DOUBT.search(sentence.text) or hedged(sentence, mentions[-1])):
        return [mention._replace(value=None) for mention in mentions]
    mentions = in_main_clause(sentence.text, mentions)
    if latest := _LATEST.match(sentence.text):
        return [mention for mention in mentions if mention.start >= latest.end()] or mentions
    return mentions


def _direct(sentence: Sentence) -> list[Mention]:
    return [
        mention
        for mention in sentence.mentions
        if _CLAIM.search(sentence.text, max(0, mention.start - 50), mention.start)
    ]
