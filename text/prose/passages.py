"""Which sentences of a response may hold its answer."""

import re
from collections.abc import Callable

from bgmbench.text.prose.mentions import CONCLUDING, Finder, Mention, Sentence, sentences

_TASK = re.compile(r"\b(?:how|what|which|where|who)\b(?!.*\b(?:you|help|else)\b)", re.IGNORECASE)
_COURTESY = re.compile(r"(?:please )?(?:let me know|feel free|(?:i )?hope|if you (?:have|need|want))\b", re.IGNORECASE)
_FINISHED = re.compile(r"""(?:[.!]["')]?|answer is:?|[^\x00-\u2bff]|[\u2600-\u27bf])\Z""")  # the last two are emoji
_DANGLING = re.compile(
    r"(?:[-+*×÷/=,:(]|\b(?:and|or|but|so|is|are|was|be|has|have|would|will|of|to|in|by|for|from|with|the|an?|that"
    r"|which|we|says))\Z",
    re.IGNORECASE,
)
_LAST_WORDS = re.compile(r"""["')%]?(?:[ /]+[^\W\d]+){0,3}""")
_EXPLANATION = re.compile(
    r"\W{0,3}(?:here(?:'s| is| are) (?:how|why|the|an?|my)\b|(?:this|that)(?: is|'s) because\b"
    r"|to (?:solve|answer) this\b"
    r"|(?:explanation|reason(?:ing|s)?|justification|rationale|step.by.step|steps|context|example|note)(?: \w+)?:)",
    re.IGNORECASE,
)
_MORE_TO_DO = re.compile(
    r"\b(?:next|then|first|let's|let us|let me|we (?:now|need|must|can|have to|will)|now,? we)\b"
    r"|\A(?:now|to (?:find|calculate|determine))\b",
    re.IGNORECASE,
)


def assertions(text: str, find: Finder) -> list[Sentence]:
    """The sentences of `text` without questions, courtesies, and whatever comes before the restated task."""
    kept: list[Sentence] = []
    for sentence in sentences(text, find(text)):
        if sentence.text.endswith("?"):
            if _TASK.search(sentence.text[-200:]):
                kept.clear()
        elif not _COURTESY.match(sentence.text):
            kept.append(sentence)
    return kept


def breaks_off(said: list[Sentence]) -> bool:
    """Whether the last sentence stops in the middle. Just after a candidate or a sum, it has ended."""
    if not said or _FINISHED.search(said[-1].text[-12:]):
        return False
    text, mentions = said[-1]
    if not mentions or _DANGLING.search(text, max(mentions[-1].end, len(text) - 6)):
        return True
    return len(said) > 1 and not ("=" in text or _LAST_WORDS.fullmatch(text, mentions[-1].end))


def before_explanation(said: list[Sentence]) -> list[Sentence]:
    """The sentences before "Explanation:" or "Here is why". Empty without such words, or if those only set to work."""
    lead = said[: next((n for n, sentence in enumerate(said) if n and _EXPLANATION.match(sentence.text)), 0)]
    return [] if lead and _MORE_TO_DO.search(lead[-1].text) else lead


def before_break(said: list[Sentence], claims: Callable[[Sentence], list[Mention]]) -> list[Sentence]:
    """The part of a broken-off response that was a finished answer. Working that was to go on has none."""
    if lead := before_explanation(said):
        return lead
    last = max((n for n, sentence in enumerate(said[:-1]) if sentence.mentions), default=0)
    if CONCLUDING.match(said[last].text) and not any(_MORE_TO_DO.search(each.text) for each in said[last + 1 :]):
        return said[: last + 1]
    opening = next((sentence for sentence in said[:2] if sentence.mentions), None)
    return [opening] if opening and claims(opening) and not any(_MORE_TO_DO.search(each.text) for each in said) else []
