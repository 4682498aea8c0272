"""How much a cost would differ on another sample of as many rows.

More lives on the same held-out rows cannot average that away. It is estimated by the infinitesimal
jackknife: a row's *influence* is the covariance, over lives, of the cost with whether that row was
dealt, and the variance is the sum of the squared influences. See Wager, Hastie and Efron (2014),
"Confidence intervals for random forests".
"""

import numpy as np
from scipy.sparse import coo_array

from gp_modulation.problems.dealing import Deck
from gp_modulation.tracing.draws import draw_numbers

MOST_DEALT = 0.75
"""Of the rows. A row that every life meets shows no influence, so the lives are cut this short."""


def rows_a_life(deck: Deck, examples: int) -> int:
    return len(deck.draws) * (1 if deck.at_birth else examples)


def sampling_moments(deck: Deck, costs: np.ndarray, key: np.uint64, examples: int) -> np.ndarray:
    """Each program's variance, and covariance with the first, from costs by program and life."""
    lives, rows, dealt = costs.shape[1], deck.rows, rows_a_life(deck, examples)
    ages = [0] if deck.at_birth else range(1, examples + 1)
    cards = np.vstack([draw_numbers(deck.draws, key, 0, lives, age) for age in ages]).astype(int)
    places = cards.ravel(), np.tile(np.arange(lives), dealt)
    meets = coo_array((np.ones(cards.size), places), (rows, lives)).tocsr()
    centred = costs.T - costs.mean(axis=1)
    influences = meets @ centred / lives

    def moments(values: np.ndarray) -> np.ndarray:
        return np.array([(values * values).sum(axis=0), (values * values[:, :1]).sum(axis=0)])

    by_chance = dealt * (1 - dealt / rows) * moments(centred) / lives**2  # as lives are finite
    found = (moments(influences) - by_chance) * rows * (rows - 1) / (rows - dealt) ** 2
    return np.array([np.maximum(found[0], 0), found[1]])
