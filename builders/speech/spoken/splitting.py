"""The pieces of a spoken form that are synthesised, and cached, one at a time."""

import re
from collections.abc import Iterator

from bgmbench.text.languages import is_english

_ENGLISH_END = r"(?<=[.?!])\s+"
# Other text still has its ordinals and abbreviations ("3. Mai", "z. B."), so only a longer word's full stop is an end.
_ANY_END = r"\n|(?<=[?!؟।])\s+|(?<=[^\W\d]{5}\.)\s+|(?<=[。？！])(?![。？！」』”’）])"
_MOST_WORDS = 50  # the voice hurries and slurs in longer pieces
_FEWEST_WORDS = 10  # on either side of a cut


def sentences(spoken: str, language: str = "en") -> list[str]:
    """Every word, in order. A piece ends with its sentence, or within a long sentence at a pause if there is one.

    >>> sentences("Es ist der 3. Mai. Wer kommt?\\n(A) Dr. Roth", language="de")
    ['Es ist der 3. Mai. Wer kommt?', '(A) Dr. Roth']
    """
    pieces: list[str] = []
    for sentence in re.split(_ENGLISH_END if is_english(language) else _ANY_END, spoken):
        pieces.extend(piece for piece in _cut(sentence.split()) if re.search(r"\w", piece))
    return pieces


def _cut(words: list[str]) -> Iterator[str]:
    start = 0
    while len(words) - start > _MOST_WORDS:
        ends = range(start + _FEWEST_WORDS, min(start + _MOST_WORDS, len(words) - _FEWEST_WORDS) + 1)
        end = max(ends, key=lambda end: (words[end - 1].endswith(tuple(",;:")), _between_phrases(words[end]), end))
        yield " ".join(words[start:end])
        start = end
    yield " ".join(words[start:])


def _between_phrases(next_word: str) -> bool:
    """A cut before one of these cannot fall inside a number."""
    return next_word in ("the", "that", "which", "to", "of", "in", "for", "with", "or", "plus", "minus", "times")
