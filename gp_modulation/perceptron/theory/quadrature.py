"""Integrals over a field u whose integrands vary on two scales, 1 and a width that tends to 0.

SciPy's adaptive rules call the integrand once for each panel, and here the time goes by calls.
So this one refines all the panels that need it at once.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import ArrayLike

TOLERANCE = 3e-5
"""On a panel's estimated error, which as a rule is many times the true one."""
NEGLIGIBLE = 1e-15
_TOLERABLE = 1e-2
"""What will do at a singularity, once the rounds of refinement are spent."""
_ROUNDS, _MOST_SPLIT = 10, 100
_WORTH_KEEPING, _MOST_HINTS = TOLERANCE / 30, 80
_CUTS = np.linspace(0, 1, 9)

# Clenshaw and Curtis's rule has nodes at a panel's ends, so no jump can hide beyond the last
# node. They are moved inside by a hair, as most programs jump at the edge u = 0.
_NODES = chebyshev.chebpts2(17) * (1 - 1e-8)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, 16))
_AREAS = np.array([0 if k % 2 else 2 / (1 - k * k) for k in range(17)])
_RULE = np.column_stack((_AREAS @ _TO_SERIES, *_TO_SERIES[-2:]))
"""From a panel's values to its integral and its last two coefficients, which gauge the error."""

# A normal density has to fall this far to outweigh the square of the largest exp.
_EDGES = np.array([1.2, 2.6, 4.2, 6.0, 9.0, 14.0])
_SMOOTH_REACH = 6.0


class Integral(NamedTuple):
    """The outcome of an adaptive integration."""

    values: np.ndarray
    trouble: float | None
    """The u near which the integral did not converge, if any."""
    hints: np.ndarray
    """Edges that were worth having, for the next integral of a similar function."""


def _panels(width: float, hints: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    bridge = width * _EDGES[-1] * 4.0 ** np.arange(1, 24)
    inner = np.concatenate(([width / 16], width * _EDGES, bridge[bridge < _EDGES[0]]))
    edges = np.concatenate((inner, _EDGES[inner[-1] < _EDGES]))
    edges = np.union1d(np.concatenate((-edges, [0], edges)), hints)
    return edges[:-1], edges[1:]


def adaptive(
    integrand: Callable[[np.ndarray], np.ndarray], width: float, hints: ArrayLike = ()
) -> Integral:
    """Integrate a function from u, shape (n,), to the shape (integrals, parts, n).

    An integral's parts are summed, but its error is judged before they can cancel.
    """
    low, high = _panels(width, hints)
    kept = []
    total = size = np.zeros(1)
    for rounds_left in reversed(range(_ROUNDS)):
        middle, half = (low + high) / 2, (high - low) / 2
        values = integrand((middle[:, None] + half[:, None] * _NODES).ravel())
        series = (values.reshape(-1, len(_NODES)) @ _RULE).reshape(len(values), -1, len(low), 3)
        areas = series[..., 0].sum(axis=1) * half
        magnitudes = np.abs(series).sum(axis=1) * half[:, None]
        sizes, errors = magnitudes[..., 0], magnitudes[..., 1] + magnitudes[..., 2]
        scale = size + sizes.sum(axis=1) + NEGLIGIBLE / TOLERANCE
        misfit = (errors / scale[:, None]).max(axis=0)
        rough = misfit > TOLERANCE
        busy = misfit > _WORTH_KEEPING
        kept += [low[busy], high[busy]]
        if not rounds_left or not 0 < rough.sum() <= _MOST_SPLIT:
            break
        total, size = total + areas @ ~rough, size + sizes @ ~rough
        cuts = low[rough, None] + 2 * half[rough, None] * _CUTS
        low, high = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
    total = total + areas.sum(axis=1)
    if misfit.sum() > _TOLERABLE:
        # No hints, or the next calls would dig on down to the protection of the division.
        return Integral(total, float(middle[misfit.argmax()]), np.empty(0))
    return Integral(total, None, np.concatenate(kept)[-_MOST_HINTS:])


def gauss(edges: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes and weights of Gauss's rule on each panel between the edges."""
    nodes, weights = _legendre(order)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


def graded(width: float, order: int) -> tuple[np.ndarray, np.ndarray]:
    """A fixed rule for smooth integrands. Each side of 0 has a panel for each of the scales."""
    split = _SMOOTH_REACH * width / (1 + 2 * width)
    inner = gauss(np.array([-split, 0, split]), order)
    nodes, weights = gauss(np.array([split, _SMOOTH_REACH]), order - 2)
    return np.concatenate((-nodes, inner[0], nodes)), np.concatenate((weights, inner[1], weights))


_legendre = cache(legendre.leggauss)
