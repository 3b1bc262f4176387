"""Respellings for Piper's phonemiser, espeak-ng. They change how a word is said, never which word it is."""

import re

from bgmbench.builders.speech.spoken.rules import Match, Rewriter, follows, precedes
from bgmbench.text.languages import is_english

_LETTER_A = "eh"
_NEVER_AFTER_AN_ARTICLE = (
    r"(?:and|or|nor|is|are|was|has|have|had|does|can|will|must|should|would|to|in|of|on|at|by|for|with|if|then|be"
    r"|the|that|than|as|only|plus|minus|times|divided|over|equals|squared|cubed|sub|prime|factorial|union"
    r"|intersection|horseshoe|dot|slash|dash|right arrow|vertical bar|such that|[b-zB-HJ-Z])\b(?![-'])"
)
_NAMES_A_LETTER = r"\b(?:letters?|option|variable|constant|sub|lowercase) "
_TWO_LETTER_WORD = re.compile(
    "(?i:ah|am|an|as|at|be|by|do|eh|go|he|hi|if|in|is|it|me|my|no|of|oh|ok|on|or|ox|so|to|up|we)"
    "|ad|al|aw|da|de|di|du|el|en|et|[Ee]x|ha|ho|id|la|le|lo|ma|mu|nu|op|ow|pa|pi|re|se|uh|um|un|us|ya|ye|yo"
)


def _letter_or_article(match: Match) -> str:
    if precedes(rf"[.,;:?!]|$| {_NEVER_AFTER_AN_ARTICLE}", match) or follows(_NAMES_A_LETTER, match):
        return _LETTER_A
    # In mid-sentence a capital is a letter, unless it begins a title: "similar to A Simple Plan".
    opens = follows(r"^|[:;] |quote, ", match) or precedes(r" [A-Z][A-Za-z]", match)
    return _LETTER_A if match[0] == "A" and not opens else match[0]


def _pair_of_letters(match: Match) -> str:
    return match[0] if _TWO_LETTER_WORD.fullmatch(match[0]) else " ".join(match[0].upper())


_respell = Rewriter(
    (r"(?<![\w'-])xi\b", "zye"),  # not Roman eleven
    (r"(?<![\w'-])(?:[a-z]{2}|[A-Z]{2}|[AEIU][xyz])(?![\w'-])", _pair_of_letters),
    (r"(?<![\w'-])[Aa](?![\w'-])", _letter_or_article),
    (r"\b[Cc]ommas\b", "kommuzz"),  # with its usual weak ending, it is often heard as "commerce"
    (r"\bOption O:", "Option, O:"),  # run together, it is "optional"
    (r"\bclose(?= (?:parenthesis|square bracket|curly brace|(?:double )?angle bracket))", "cloze"),
)


def piper_input(sentence: str, language: str = "en") -> str:
    """What `PiperVoice.phonemize` must be given to say this sentence: "Team A has" becomes "Team eh has".

    The respellings are English, so a sentence in another language gets none.
    """
    sentence = re.sub(r"\[(?=\[)|\](?=\])", r"\g<0> ", sentence)  # [[...]] would be taken for phonemes
    return _respell(sentence) if is_english(language) else sentence
