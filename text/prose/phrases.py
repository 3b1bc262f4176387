"""Finds known phrases, such as options' texts, as whole words.

Letter case, a leading article, a closing full stop, commas and hyphens between words do not matter, and a phrase
that is a number matches every spelling of it ("three", "3").
"""

import re
from collections.abc import Iterable
from fractions import Fraction

from bgmbench.text.numbers import find_numbers
from bgmbench.text.prose.markup import plain
from bgmbench.text.prose.mentions import Mention, longest_first

_GAP = re.compile(r",?\s+|(?<=[^\W\d])-(?=[^\W\d])")
_ARTICLE = re.compile(r"(?:the|an?) (?=\w\w)(?!and |or )", re.IGNORECASE)


class Phrases:
    """Maps phrases to values. A phrase that two values share names neither."""

    def __init__(self, values_and_phrases: Iterable[tuple[str, str]]) -> None:
        words: dict[str, set[str]] = {}
        numbers: dict[Fraction, set[str]] = {}
        for value, written in values_and_phrases:
            phrase = plain(written).rstrip(".!?").strip('" ')
            if (number := _as_number(phrase)) is not None:
                numbers.setdefault(number, set()).add(value)
            elif phrase:
                words.setdefault(_source(phrase), set()).add(value)
        self._patterns = [(re.compile(source, re.IGNORECASE), _only(values)) for source, values in words.items()]
        self._numbers = {number: _only(values) for number, values in numbers.items()}

    def find(self, text: str) -> list[Mention]:
        found = [Mention(value, *match.span()) for pattern, value in self._patterns for match in pattern.finditer(text)]
        if self._numbers:
            known = (number for number in find_numbers(text) if number.value in self._numbers)
            found += [Mention(self._numbers[number.value], number.start, number.end) for number in known]
        return longest_first(found)


def _as_number(phrase: str) -> Fraction | None:
    numbers = find_numbers(phrase)
    is_code = re.match(r"0\d", phrase)  # "007" is not 7
    return numbers[0].value if numbers and not is_code and numbers[0].end - numbers[0].start == len(phrase) else None


def _source(phrase: str) -> str:
    article = _ARTICLE.match(phrase)
    words = _GAP.split(phrase[article.end() if article else 0 :])
    body = r"(?:,? |-)".join(re.escape(word.lower() if word.isascii() else word) for word in words)
    return rf"(?<!\w)(?<!\w[-'])(?<!\d[.,/]){'(?:(?:the|an?) )?' if article else ''}{body}(?![\w+#]|-\w|[.,/]\d)"


def _only(values: set[str]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
