"""Letters that stand for something: variables, alleles, predicates and bases.

A voice says no letter case, and makes a word of any run of letters. These rules look at the whole question, as one
line often shows what the letters of another are.
"""

import re

from bgmbench.builders.speech.spoken.rules import Match, follows, precedes

_OPERATOR = "[+−*/=^×·<>≤≥]"
_VARIABLE = re.compile(rf"(?<![\w'])[A-Za-z](?= ?{_OPERATOR})|(?:(?<={_OPERATOR})|(?<={_OPERATOR} ))[A-Za-z](?![\w'])")
_GENOTYPE = re.compile(r"\b(?:([A-Za-z])(?i:\1)){1,4}\b")
_LOGIC = re.compile(r"[∀∃⊃]|predicate logic")


def spell_letter_runs(text: str) -> str:
    """The text with its genotypes (AaBb), predicates (Rxy) and sequences of bases (GAUUAC) as separate letters."""
    text = re.sub(r"\b(?:[ACGT]{6,}|[ACGU]{6,})\b", _apart, text)
    return _spell_genotypes(_spell_predicates(text) if _LOGIC.search(text) else text)


def capitals_with_a_small_twin(text: str) -> set[str]:
    """The capital letters whose lower case is another variable of the same question: {"M"} for `(M + m)g`."""
    variables = set(_VARIABLE.findall(text))
    return {letter for letter in variables if letter.isupper() and letter.lower() in variables}


def say_capitals(capitals: set[str], spoken: str) -> str:
    """The spoken line with "capital" before each of these letters."""

    def said(match: Match) -> str:
        is_a_word = match[0] == "I" or (match[0] == "A" and follows("^", match))
        in_formula = precedes(r" (?:equals|plus|minus|times|over|is)\b|[,.]|$", match)
        return f"capital {match[0]}" if match[0] in capitals and (in_formula or not is_a_word) else match[0]

    return re.sub(r"(?<![\w'-])[A-Z](?![\w'-])", said, spoken) if capitals else spoken


def _apart(match: Match) -> str:
    return " ".join(match[0])


def _spell_genotypes(text: str) -> str:
    genes = {gene for match in _GENOTYPE.finditer(text) for gene in re.findall("([A-Z])[a-z]", match[0])}

    def said(match: Match) -> str:
        if genes.isdisjoint(match[0].upper()):
            return match[0]
        return " ".join(f"{'capital' if letter.isupper() else 'lowercase'} {letter}" for letter in match[0])

    return _GENOTYPE.sub(said, text)


def _spell_predicates(text: str) -> str:
    """A predicate is known by its use with variables: after "Gxy", "Gab" is no word."""
    shapes = {(name[0], len(name)) for name in re.findall(r"\b[A-Z][x-z]{1,3}\b", text)}

    def said(match: Match) -> str:
        in_prose = follows("[a-z]{2} ", match) or precedes(",? [a-z]{2}", match)
        return _apart(match) if (match[0][0], len(match[0])) in shapes and not in_prose else match[0]

    text = re.sub(r"(?<=[\w)]) \. (?=[(~]|[A-Z][a-z]{0,3}[)\]])", " • ", text)
    return re.sub(r"\b[A-Z][a-z]{1,3}\b", said, text)
