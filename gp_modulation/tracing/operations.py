"""The operations that a traced graph is made of, each on single numbers.

They mean what they do in NumPy, with no protection. A truth value is the number 0 or 1.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.language.operators import scipy_special
from gp_modulation.numerics import elementary
from gp_modulation.numerics.elementary import expm1, log, unbounded_exp
from gp_modulation.numerics.simd import Simd, maximum, minimum, sqrt, where


class Operation(NamedTuple):
    """One function of numbers, in both precisions."""

    arity: int
    float64: Callable[..., Any]
    """On NumPy arrays."""
    float32: Callable[..., Any]
    """On vector lanes, in the terms of `numerics.simd`."""
    instructions: int = 1
    """Roughly how many it compiles to."""


def _equal(a: Simd, b: Simd) -> Simd:
    return (a <= b) & (a >= b)


def _log(x: Simd) -> Simd:
    return where(x > 0, log(x), where(x >= 0, -math.inf, math.nan))


def _log1p(x: Simd) -> Simd:
    """The ratio undoes the rounding of 1 + x."""
    rounded_sum = 1 + x
    kept = rounded_sum - 1
    correction = where(x < 1, x / kept, 1)
    return where(_equal(kept, 0), x, _log(rounded_sum) * correction)


def _expm1(x: Simd) -> Simd:
    return where(abs(x) < 80, expm1(x), unbounded_exp(x) - 1)


def _rint(x: Simd) -> Simd:
    size = where(abs(x) < 2**23, (abs(x) + 2**23) - 2**23, abs(x))
    return where(x < 0, -size, size)


def _floor(x: Simd) -> Simd:
    nearest = _rint(x)
    return where(nearest > x, nearest - 1, nearest)


def _arctan2(y: Simd, x: Simd) -> Simd:
    """The angle is brought into the first eighth of the circle, and then within π/8 of 0."""
    small, large = minimum(abs(x), abs(y)), maximum(abs(x), abs(y))
    is_past_half = (small >= 0.41421356 * large) & (large > 0)
    top = where(is_past_half, small - large, small)
    bottom = where(is_past_half, small + large, large)
    z = where(small < large, top / bottom, 0)
    q = z * z
    series = (0.33333319 - q * 0.19998709) + q * q * (0.14248247 - q * (0.1062997 - q * 0.0617255))
    angle = (z - z * q * series) + where(is_past_half, math.pi / 4, 0)
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = where(x < 0, math.pi - angle, angle)
    return where(abs(x) + abs(y) >= 0, where(y < 0, -angle, angle), math.nan)


OPERATIONS = {
    "add": Operation(2, np.add, lambda a, b: a + b),
    "subtract": Operation(2, np.subtract, lambda a, b: a - b),
    "multiply": Operation(2, np.multiply, lambda a, b: a * b),
    "divide": Operation(2, np.divide, lambda a, b: a / b),
    "negative": Operation(1, np.negative, lambda a: -a),
    "positive": Operation(1, np.positive, lambda a: a),
    "absolute": Operation(1, np.abs, lambda a: abs(a)),
    "sqrt": Operation(1, np.sqrt, lambda a: sqrt(a)),
    "less": Operation(2, np.less, lambda a, b: where(a < b, 1, 0)),
    "less_equal": Operation(2, np.less_equal, lambda a, b: where(a <= b, 1, 0)),
    "equal": Operation(2, np.equal, lambda a, b: where(_equal(a, b), 1, 0)),
    "where": Operation(3, np.where, lambda test, a, b: where(_equal(test, 0), b, a), 2),
    "maximum": Operation(2, np.maximum, lambda a, b: where(a <= a, maximum(a, b), a), 3),
    "minimum": Operation(2, np.minimum, lambda a, b: where(a <= a, minimum(a, b), a), 3),
    "rint": Operation(1, np.rint, _rint, 8),
    "floor": Operation(1, np.floor, _floor, 11),
    "exp": Operation(1, np.exp, unbounded_exp, 22),
    "expm1": Operation(1, np.expm1, _expm1, 30),
    "log": Operation(1, np.log, _log, 25),
    "log1p": Operation(1, np.log1p, _log1p, 33),
    "sin": Operation(1, np.sin, elementary.sin, 35),
    "cos": Operation(1, np.cos, elementary.cos, 35),
    "tanh": Operation(1, np.tanh, elementary.tanh, 25),
    "erf": Operation(1, scipy_special("erf"), elementary.erf, 70),
    "ndtr": Operation(1, scipy_special("ndtr"), elementary.cdf, 50),
    "arctan2": Operation(2, np.arctan2, _arctan2, 40),
}
"""By their names in NumPy and SciPy, under which runs store them."""
