import math

import numpy as np
import pytest
from scipy import stats

from bgmbench.eval.stats.significance import between_groups, holm, rank_correlation


@pytest.mark.parametrize("sizes", [(3, 3, 3), (2, 7), (2, 3, 4)])
def test_the_genre_test_agrees_with_scipys_exact_permutation_test(sizes):
    effects = np.random.default_rng(sum(sizes) + len(sizes)).normal(size=9) + np.arange(9) / 4
    groups = np.split(effects, np.cumsum(sizes)[:-1])
    anova = lambda *samples, axis: stats.f_oneway(*samples, axis=axis).statistic  # noqa: E731
    theirs = stats.permutation_test(groups, anova, alternative="greater", n_resamples=np.inf)
    share, p_value = between_groups(list(effects), list(np.repeat(range(len(sizes)), sizes)), 0)
    assert p_value == pytest.approx(theirs.pvalue, abs=0.015)
    assert share / (1 - share) * (9 - len(sizes)) / (len(sizes) - 1) == pytest.approx(theirs.statistic)


def test_the_rank_correlation_agrees_with_scipys_also_with_ties():
    chance = np.random.default_rng(0)
    feature = chance.integers(0, 12, 55)
    effects = np.round(chance.normal(size=55) - feature / 12, 1)
    ours, theirs = rank_correlation(list(effects), list(feature), 0), stats.spearmanr(effects, feature)
    assert ours.statistic == pytest.approx(theirs.statistic)
    assert ours.p_value == pytest.approx(theirs.pvalue, abs=0.01)


def test_a_p_value_is_never_zero():
    assert between_groups(list(range(40)), [n // 5 for n in range(40)], 0).p_value == 1 / 10_000


def test_nothing_to_test_gives_no_p_value():
    nothing = [
        between_groups([1, 2, 3], "aaa", 0),
        between_groups([1, 2, 3], "abc", 0),
        between_groups([0.1 + 0.2, 0.3, 0.3, 0.3], "aabb", 0),
        rank_correlation(range(7), range(7), 0),
        rank_correlation(range(9), [120] * 9, 0),
    ]
    assert np.isnan(nothing).all()


def test_holm_steps_down_and_passes_over_tests_that_were_not_made():
    adjusted = holm([0.04, math.nan, 0.01, 0.03, 0.6])
    assert adjusted == pytest.approx([0.09, math.nan, 0.04, 0.09, 0.6], nan_ok=True)
    assert holm([0.7, 0.6]) == [1, 1]
