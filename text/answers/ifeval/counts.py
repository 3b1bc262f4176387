"""Counts the sentences and capitalised words of a response, by rules that stand in for IFEval's trained tokenisers."""

import re

_STOP = re.compile(r"""(?<![\w.])(?P<word>[\w.]*+)(?:(?<=\.)|(?<![?!])[?!]++)["')\]}*”’]*+(?=\s++(?P<next>\S))""")
_ABBREVIATION = re.compile(r"(?:mrs?|ms|dr|prof|st|jr|sr|vs|inc|ltd|co|corp|[a-z](?:\.[a-z])+)\.", re.IGNORECASE)
_TOKEN = re.compile(r"\w+(?:[-./*+=]\w+)*+|(?<=\w)['’]\w+")


def count_sentences(text: str) -> int:
    """Sentences end at `.`, `?` or `!` before white space. A line break alone ends none."""
    return 1 + sum(map(_ends_sentence, _STOP.finditer(text)))


def count_capital_words(text: str) -> int:
    """Words all in capitals. A hyphenated word is one, and a contraction is two."""
    return sum(token.isupper() for token in _TOKEN.findall(text))


def _ends_sentence(stop: re.Match[str]) -> bool:
    word, following = stop["word"], stop["next"]
    if "?" in stop[0] or "!" in stop[0]:
        return True
    if word.endswith("..") or _ABBREVIATION.fullmatch(word):
        return False
    if len(word) == 2 and word[0].isalpha():  # an initial
        return not following.isalpha()
    return not (word[:-1].isdigit() and following.islower())
