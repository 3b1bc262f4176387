"""Whether two runs of English words may be spellings of the same speech.

There is no pronouncing dictionary here. Spelling is reduced to its consonant sounds and the places of its vowels, which
is enough to join "night" with "knight" and "colour" with "color", and to part "what" from "life". It errs towards
"alike": words that differ only in a long vowel, as "boat" and "beat" do, are not told apart.
"""

import re
from collections.abc import Sequence

import jiwer

# Words so weakly said that a recogniser swaps or drops them, and that seldom carry a question.
_WEAK = frozenset(("a", "an", "the", "of"))
_CONTRACTIONS = (
    (r"\bwill not\b", "wont"), (r"\bcan ?not\b", "cant"), (r" not\b", "nt"), (r" (?:is|has|us)\b", "s"),
    (r" are\b", "re"), (r" will\b", "ll"), (r" have\b", "ve"), (r" (?:would|had)\b", "d"), (r" am\b", "m"),
)  # fmt: skip
_IRREGULAR = {
    "two": "to", "one": "won", "hour": "our", "hours": "ours", "heir": "air", "theyre": "there", "youre": "your",
    "ok": "okay", "aisle": "ile", "isle": "ile", "ewe": "you", "queue": "cue", "colonel": "kernel", "choir": "quire",
    "st": "street", "vs": "versus", "draught": "draft", "suite": "sweet", "muscle": "mussel", "judgement": "judgment",
}  # fmt: skip
_SOUNDS = tuple(
    (re.compile(spelling), sound)
    for spelling, sound in (
        (r"^[kg](?=n)|^p(?=[sn])|^w(?=r|ho)|(?<=m)[bn]$|(?<=^w)h(?!o)", ""),  # silent letters
        (r"(?<=i)g(?=n(?:s|ed)?$)|(?<=ou)l(?=d(?:nt)?$)|(?<=g)h(?=[aeiou])", ""),  # and more
        (r"(?<=[^aeiou])([lr])e(?=s?$)", r"e\1"),  # metre, principle
        (r"(?<=[aeiou])(?:gh|h(?![aeiou]))", "y"),
        (r"ph", "f"),
        (r"t?ch", "C"),
        (r"th", "T"),
        (r"s?c(?=[eiy])|z", "s"),
        (r"d?g(?=[eiy])", "j"),
        (r"que$|c|q", "k"),
        (r"(?<=g)ue$", ""),  # catalogue
        (r"x", "ks"),
        (r"(?<=..[pksfC])ed$", "t"),
        (r"^(.*[aeiouy].*[^aeiouy])e(?=[sd]?$)", r"\1"),  # a silent e
        (r"[aeiouy][aeiouyw]*", "V"),
    )
)


def sound_alike(said: Sequence[str], heard: Sequence[str]) -> bool:
    """Whether `heard` is `said` but for spelling, contractions, articles and endings. Words are in lower case.

    >>> sound_alike(["knight"], ["night"]), sound_alike(["do", "not"], ["dont"]), sound_alike(["what"], ["life"])
    (True, True, False)
    """
    if len(said) == len(heard) == 1 and _differ_in_their_vowel(said[0], heard[0]) and not {*said, *heard} <= _WEAK:
        return False
    return any(form(said) == form(heard) for form in ("".join, _sounds, _contracted, _strong_sounds, _stems))


def same_name(said: str, heard: str) -> bool:
    """A name has many spellings, so one sound after the first may differ: "Stephen" and "Steven"."""
    ours, theirs = _sounds([said]), _sounds([heard])
    edits = jiwer.process_characters(ours, theirs)
    return ours[:1] == theirs[:1] and edits.substitutions + edits.deletions + edits.insertions <= 1


def _sounds(words: Sequence[str]) -> str:
    spelled = [_IRREGULAR.get(word, word) for word in words]
    for spelling, sound in _SOUNDS:
        spelled = [spelling.sub(sound, word) for word in spelled]
    return re.sub(r"(.)\1+", r"\1", "".join(spelled))


def _strong_sounds(words: Sequence[str]) -> str:
    return _sounds([word for word in words if word not in _WEAK])


def _contracted(words: Sequence[str]) -> str:
    text = " ".join(words)
    for long, short in _CONTRACTIONS:
        text = re.sub(long, short, text)
    return _sounds(text.split())


def _stems(words: Sequence[str]) -> list[str]:
    """Endings are often swallowed by the next word: "walked to" sounds like "walk to"."""
    return [re.sub(r"(?<=...)(?:e?s|ed|e)$", "", word) for word in words if word not in _WEAK]


def _differ_in_their_vowel(said: str, heard: str) -> bool:
    """In one syllable the vowel is most of the word: "hot" and "hat". But "son" is "sun", and "fir" is "fur"."""
    pair = re.fullmatch(r"([^aeiouy]*)([aeiou])([^aeiouyr]+e?s?) \1([aeiou])\3", f"{said} {heard}")
    return pair is not None and pair[2] != pair[4] and {pair[2], pair[4]} != {"o", "u"}
