"""One learning step of a student that is two numbers, R and T. It is exact at any N."""

import math

from gp_modulation.numerics.elementary import half_turns
from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import Simd, maximum, sqrt, where
from gp_modulation.perceptron.task import LONGEST, SHORTEST


@inline
def update(r: Simd, t: Simd, gain: Simd, b: Simd, z: Simd, chi2: Simd) -> tuple[Simd, Simd, Simd]:
    """R, T and 1/|J| after J ← J + gain·S. A dead student's R is NaN, and so stays NaN."""
    r, along = r + gain * b, t + gain * z
    rest = along * along + gain * gain * chi2
    square = r * r + rest
    alive = (square >= SHORTEST * SHORTEST) & (square <= LONGEST * LONGEST)
    return where(alive, r, math.nan), sqrt(rest), 1 / sqrt(square)


@inline
def turn(r: Simd, t: Simd, cos: Simd, sin: Simd, tilt: Simd) -> tuple[Simd, Simd]:
    """R and T after the teacher turns; `tilt` is the cosine between its push and J's rest."""
    along = t * tilt
    across = sin * r - cos * along
    return cos * r + sin * along, sqrt(across * across + maximum(0, t * t - along * along))


@inline
def unit_error(r: Simd, t: Simd, inverse_length: Simd) -> Simd:
    """NaN for a dead student."""
    return half_turns(r * inverse_length, t * inverse_length)


@inline
def committee_error(first: Simd, second: Simd, third: Simd) -> Simd:
    """½ − (c₁ + c₂ + c₃ + c₁c₂c₃)/8 with c = 1 − 2ε, multiplied out to keep small errors exact."""
    pairs = first * second + first * third + second * third
    return 0.5 * (first + second + third - pairs) + first * second * third


@inline
def or_guessing(error: Simd) -> Simd:
    return where(error >= 0, error, 0.5)
