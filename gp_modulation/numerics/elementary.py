"""Elementary functions on float32 lanes, accurate to a few units in the last place.

They are polynomials of our own because libm's last bit differs between CPUs. The fitted
coefficients interpolate the named function at Chebyshev nodes. NaN in gives NaN out.
Terms are paired up (Estrin's scheme), since long chains of dependent steps leave a CPU idle.
"""

import math

from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import (
    Simd,
    exponent,
    mantissa,
    maximum,
    minimum,
    power_of_two,
    where,
)

# Adding this rounds to an integer, and leaves that integer plus 127 in the lowest bits.
_ROUNDER = 1.5 * 2**23 + 127
_LN2_HIGH, _LN2_LOW = 0.693359375, -2.12194440e-4  # k times the first is exact
_SMALLEST_EXPONENT, _LARGEST_EXPONENT = -87.0, 88.0
_PI_HIGH, _PI_MIDDLE, _PI_LOW = 3.140625, 9.675025939941406e-4, 1.509957990978376e-7


@inline
def _reduce(x: Simd) -> tuple[Simd, Simd]:
    """2^k and e^r - 1, where x = k ln 2 + r."""
    shifted = x * 1.442695 + _ROUNDER
    k = shifted - _ROUNDER
    r = x - k * _LN2_HIGH - k * _LN2_LOW
    q = r * r
    rest = (0.49999917 + 0.16666715 * r) + q * (0.041834082 + 0.008357259 * r)  # (e^r-1-r)/r²
    return power_of_two(shifted), r + q * rest


@inline
def exp(x: Simd) -> Simd:
    """e^x, for x from -87 to 88."""
    scale, excess = _reduce(x)
    return scale * (excess + 1)


@inline
def expm1(x: Simd) -> Simd:
    """e^x - 1, for |x| ≤ 87."""
    scale, excess = _reduce(x)
    return scale * excess + (scale - 1)


@inline
def unbounded_exp(x: Simd) -> Simd:
    """e^x for any x: 0 or infinity where float32 ends."""
    return where(x < _SMALLEST_EXPONENT, 0, where(x > _LARGEST_EXPONENT, math.inf, exp(x)))


@inline
def log(x: Simd) -> Simd:
    """ln x, for x > 0."""
    m = mantissa(x)
    s = (m - 1) / (m + 1)
    q = s * s
    ln_m = s * ((2 + 0.6666682 * q) + q * q * (0.39974844 + 0.2992452 * q))  # 2 artanh s
    return where(x < math.inf, ln_m + exponent(x) * 0.6931472, x)


@inline
def tanh(x: Simd) -> Simd:
    grown = expm1(minimum(20, maximum(-20, x + x)))
    return grown / (grown + 2)


@inline
def _nearest_integer(x: Simd) -> Simd:
    """For |x| < 2²²."""
    return (x + _ROUNDER) - _ROUNDER


@inline
def _sine_beside(x: Simd, multiple: Simd, whole: Simd) -> Simd:
    """sin(x - multiple·π), negated if `whole` is odd. The difference must be within ±π/2."""
    r = x - multiple * _PI_HIGH - multiple * _PI_MIDDLE - multiple * _PI_LOW
    r = minimum(1.6, maximum(-1.6, r))  # a huge x has lost its phase, but its sine stays within ±1
    q = r * r
    series = (1 / 6 - q * (1 / 120)) + q * q * (1 / 5040 - q * (1 / 362880 - q * 2.467e-8))
    sine = minimum(1, maximum(-1, r - r * q * series))
    is_odd = abs(whole - 2 * _nearest_integer(0.5 * whole)) > 0.5
    return where(is_odd, -sine, sine)


@inline
def sin(x: Simd) -> Simd:
    turns = _nearest_integer(x * (1 / math.pi))
    return _sine_beside(x, turns, turns)


@inline
def cos(x: Simd) -> Simd:
    turns = _nearest_integer(x * (1 / math.pi) + 0.5)
    return _sine_beside(x, turns - 0.5, turns)


@inline
def circle(turn: Simd) -> tuple[Simd, Simd]:
    """The point of the unit circle at the angle 2π(turn - ½), for a turn in 0…1."""
    x = (turn - 0.5) * math.pi
    q = x * x
    s = x * (1 - q * (1 / 6 - q * (1 / 120 - q * (1 / 5040 - q * (1 / 362880 - q * 2.467e-8)))))
    c = 1 - q * (1 / 2 - q * (1 / 24 - q * (1 / 720 - q * (1 / 40320 - q * 2.705e-7))))
    return (c - s) * (c + s), 2 * s * c


@inline
def half_turns(cosine: Simd, sine: Simd) -> Simd:
    """The angle with this cosine and this sine ≥ 0, over π. Small angles keep their digits."""
    c, q = abs(cosine), cosine * cosine
    low = (0.49999976 - 0.31827918 * c) + q * (0.24933146 - 0.20646438 * c)
    high = (0.1620371 - 0.10311076 * c) + q * (0.043274637 - 0.008478869 * c)
    acute = sine * (low + q * q * high)  # arccos(c)/(π√(1 - c²))
    return where(cosine < 0, 1 - acute, acute)


@inline
def _normal_tail(x: Simd) -> tuple[Simd, Simd]:
    """φ(x), and Φ(-|x|)/φ(x)."""
    t = 4 / (4 + abs(x))
    q = t * t
    low = (0.24999997 + 0.2500046 * t) + q * (0.23421814 + 0.20526686 * t)
    high = (0.26018515 * t - 0.09963061) + q * (0.052175187 * t - 0.21403906)
    power = -0.5 * x * x
    density = where(power < _SMALLEST_EXPONENT, 0, 0.3989423 * exp(power))
    return density, t * (low + q * q * (0.14399642 + 0.17113753 * t + q * high))


@inline
def cdf(x: Simd) -> Simd:
    """The normal distribution function Φ."""
    density, ratio = _normal_tail(x)
    return where(x < 0, density * ratio, 1 - density * ratio)


@inline
def erf(x: Simd) -> Simd:
    """From the normal tail, except near 0, where its series keeps more digits."""
    q = x * x
    high = 1 / 216 - q * (1 / 1320 - q * (1 / 9360))
    series = x * 1.1283792 * (1 - q * (1 / 3 - q * (1 / 10 - q * (1 / 42 - q * high))))
    density, ratio = _normal_tail(x * 1.4142135)
    size = 1 - 2 * density * ratio
    return where(abs(x) < 0.6, series, where(x < 0, -size, size))


@inline
def mills(x: Simd) -> Simd:
    """φ(x)/Φ(x)."""
    density, ratio = _normal_tail(x)
    return where(x < 0, 1, density) / where(x < 0, ratio, 1 - density * ratio)
