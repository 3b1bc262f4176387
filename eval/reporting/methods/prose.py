"""Sentences that cite, before they become Markdown or LaTeX. They are plain text, with a mark for each citation."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

from bgmbench.eval.tables.common.display import listed
from bgmbench.text.latex import breakable_latex_text
from bgmbench.text.markup import markdown_text

_CITATION = re.compile(r"\0([a-z0-9,-]+)\0")


def cite(*keys: str) -> str:
    """Returns the mark that follows a word to cite these works. It is empty for none."""
    return f"\0{','.join(keys)}\0" if keys else ""


def cited_keys(sentences: Iterable[str]) -> list[str]:
    """Returns the keys in the order in which they are first cited."""
    marks = (mark for sentence in sentences for mark in _CITATION.findall(sentence))
    return list(dict.fromkeys(key for mark in marks for key in mark.split(",")))


def as_markdown(sentence: str) -> str:
    """Returns the sentence with citations in Pandoc's form.

    >>> as_markdown(f"We asked *GSM8K*{cite('a', 'b')} twice.")
    'We asked \\\\*GSM8K\\\\* [@a; @b] twice.'
    """

    def escaped(text: str) -> str:
        return " " * text.startswith(" ") + markdown_text(text)

    return _written(sentence, escaped, lambda keys: f" [@{keys.replace(',', '; @')}]")


def as_latex(sentence: str) -> str:
    return _written(sentence, breakable_latex_text, lambda keys: rf"~\cite{{{keys}}}")


def _written(sentence: str, escaped: Callable[[str], str], citation: Callable[[str], str]) -> str:
    parts = _CITATION.split(sentence)  # text and keys take turns
    return "".join(citation(part) if place % 2 else escaped(part) for place, part in enumerate(parts))


def for_whom(clauses: Mapping[str, Iterable[str]]) -> list[str]:
    """Returns each model's clauses as sentences. Those that hold for only some of the models name them.

    >>> for_whom({"a": ["we asked twice", "decoding was greedy", "it thought"], "b": ["we asked twice"]})
    ['We asked twice.', 'For a, decoding was greedy; it thought.']
    """
    holders: dict[str, list[str]] = defaultdict(list)
    for model, of_model in clauses.items():
        for clause in dict.fromkeys(of_model):
            holders[clause].append(model)
    sentences: list[str] = []
    for models, shared in groupby(holders, holders.__getitem__):
        if len(models) == len(clauses):
            sentences += (f"{clause[0].upper()}{clause[1:]}." for clause in shared)
        else:
            sentences.append(f"For {listed(models)}, {'; '.join(shared)}.")
    return sentences


def with_noun(number: int, noun: str) -> str:
    """Returns the number with its noun, such as `1 track` or `2,000 items`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
