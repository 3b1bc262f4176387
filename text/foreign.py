"""Notices questions that are plainly not English.

A language detector is often wrong about a short text, or one full of names and formulas. So it is asked only about
questions that have none of the commonest English words, and about short ones only together.
"""

import re
from collections.abc import Sequence

from bgmbench.text.answers.ifeval.language import language_of
from bgmbench.text.prose.exact import is_in_other_script

_ENGLISH = re.compile(
    r"\b(?:the|and|what|which|who|whose|where|when|why|how|does|did|this|that|these|with|from|you|your|many|should)\b",
    re.IGNORECASE,
)
_PERHAPS_ENGLISH = re.compile(r"\b(?:is|are|of|to|by|for|or)\b", re.IGNORECASE)  # Dutch has some, and Polish
_WORD = re.compile(r"[^\W\d_]{2,}")
_WORDS_ALONE, _WORDS_TOGETHER = 10, 4  # the fewest different words on which the detector is believed


def has_english_words(text: str) -> bool:
    """Whether the text has a common word that is English and hardly anything else, such as "the"."""
    return bool(_ENGLISH.search(text))


def not_english(questions: Sequence[str]) -> list[str]:
    """The questions that are plainly in another language. It misses some, above all short ones among English ones.

    >>> not_english(["Name a prime.", "七加五是多少？"])
    ['七加五是多少？']
    """
    doubtful = [text for text in questions if not has_english_words(text)]
    latin = dict.fromkeys(text for text in doubtful if not is_in_other_script(" ".join(_WORD.findall(text)), ()))
    if 2 * len(doubtful) > len(questions) and _is_foreign(" ".join(latin), _WORDS_TOGETHER):
        return doubtful
    return [
        text
        for text in doubtful
        if text not in latin or (not _PERHAPS_ENGLISH.search(text) and _is_foreign(text, _WORDS_ALONE))
    ]


def _is_foreign(text: str, fewest_words: int) -> bool:
    words = dict.fromkeys(_WORD.findall(text.lower()))
    return len(words) >= fewest_words and language_of(" ".join(words)) not in ("en", None)
