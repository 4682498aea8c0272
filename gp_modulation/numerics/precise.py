"""Elementary functions on float64 lanes, for code that `native.py` generates.

As in `elementary.py`, they are our own so that every CPU gives the same bits. Few problems need
them, so they are plain series, and not the fastest polynomials. NaN in gives NaN out.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from gp_modulation.numerics.simd import (
    Simd,
    exponent,
    mantissa,
    maximum,
    minimum,
    power_of_two,
    where,
)


def _in_parts(digits: str) -> list[float]:
    """Short numbers with this sum, so that a whole multiple of each is exact."""
    rest, parts = Fraction(digits), []
    for bits in (24, 48, 72, 120):
        parts.append(round(rest * 2**bits) / 2**bits)
        rest -= Fraction(parts[-1])
    return parts


# Adding this rounds to an integer, and leaves that integer plus 1023 in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023
_LN2 = _in_parts("0.6931471805599453094172321214581765680755")
_PI = _in_parts("3.1415926535897932384626433832795028841972")
_TWO_OVER_ROOT_PI = 2 / math.sqrt(math.pi)

_EXPM1 = [1 / math.factorial(n + 1) for n in range(13)]
_ARTANH = [1 / (2 * n + 1) for n in range(21)]
_SINE = [1 / math.factorial(2 * n + 1) for n in range(11)]
_ERF = [_TWO_OVER_ROOT_PI / (math.factorial(n) * (2 * n + 1)) for n in range(13)]
_BELL = [(n * n / 4, float(Decimal(-n * n / 4).exp())) for n in range(12, 0, -1)]
"""t² and exp(-t²), at t = 6, 5.5, … 0.5."""


def _series(x: Simd, coefficients: Sequence[float]) -> Simd:
    """From the constant term up."""
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def _nearest_integer(x: Simd) -> Simd:
    return (x + _ROUNDER) - _ROUNDER


def _less_multiple(x: Simd, multiple: Simd, parts: Sequence[float]) -> Simd:
    for part in parts:
        x = x - multiple * part
    return x


def exp(x: Simd) -> Simd:
    """2^k·e^r. The power of two comes in halves, which exist even where it overflows."""
    x = minimum(710, maximum(-750, x))
    k = _nearest_integer(x * 1.4426950408889634)
    r, half = _less_multiple(x, k, _LN2), _nearest_integer(0.5 * k)
    grown = (1 + r * _series(r, _EXPM1)) * power_of_two(half + _ROUNDER)
    return grown * power_of_two(k - half + _ROUNDER)


def expm1(x: Simd) -> Simd:
    return where(abs(x) < 0.35, x * _series(x, _EXPM1), exp(x) - 1)


def log(x: Simd) -> Simd:
    """ln x, for x > 0."""
    m = mantissa(x)
    s = (m - 1) / (m + 1)
    ln_m = 2 * s * _series(s * s, _ARTANH[:11])
    return where(x < math.inf, _less_multiple(ln_m, -exponent(x), _LN2[::-1]), x)


def tanh(x: Simd) -> Simd:
    grown = expm1(minimum(40, maximum(-40, x + x)))
    return grown / (grown + 2)


def _sine_beside(x: Simd, multiple: Simd, whole: Simd) -> Simd:
    """sin(x - multiple·π), negated if `whole` is odd. The difference must be within ±π/2."""
    r = minimum(1.6, maximum(-1.6, _less_multiple(x, multiple, _PI)))
    sine = minimum(1, maximum(-1, r * _series(-(r * r), _SINE)))
    return where(abs(whole - 2 * _nearest_integer(0.5 * whole)) > 0.5, -sine, sine)


def sin(x: Simd) -> Simd:
    turns = _nearest_integer(x * (1 / math.pi))
    return _sine_beside(x, turns, turns)


def cos(x: Simd) -> Simd:
    turns = _nearest_integer(x * (1 / math.pi) + 0.5)
    return _sine_beside(x, turns - 0.5, turns)


def small_arctan(x: Simd) -> Simd:
    """For angles within π/8 of 0."""
    return x * _series(-(x * x), _ARTANH)


def _small_erf(x: Simd) -> Simd:
    """For |x| ≤ ½."""
    return x * _series(-(x * x), _ERF)


def _large_erfc(x: Simd) -> Simd:
    """For x ≥ ½, by the trapezium rule on (x/π)·exp(-x²)·∫ exp(-t²)/(t² + x²) dt.

    With steps of ½, all of its error comes from the pole at t = ix, and can be taken off.
    """
    x = minimum(30, x)
    square = x * x
    total = 0.5 / square
    for place, height in _BELL:
        total = total + height / (place + square)
    pole = where(x < 2 * math.pi, 2 / (exp(4 * math.pi * x) - 1), 0)
    return exp(-square) * x * total * (1 / math.pi) - pole


def erf(x: Simd) -> Simd:
    size = 1 - _large_erfc(abs(x))
    return where(abs(x) < 0.5, _small_erf(x), where(x < 0, -size, size))


def cdf(x: Simd) -> Simd:
    """The normal distribution function Φ."""
    z = x * math.sqrt(0.5)
    tail = 0.5 * _large_erfc(abs(z))
    return where(abs(z) < 0.5, 0.5 + 0.5 * _small_erf(z), where(z < 0, tail, 1 - tail))
