"""Whether the fast evaluator and the float64 reference agree, when both meet the same examples."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from gp_modulation.scoring.score import standard_error

TOLERANCE = 0.0025
"""The share of the cost by which the two may differ."""
_SURE = 3  # standard errors
_MOST_DOUBLINGS = 4


def _scale(costs: np.ndarray) -> float:
    """Their mean or, where some are negative, their spread and a little for float32's sums."""
    mean = math.fsum(costs) / len(costs)
    if costs.min() >= 0:
        return mean
    return math.sqrt(math.fsum((costs - mean) ** 2) / len(costs)) + 0.04 * abs(mean)


def evaluators_agree(
    both_costs: Callable[[int, int], Sequence[np.ndarray]],
    replicas: int,
    least_difference: float = 0.0,
) -> bool:
    """`both_costs(first, count)` gives the fast and the slow cost of each of those replicas.

    Most rules follow the same path in both, and are decided at once. Rounding sends some lives of
    a chaotic rule apart, so the replicas are doubled while the mean difference is in doubt. If it
    stays so, the rule has the benefit of that doubt.
    """
    fast, slow = both_costs(0, replicas)
    while True:
        differences, count = fast - slow, len(slow)
        total, squares = math.fsum(differences), math.fsum(differences * differences)
        excess = abs(total) / count - TOLERANCE * _scale(slow) - least_difference
        doubt = _SURE * standard_error(count, total, squares)
        if abs(excess) >= doubt or count >= replicas << _MOST_DOUBLINGS:
            return bool(excess <= doubt)
        more_fast, more_slow = both_costs(count, count)
        fast, slow = np.append(fast, more_fast), np.append(slow, more_slow)
