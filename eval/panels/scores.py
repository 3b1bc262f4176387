"""Grades, worked out from the stored text each time, so that a better grader re-scores every old run."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from string import ascii_uppercase
from typing import NamedTuple

from bgmbench.eval.grading import Grade, grade_last_number
from bgmbench.eval.grading.grades import gold_of, grade_item
from bgmbench.eval.grading.judge import judge_prompt, verdict_of
from bgmbench.eval.grading.thinking import without_thinking
from bgmbench.eval.protocol.keys import plan_keys
from bgmbench.eval.protocol.probes import PROBES
from bgmbench.eval.protocol.strategies import majority, strategy_of
from bgmbench.schemas.dataset import GradedItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.records import digest
from bgmbench.schemas.run import Key, Response, Run
from bgmbench.text.answers import answer_type_named
from bgmbench.text.transcripts import compare

SHORT_BUDGET = 64


class Score(NamedTuple):
    """What the analyses need of a response. None means that it is not known, or does not apply."""

    correct: bool
    unparsed: bool = False
    truncated: bool = False
    clipped: bool = False
    fingerprint: int | None = None
    """The same for the same text."""
    answer_fingerprint: int | None = None
    """The same for the same extracted answer. None if there is none."""
    within_64_tokens: bool | None = None
    """Correct, and finished within 64 tokens."""
    first_64_tokens: bool | None = None
    """Correct when graded on its first 64 tokens."""
    last_number: bool | None = None
    """Correct when the last number is taken for the answer."""
    word_error_rate: float | None = None
    """Of the response to a `transcribe` probe, or of the transcript that the model made on its way."""
    position: int | None = None
    """Of the option that was picked, from 0, in the dataset's order. None if none was."""
    follows_words: bool | None = None
    """Whether that option is one that the words claim."""
    judged: bool | None = None
    """Correct when a judge, in place of the rules, reads which option was picked."""
    requests: int | None = None
    """How many responses were asked for this one score."""
    tokens: int | None = None
    """What the model wrote in all of them."""


class _Ballot(NamedTuple):
    """What a response picks, as the dataset has the options: by the rules and, if it has read it, by the judge."""

    vote: int
    pick: str | None
    judges_pick: str | None
    is_judged: bool
    truncated: bool
    tokens: int | None


def graded(
    run: Run, responses: Iterable[Response], verdicts: Mapping[str, str] | None = None
) -> Iterator[tuple[Key, Score]]:
    """A truncated response is graded on its text, and an unparsed one is wrong. A vote is graded once it is whole."""
    items = {(item.setting, item.item_id): item for item in run.items}
    polls: dict[Key, list[_Ballot]] = defaultdict(list)
    for response in responses:
        if not (item := items.get((response.setting, response.item_id))):
            raise InputError(f"{run.model.name}: a response is for `{response.item_id}`, which the run does not have")
        if (text := response.text) is None:
            continue
        if PROBES[response.probe].is_transcript:
            yield response.key, _transcript_score(response, text, item)
            continue
        result = grade_item(text, item)
        ballot = _ballot(response, text, result.extracted, item, verdicts or {})
        if (votes := strategy_of(response.strategy).votes) == 1:
            yield response.key, _with_picks(_score(response, text, result, item), [ballot], item)
            continue
        polls[key := response.key._replace(vote=0)].append(ballot)
        if len(polls[key]) == votes:
            yield key, _vote_score(sorted(polls.pop(key), key=attrgetter("vote")), response.clipped_samples > 0, item)


def with_missing(run: Run, scores: Iterable[tuple[Key, Score]]) -> dict[Key, Score | None]:
    """Every score that was planned. There is none where a request failed or is still to come."""
    planned: dict[Key, Score | None] = {key: None for plan in run.plans for key in plan_keys(plan) if not key.vote}
    for key, score in scores:
        if planned.get(key, score) is not None:
            fault = "was answered twice" if key in planned else "was answered, but never planned"
            raise InputError(f"{run.model.name}: `{key.item_id}` of {key.setting} under `{key.condition}` {fault}")
        planned[key] = score
    return planned


def _ballot(
    response: Response, text: str, extracted: str | None, item: GradedItem, verdicts: Mapping[str, str]
) -> _Ballot:
    def mapped_back(letter: str | None) -> str | None:
        shown = dict(zip(ascii_uppercase, response.order or range(len(item.choices) or 26), strict=False))
        return ascii_uppercase[shown[letter]] if letter in shown else None

    cost = (response.finish_reason == "length", response.completion_tokens)
    if not answer_type_named(item.answer_type).picks_option:
        return _Ballot(response.vote, extracted, None, False, *cost)
    reply = verdicts and verdicts.get(digest(judge_prompt(text, item.choices)))
    verdict = verdict_of(reply, item.choices) if reply else None
    return _Ballot(response.vote, mapped_back(extracted), mapped_back(verdict), verdict is not None, *cost)


def _vote_score(ballots: Sequence[_Ballot], clipped: bool, item: GradedItem) -> Score:
    pick = majority([ballot.pick for ballot in ballots])
    correct = pick is not None and pick == _gold(item)
    truncated = any(each.truncated for each in ballots)
    return _with_picks(Score(correct, pick is None, truncated, clipped, None, _fingerprint(pick)), ballots, item)


def _with_picks(score: Score, ballots: Sequence[_Ballot], item: GradedItem) -> Score:
    counts = [ballot.tokens for ballot in ballots if ballot.tokens is not None]
    score = score._replace(requests=len(ballots), tokens=sum(counts) if len(counts) == len(ballots) else None)
    if not answer_type_named(item.answer_type).picks_option:
        return score
    pick, judges_pick = majority([each.pick for each in ballots]), majority([each.judges_pick for each in ballots])
    is_judged = all(ballot.is_judged for ballot in ballots)
    return score._replace(
        position=ascii_uppercase.index(pick) if pick else None,
        follows_words=pick in item.words_answer.split("|") if item.words_answer else None,
        judged=judges_pick == _gold(item) if is_judged else None,
    )


def _transcript_score(response: Response, text: str, item: GradedItem) -> Score:
    truncated, clipped = response.finish_reason == "length", response.clipped_samples > 0
    errors = _word_error_rate(item.spoken_text, item.language, without_thinking(text))
    return Score(errors == 0, not text.strip(), truncated, clipped, word_error_rate=errors)


def _score(response: Response, text: str, result: Grade, item: GradedItem) -> Score:
    truncated, clipped = response.finish_reason == "length", response.clipped_samples > 0
    has_last = answer_type_named(item.answer_type).has_last_number
    start, tokens = response.first_64_tokens, response.completion_tokens
    within = first = None
    if start is not None:
        # Where the chat template opens the thinking, only the closing tag, further on, shows that the start is thought.
        is_thought = without_thinking(start) == start and without_thinking(text) != text
        within, first = False, not is_thought and grade_item(start, item).correct
    elif tokens is not None:
        within = result.correct and tokens <= SHORT_BUDGET and not truncated
        first = result.correct if tokens <= SHORT_BUDGET else None
    return Score(
        result.correct,
        result.extracted is None,
        truncated,
        clipped,
        fingerprint=_fingerprint(text),
        answer_fingerprint=_fingerprint(result.extracted),
        within_64_tokens=within,
        first_64_tokens=first,
        last_number=grade_last_number(text, item.answer, language=item.language).correct if has_last else None,
        word_error_rate=None
        if response.heard is None
        else _word_error_rate(item.spoken_text, item.language, response.heard),
    )


def _gold(item: GradedItem) -> str:
    return gold_of(item.answer, item.answer_type, item.choices, language=item.language)


def _fingerprint(text: str | None) -> int | None:
    """48 bits, which are exact in a float."""
    return None if text is None else int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])


@lru_cache(maxsize=1024)  # an item's transcripts follow one another, and many are the same
def _word_error_rate(spoken: str, language: str, transcript: str) -> float | None:
    return compare(spoken, transcript, language=language).word_error_rate if spoken.strip() else None
