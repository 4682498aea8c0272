from collections import Counter

import numpy as np
import pytest
from scipy import stats

from gp_modulation.numerics.streams import derive_key
from gp_modulation.tracing.draws import CARD, INTEGER, NORMAL, UNIFORM, draw_numbers

KEY = derive_key(1, "test")


def test_the_numbers_have_their_distributions_and_are_independent():
    rows = [[NORMAL, n, 0, 0, 0] for n in range(3)] + [[UNIFORM, 3, 0, 0, 0], [INTEGER, 4, 7, 0, 0]]
    now, later = (draw_numbers(np.array(rows), KEY, 0, 40_000, age) for age in (1, 2))
    assert all(stats.kstest(row, "norm").pvalue > 1e-3 for row in now[:3])
    assert stats.kstest(1.03 * now[0] + 0.02, "norm").pvalue < 1e-3
    assert stats.kstest(now[3], "uniform").pvalue > 1e-3
    assert stats.chisquare(np.bincount(now[4].astype(int), minlength=7)).pvalue > 1e-3
    both = np.vstack((now, later))
    for values in (both, both**2):
        assert abs(np.corrcoef(values) - np.eye(10)).max() < 0.02


def test_a_draw_does_not_depend_on_those_beside_it():
    rows = np.array([[NORMAL, n, 0, 0, 0] for n in range(4)])
    together = draw_numbers(rows, KEY, 0, 40, 3)
    for row, expected in zip(rows, together, strict=True):
        assert draw_numbers(row, KEY, 37, 1, 3) == expected[37]


@pytest.mark.parametrize("cards", [1, 2, 7, 100])
def test_a_deck_gives_each_card_once_before_it_is_shuffled_anew(cards):
    rows = np.array([[CARD, 0, cards, place, 2] for place in range(2)])
    dealt = np.vstack([draw_numbers(rows, KEY, 0, 20, age) for age in range(1, cards + 1)])
    first, second = np.split(dealt, 2)
    for deck in (first, second):
        assert (np.sort(deck, 0) == np.arange(cards)[:, None]).all()
    assert cards == 1 or (first != second).any()


def test_every_order_of_a_deck_is_as_likely():
    rows = np.array([[CARD, 0, 4, place, 4] for place in range(4)])
    orders = Counter(map(tuple, draw_numbers(rows, KEY, 0, 24_000, 1).T))
    assert len(orders) == 24 and stats.chisquare(list(orders.values())).pvalue > 1e-3
