from itertools import product

import pytest

from bgmbench.builders.suites.options import deal
from tests.builders.suites.contexts import contexts

LABELS = ("red", "green", "blue", "white", "black")


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_labels_and_letters_are_balanced_singly_and_together(count):
    labels, letters = LABELS[:count], "ABCDE"[:count]
    dealt = [deal(context, labels) for context in contexts("colour", count**2)]
    assert {(each.label, each.answer) for each in dealt} == set(product(labels, letters))
    for start in range(0, count**2, count):
        few = dealt[start : start + count]
        assert len({each.label for each in few}) == len({each.answer for each in few}) == count
    for each in dealt:
        assert sorted(each.choices) == sorted(labels) and each.choices[letters.index(each.answer)] == each.label


def test_another_seed_deals_anew_and_another_attempt_does_not():
    def dealt(**options):
        return [deal(context, LABELS) for context in contexts("colour", 10, **options)]

    assert dealt(attempt=1) == dealt() != dealt(seed=1)
