"""The spoken form of a text.

What must agree across a question (dates, letters) is settled on the whole text. Then each line passes through
`_STAGES` in order: an earlier stage claims the characters that a later one would misread, and digits stay digits until
their surroundings have been read. Where notation has two readings and its sentence does not choose, the symbol is
named ("dash", "slash", "colon"), so the listener knows what a reader would know.
"""

from functools import lru_cache

from bgmbench.builders.speech.spoken.abbreviations import say_abbreviations
from bgmbench.builders.speech.spoken.brackets import say_brackets
from bgmbench.builders.speech.spoken.characters import plain_typing, require_speakable
from bgmbench.builders.speech.spoken.dashes import say_dashes
from bgmbench.builders.speech.spoken.dates import say_dates_and_times, say_slashed_dates, say_years
from bgmbench.builders.speech.spoken.latex import without_latex
from bgmbench.builders.speech.spoken.layout import labelled_lines
from bgmbench.builders.speech.spoken.letters import capitals_with_a_small_twin, say_capitals, spell_letter_runs
from bgmbench.builders.speech.spoken.markup import say_markup
from bgmbench.builders.speech.spoken.numerals import say_fractions, say_numbers
from bgmbench.builders.speech.spoken.punctuation import punctuate, say_quotes
from bgmbench.builders.speech.spoken.quantities import say_money, say_units
from bgmbench.builders.speech.spoken.roman import say_roman_numerals
from bgmbench.builders.speech.spoken.symbols import say_formulas, say_symbols
from bgmbench.text.languages import is_english

_STAGES = (
    without_latex,
    say_markup,
    say_roman_numerals,
    say_abbreviations,
    say_quotes,
    say_dates_and_times,
    say_dashes,
    say_years,
    say_money,
    say_units,
    say_brackets,
    say_formulas,
    say_fractions,
    say_symbols,
    say_numbers,
)


def spoken_form(text: str, language: str = "en") -> str:
    """The words that a voice is given for `text`: plain English, without digits or symbols.

    Raises `UnspeakableError` where the text holds something that speech would lose, such as a table.

    >>> spoken_form("Is 3/4 of $2.50 enough?\\n(A) Yes")
    'Is three quarters of two dollars and fifty cents enough? Option A: Yes.'

    The rules know only English. Text in another `language` (a BCP 47 tag) keeps its digits, symbols and line breaks,
    and nothing in it is refused. Only its spaces are tidied.

    >>> spoken_form("Was ist  3/4 von 8?", language="de")
    'Was ist 3/4 von 8?'
    """
    if not is_english(language):
        return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    text = plain_typing(text)
    capitals, lines = capitals_with_a_small_twin(text), []
    for label, line in labelled_lines(spell_letter_runs(say_slashed_dates(text))):
        line = say_capitals(capitals, _through_stages(line))
        lines.append(punctuate(f"{label}: {line}" if label else line))
    spoken = " ".join(filter(None, lines))
    require_speakable(spoken)
    return spoken


@lru_cache(maxsize=50_000)  # a build reads each line several times, and items share lines
def _through_stages(line: str) -> str:
    for stage in _STAGES:
        line = stage(line)
    return line
