"""Parentheses are named where they group a formula, and are pauses around a remark.

Naming a remark's parentheses is only wordy, while dropping a formula's changes it, so any sign of a formula wins.
"""

import re

from bgmbench.builders.speech.spoken.numerals import NUMBER_WORD
from bgmbench.builders.speech.spoken.rules import Match, follows, precedes

_OPERATOR = "[+−×÷=^<>≤≥√~¬∨∧⊃≡•·∀∃∪∩→/]"
_FORMULA = re.compile(
    r"[+−×÷^√~¬∨∧⊃≡•·∀∃∪∩]|[\d)] ?(?:/|x ) ?[\d(]|\b[a-z] ?/ ?[a-z\d]\b"
    r"|\b[fghp] ?\([a-z]\)|^\w{1,3} ?, ?asterisk $"
    r"|^(?:[ ()]|True|False|not|and|or)++$|^ ?(?:[\d.]++|[a-zA-Z])(?:, ?(?:[\d.]++|[a-zA-Z∞]|inf))+ ?$"
)
_NUMBER_BEFORE = rf"(?:\d|\b{NUMBER_WORD}) "
_LONGEST_REMARK = 1000
_NAMED = {"(": ", open parenthesis, ", ")": ", close parenthesis, "}


def _groups_a_formula(opening: Match, closing: Match) -> bool:
    if closing.start() - opening.end() > _LONGEST_REMARK:
        return True
    content = opening.string[opening.end() : closing.start()]
    if _FORMULA.search(content) or follows(f"{_OPERATOR} ?", opening) or precedes(f" ?{_OPERATOR}", closing):
        return True
    if follows(_NUMBER_BEFORE, opening) and precedes(r"\d", opening):  # a pause would not keep the two numbers apart
        return True
    if "," in content and opening.start() == 0 and closing.end() == len(opening.string):  # a tuple
        return True
    if follows(r"[\w)\]]", opening) or (follows(r"(?<![\w'])[fghp] ", opening) and len(content) < 4):  # a function
        return True
    return (follows("'", opening) or precedes(r"[\w(]", closing)) and not re.search("[a-z]{4}", content)


def say_brackets(line: str) -> str:
    """The line with each parenthesis named, or replaced by a comma."""
    marks = list(re.finditer(r"[()]", line))
    pauses: set[int] = set()
    opened: list[Match] = []
    for mark in marks:
        if mark[0] == "(":
            opened.append(mark)
        elif not opened:
            if follows(r"(?:^|[^,] )\w\w?", mark) and not follows(f"{_OPERATOR}.*", mark):  # a label, as in "b) ..."
                pauses.add(mark.start())
        elif not _groups_a_formula(opening := opened.pop(), mark):
            pauses |= {opening.start(), mark.start()}
    return re.sub(r"[()]", lambda mark: ", " if mark.start() in pauses else _NAMED[mark[0]], line)
