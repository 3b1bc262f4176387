"""Ways of asking one question: once or for a vote, with or without working, in one order of the clips or in many."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from bgmbench.schemas.dataset import SpokenItem
from bgmbench.schemas.errors import InputError
from bgmbench.schemas.records import draw, suggest
from bgmbench.text.answers import answer_type_named

PLAIN = "plain"
VOTES, MOST_VOTES = 10, 100
TEMPERATURE = 0.7
THINK = 'Think step by step. Then end with "The answer is" and your answer.'


class Strategy(NamedTuple):
    thinks: bool = False
    """Asks for a chain of thought."""
    samples: bool = False
    shuffles: bool = False
    votes: int = 1


STRATEGIES = {
    PLAIN: Strategy(),
    "cot": Strategy(thinks=True),
    "self_consistency": Strategy(samples=True, votes=VOTES),
    "apsc": Strategy(shuffles=True, votes=VOTES),
    "apsc_cot": Strategy(thinks=True, shuffles=True, votes=VOTES),
}


@cache
def strategy_of(name: str) -> Strategy:
    """`apsc@5` is `apsc` with five votes."""
    kind, mark, votes = name.partition("@")
    if kind not in STRATEGIES:
        raise InputError(f"--strategies: there is no `{kind}`; {suggest(kind, list(STRATEGIES))}")
    if not mark:
        return STRATEGIES[kind]
    if STRATEGIES[kind].votes == 1:
        raise InputError(f"--strategies: `{kind}` takes no vote; leave out `@{votes}`")
    if not re.fullmatch("[0-9]{1,3}", votes) or not 2 <= int(votes) <= MOST_VOTES:
        raise InputError(f"--strategies: `{name}` needs 2 to {MOST_VOTES} votes after the @")
    return STRATEGIES[kind]._replace(votes=int(votes))


def canonical(name: str) -> str:
    """One name for one strategy, or the same requests would be made twice."""
    kind, votes = name.partition("@")[0], strategy_of(name).votes
    return kind if votes == STRATEGIES[kind].votes else f"{kind}@{votes}"


def why_unfit(strategy: Strategy, item: SpokenItem) -> str | None:
    kind = answer_type_named(item.answer_type)
    if strategy.shuffles and not item.candidates:
        return "has no clips to choose from"
    if strategy != STRATEGIES[PLAIN] and kind.grades_form:
        return "is graded on the form of the whole response"
    if strategy.votes > 1 and kind.votes_need_choices and not item.choices:
        return "has no `choices`, so its wrong answers cannot be counted as votes"
    return None


def shuffled(candidates: int, seed: int) -> tuple[int, ...]:
    """The candidate that is shown at each position."""
    return tuple(sorted(range(candidates), key=lambda candidate: draw(seed, candidate)))


def majority(votes: Sequence[str | None]) -> str | None:
    """None abstains. A tie goes to the earliest vote, which favours no position."""
    counts = Counter(vote for vote in votes if vote is not None)
    return max(counts, key=counts.__getitem__, default=None)
