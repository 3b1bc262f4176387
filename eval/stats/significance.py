"""Permutation tests over tracks, a test of a share, and the correction for making many tests.

A permutation's p-value is (1 + the shuffles at least as extreme) / (1 + the shuffles), so it is never 0 and the test
never exceeds its size. A p-value is NaN where there is nothing to test, and such a test does not count in a correction.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from bgmbench.eval.stats.grids import Floats
from bgmbench.eval.stats.intervals import ROUNDING, effective_count

SHUFFLES = 9_999
LEVEL = 0.05
FEWEST_TRACKS_TO_CORRELATE = 8


class Tested(NamedTuple):
    statistic: float = math.nan
    p_value: float = math.nan


def between_groups(effects: Sequence[float], groups: Sequence[Hashable], seed: int) -> Tested:
    """The share of the effects' variance that lies between the groups, against shuffles of the groups' labels."""
    names, centred = list(dict.fromkeys(groups)), np.array(effects, dtype=float)
    if not 1 < len(names) < len(groups) or np.ptp(centred) < ROUNDING:
        return Tested()
    centred -= centred.mean()
    members = np.array([[group == name for name in names] for group in groups], dtype=float)
    between = ((centred[_orders(len(groups), seed)] @ members) ** 2 / members.sum(axis=0)).sum(axis=1)
    return _tested(between / (centred @ centred))


def rank_correlation(effects: Sequence[float], feature: Sequence[float], seed: int) -> Tested:
    """Spearman's, two-sided. Values that differ only by rounding are ties."""
    from scipy.stats import rankdata

    one, other = (rankdata(np.round(values, 9)) - (len(values) + 1) / 2 for values in (effects, feature))
    if len(one) < FEWEST_TRACKS_TO_CORRELATE or not (one.any() and other.any()):
        return Tested()
    return _tested(one[_orders(len(one), seed)] @ other / math.sqrt((one @ one) * (other @ other)))


def can_be_significant(groups: Sequence[Hashable]) -> bool:
    """Whether labels can be shuffled into enough different groupings for a p-value to reach the level.

    >>> can_be_significant("aabb"), can_be_significant("aaaabbbb")
    (False, True)
    """
    sizes = Counter(groups).values()
    alike = math.prod(map(math.factorial, (*sizes, *Counter(sizes).values())))
    return math.factorial(len(groups)) // alike >= 1 / LEVEL


def chance_of_at_least(share: float, expected: float, clusters: Iterable[str]) -> float:
    """The exact binomial test, which unlike a bootstrap has an answer when all the responses are alike.

    `clusters` names each response's cluster. A cluster is one trial, as if its responses always went together.

    >>> round(chance_of_at_least(1, 0.5, "abc"), 9), round(chance_of_at_least(1, 0.5, "aabbcc"), 9)
    (0.125, 0.125)
    """
    if not (sizes := Counter(clusters).values()) or math.isnan(share + expected):
        return math.nan
    trials = effective_count(sizes)
    hits = share * trials
    return float(special.betainc(hits, trials - hits + 1, np.clip(expected, 0, 1))) if hits > ROUNDING else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them is at most the level.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    order = sorted((p, place) for place, p in enumerate(p_values) if not math.isnan(p))
    adjusted, highest = [math.nan] * len(p_values), 0.0
    for step, (p, place) in enumerate(order):
        adjusted[place] = highest = min(1.0, max(highest, (len(order) - step) * p))
    return adjusted


def _tested(statistics: Floats) -> Tested:
    return Tested(float(statistics[0]), float((abs(statistics) >= abs(statistics[0]) - ROUNDING).mean()))


@lru_cache(maxsize=8)
def _orders(size: int, seed: int) -> NDArray[np.intp]:
    """The order as it is, and then the shuffles."""
    return np.vstack([np.arange(size), np.random.RandomState(seed).random_sample((SHUFFLES, size)).argsort(axis=1)])
