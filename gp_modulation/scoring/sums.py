"""The sums over replicas that a learner's kernel returns, one row for each program."""

import numpy as np

from gp_modulation.numerics.jit import inline

BLOCK = 64
"""Replicas that are simulated side by side."""
SLICE = 16
"""The fewest of them that a kernel takes at a time. A long formula takes a block in such pieces,
which fit in the CPU's registers."""

TOTAL, SQUARES, PRODUCTS, CLIPPED, NEGATIVE, CURVE = range(6)
"""The columns: cost, its square, and its product with the first program's cost; how many losses
were clipped, and how many were negative; and from there on the loss at each age. Paired sums go on
with its square at each age."""


@inline
def add_moments(costs: np.ndarray, partner: np.ndarray, lanes: int, sums: np.ndarray) -> None:
    """Add so many replicas' costs to a row. `partner` holds those of the first program."""
    plain = squares = products = 0.0
    for lane in range(lanes):
        plain += costs[lane]
        squares += costs[lane] * costs[lane]
        products += costs[lane] * partner[lane]
    sums[TOTAL] += plain
    sums[SQUARES] += squares
    sums[PRODUCTS] += products
