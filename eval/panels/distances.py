"""How far a response is from its clean twin's, for questions that have no reference answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import jiwer

from bgmbench.eval.grading.thinking import without_thinking
from bgmbench.eval.protocol.probes import ANSWER
from bgmbench.schemas.dataset import CLEAN
from bgmbench.schemas.run import Key, Response, Run
from bgmbench.text.answers import answer_type_named
from bgmbench.text.answers.no_reference import plain_words


def unreferenced_settings(run: Run) -> set[str]:
    """The run's settings whose questions have no reference answer."""
    return {item.setting for item in run.items if not answer_type_named(item.answer_type).has_reference}


def twin_of(key: Key) -> Key:
    """The key of the clean response that this one is paired with."""
    return key._replace(condition=CLEAN, snr_db=None, repeat=0)


def word_distance(one: Sequence[str], other: Sequence[str]) -> float:
    """The fewest words to insert, delete or replace, over the length of the longer: from 0 for the same, to 1.

    >>> word_distance("it is sunny".split(), "it is very sunny".split()), word_distance([], ["no"])
    (0.25, 1.0)
    """
    if one == other or not one or not other:
        return float(one != other)
    edits = jiwer.process_words(" ".join(one), " ".join(other))
    return (edits.insertions + edits.deletions + edits.substitutions) / max(len(one), len(other))


def distances(run: Run, responses: Callable[[], Iterable[Response]]) -> Iterator[tuple[Key, float]]:
    """The `word_distance` of each answer in those settings, if its twin was answered. A twin's own is 0.

    Two responses without a visible word have none: that they are alike says nothing of the model's answer.
    """
    if not (settings := unreferenced_settings(run)):
        return

    def answers() -> Iterator[tuple[Key, str]]:
        own = (each for each in responses() if each.setting in settings and each.probe == ANSWER.name)
        return ((each.key, without_thinking(each.text or "")) for each in own)

    twins = {key: plain_words(text) for key, text in answers() if key == twin_of(key)}
    for key, text in answers():
        twin, words = twins.get(twin_of(key)), plain_words(text)
        if twin is not None and (twin or words or key == twin_of(key)):
            yield key, word_distance(twin, words)
