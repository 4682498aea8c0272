"""Counts made from uniform and normal numbers in a fixed number of steps, real or traced."""

import math
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import as_index, holds_variable, recording_tape, require
from gp_modulation.tracing.tape import require_room

MOST_TRACED_TRIALS = 100
"""Of a binomial whose `n` differs from life to life."""
_LARGE_RATE = 16


def pick(weights: Any, uniform: Any) -> Any:
    """A place along the last axis, with a chance in proportion to its weight."""
    bounds = np.cumsum(weights, axis=-1)
    passed = bounds[..., :-1] <= uniform[..., None] * bounds[..., -1:]
    return as_index(passed.sum(axis=-1), weights.shape[-1])


def _whole(counts: Any) -> Any:
    return np.floor(counts).astype(int)


def binomial(n: Any, p: Any, uniform: Any) -> Any:
    if holds_variable(n):
        most = MOST_TRACED_TRIALS
        cause = f"an n that differs from life to life may be at most {most}"
        require(n <= most, ValueError(cause))
        recording_tape().doubt(cause)
    else:
        most = int(n.max(initial=0))
    require_room(most)
    if most <= 1:
        return (uniform >= 1 - p) * n.astype(int)
    k, n, p = np.arange(most + 1), n[..., None], p[..., None]
    with np.errstate(all="ignore"):
        ways = np.cumsum(np.log(np.where(k > 0, np.maximum(n - k + 1.0, 0) / k, 1)), axis=-1)
        chances = np.where(k > 0, k * np.log(p), 0) + np.where(k < n, (n - k) * np.log1p(-p), 0)
    return pick(np.exp(ways + chances), uniform)


def _small_poisson(rate: Any, largest: float, uniform: Any) -> Any:
    """It leaves out counts that would come less than once in a billion draws."""
    k = np.arange(math.ceil(largest + 6.5 * math.sqrt(largest)) + 5)
    ratios = np.where(k > 0, rate[..., None] / np.maximum(k, 1), 1)
    return pick(np.cumprod(ratios, axis=-1), uniform)


def _large_poisson(rate: Any, normal: Any) -> Any:
    """The expansion of its quantiles in those of the normal. Each chance is right to 2·10⁻⁵."""
    root, square = np.sqrt(rate), normal * normal
    skew = (2 + square) / 6 - normal * (2 + square) / (72 * root)
    rest = (square * (7 + 3 * square) - 16) / (810 * rate)
    return _whole(np.maximum(rate + root * normal + skew + rest, 0))


def poisson(rate: Any, uniform: Any, normal: Any) -> Any:
    largest = _LARGE_RATE if holds_variable(rate) else float(rate.max(initial=0))
    if largest < _LARGE_RATE:
        return _small_poisson(rate, largest, uniform)
    small = _small_poisson(np.minimum(rate, _LARGE_RATE), _LARGE_RATE, uniform)
    large = _large_poisson(np.maximum(rate, _LARGE_RATE), normal)
    return np.where(rate < _LARGE_RATE, small, large)[()]
