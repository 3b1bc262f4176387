"""Lines and their labels: options, list items and bullets. Tables and programs are refused."""

import re
from collections.abc import Iterator

from bgmbench.builders.speech.spoken.characters import UnspeakableError
from bgmbench.builders.speech.spoken.numerals import cardinal
from bgmbench.text.numbers import ROMAN_VALUES

_OPTION = re.compile(r"\(([A-Z])\)(?: |$)")
# A label left in the option's own text, as in "(B) (B) Rises". In "(C) (A) and (B)" it refers to another option.
_SECOND_LABEL = re.compile(r"\(([A-E])\) \(?([A-E])\) +(?!(?:and|or|only|but)\b|.*\([A-E]\))(?=[\w$])")
_ROMAN_LABEL = re.compile(r"[(\[]?([IVX]{1,6}|[ivx]{1,6})(?:\.\]?|\))(?: |$)")
_NUMBER_LABEL = re.compile(r"\(?(\d{1,2})[.)] (?![-+*/×÷=^])")
_BULLET = re.compile(r"[-•] ")
_ONE_WORD_OPTIONS = re.compile(r"(?im)^(options:) *((?:\r?\n[-•] [a-z]+ *(?=\r?$)){2,}+)(?!\r?\n[-•] )")
_TABLE_ROW = re.compile(r"^\|.*\|$|[^\s.?!:,)](?:\t|  )\s*+[-$]?\d|(?<!\S)[\d.,%$]++ [\d.,%$]*\d%? [$\d][\d.%]*+$")
_PROGRAM_LINE = re.compile(r"(?:def|for|while|if|elif|else)\b.*:$|(?:if|for|while) ?\(|(?:IF|ELSE|REPEAT|FOR EACH)\b")


def labelled_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line as its spoken label ("Option A", or "" if it has none) and the rest of its text."""
    lines = [line.strip() for line in _ONE_WORD_OPTIONS.sub(_as_one_sentence, text).splitlines()]
    _refuse_layout(lines)
    next_option = "A"
    listing_options = False
    for line in (" ".join(line.split()) for line in lines):
        # (I) is an option after (H), and a Roman numeral anywhere else.
        if (found := _OPTION.match(line)) and (found[1] == next_option or found[1] not in ROMAN_VALUES):
            label, next_option = f"Option {found[1]}", chr(ord(found[1]) + 1)
            if (again := _SECOND_LABEL.match(line)) and again[2] >= found[1]:
                found = again
        elif (found := _ROMAN_LABEL.match(line)) and found[1].upper() in ROMAN_VALUES:
            label = f"Roman {cardinal(str(ROMAN_VALUES[found[1].upper()]))}"
        elif found := _NUMBER_LABEL.match(line):
            label = f"Number {cardinal(found[1])}"
        elif (found := _BULLET.match(line)) and (listing_options or not _subtracts(line)):
            label = ""
        else:
            listing_options = line.endswith(":")
            yield "", line
            continue
        yield label, line[found.end() :]


def _as_one_sentence(options: re.Match[str]) -> str:
    """The voice garbles a word that stands alone: "No." comes out like "Now."."""
    *others, last = options[2].split()[1::2]
    return f"{options[1]} {', '.join(others)}, or {last}"


def _subtracts(line: str) -> bool:
    return re.match(r"- [\d($]", line) is not None and re.search(r"[a-z]{3}", line) is None


def _refuse_layout(lines: list[str]) -> None:
    """Raises for a table or a program, whose columns and indentation a voice cannot say."""
    body = [line for line in lines if not _OPTION.match(line)]
    if len(rows := [line for line in body if _TABLE_ROW.search(line)]) > 1:
        raise UnspeakableError(f"the voice cannot read the table at {rows[0][:40]!r}; write it as sentences")
    if len(body) > 2 and (code := [line for line in body if _PROGRAM_LINE.match(line) and re.search("[(=<>]", line)]):
        raise UnspeakableError(f"the voice cannot read the program at {code[0][:40]!r}; describe it in sentences")
