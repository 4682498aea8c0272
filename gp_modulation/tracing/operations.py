"""The operations that a traced graph is made of, each on single numbers.

They mean what they do in NumPy, with no protection. A truth value is the number 0 or 1.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.language.operators import scipy_special
from gp_modulation.numerics import elementary, precise
from gp_modulation.numerics.elementary import expm1, log, unbounded_exp
from gp_modulation.numerics.simd import Simd, maximum, minimum, sqrt, where


class Operation(NamedTuple):
    """One function of numbers, in NumPy and in both precisions of compiled code."""

    arity: int
    float64: Callable[..., Any]
    """On NumPy arrays."""
    float32: Callable[..., Any]
    """On vector lanes, in the terms of `numerics.simd`."""
    instructions: int = 1
    """Roughly how many it compiles to."""
    wide: Callable[..., Any] | None = None
    """On lanes of float64, if the formula for float32 does not serve."""

    def formula(self, is_wide: bool) -> Callable[..., Any]:
        return self.wide if is_wide and self.wide else self.float32


_Formula = Callable[..., Simd]


def _equal(a: Simd, b: Simd) -> Simd:
    return (a <= b) & (a >= b)


def _log(of_positive: _Formula) -> _Formula:
    return lambda x: where(x > 0, of_positive(x), where(x >= 0, -math.inf, math.nan))


def _log1p(of_positive: _Formula) -> _Formula:
    logarithm = _log(of_positive)

    def log1p(x: Simd) -> Simd:
        """The ratio undoes the rounding of 1 + x."""
        rounded_sum = 1 + x
        kept = rounded_sum - 1
        correction = where(x < 1, x / kept, 1)
        return where(_equal(kept, 0), x, logarithm(rounded_sum) * correction)

    return log1p


def _expm1(x: Simd) -> Simd:
    return where(abs(x) < 80, expm1(x), unbounded_exp(x) - 1)


def _rint(whole_from: int) -> _Formula:
    """From this size on, every float is a whole number."""

    def rint(x: Simd) -> Simd:
        size = where(abs(x) < whole_from, (abs(x) + whole_from) - whole_from, abs(x))
        return where(x < 0, -size, size)

    return rint


def _floor(whole_from: int) -> _Formula:
    rint = _rint(whole_from)

    def floor(x: Simd) -> Simd:
        nearest = rint(x)
        return where(nearest > x, nearest - 1, nearest)

    return floor


def _small_arctan(z: Simd) -> Simd:
    q = z * z
    series = (0.33333319 - q * 0.19998709) + q * q * (0.14248247 - q * (0.1062997 - q * 0.0617255))
    return z - z * q * series


def _arctan2(small_arctan: _Formula) -> _Formula:
    def arctan2(y: Simd, x: Simd) -> Simd:
        """The angle is brought into the first eighth of the circle, and then within π/8 of 0."""
        small, large = minimum(abs(x), abs(y)), maximum(abs(x), abs(y))
        is_past_half = (small >= 0.41421356 * large) & (large > 0)
        top = where(is_past_half, small - large, small)
        bottom = where(is_past_half, small + large, large)
        angle = small_arctan(where(small < large, top / bottom, 0))
        angle = angle + where(is_past_half, math.pi / 4, 0)
        angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
        angle = where(x < 0, math.pi - angle, angle)
        return where(abs(x) + abs(y) >= 0, where(y < 0, -angle, angle), math.nan)

    return arctan2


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
    "rint": Operation(1, np.rint, _rint(2**23), 8, _rint(2**52)),
    "floor": Operation(1, np.floor, _floor(2**23), 11, _floor(2**52)),
    "exp": Operation(1, np.exp, unbounded_exp, 22, precise.exp),
    "expm1": Operation(1, np.expm1, _expm1, 30, precise.expm1),
    "log": Operation(1, np.log, _log(log), 25, _log(precise.log)),
    "log1p": Operation(1, np.log1p, _log1p(log), 33, _log1p(precise.log)),
    "sin": Operation(1, np.sin, elementary.sin, 35, precise.sin),
    "cos": Operation(1, np.cos, elementary.cos, 35, precise.cos),
    "tanh": Operation(1, np.tanh, elementary.tanh, 25, precise.tanh),
    "erf": Operation(1, scipy_special("erf"), elementary.erf, 70, precise.erf),
    "ndtr": Operation(1, scipy_special("ndtr"), elementary.cdf, 50, precise.cdf),
    "arctan2": Operation(
        2, np.arctan2, _arctan2(_small_arctan), 40, _arctan2(precise.small_arctan)
    ),
}
"""By their names in NumPy and SciPy, under which runs store them."""
