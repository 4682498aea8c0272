"""Standardises features on-line, without spoiling what a student has learnt from earlier rows.

A running mean and spread would give the weights a new meaning with every row, and in a table that
is sorted by a column they would never settle. So after the first rows a feature keeps its centre,
and its unit changes only if it proves far too small. The student's weights are then converted.
"""

from typing import NamedTuple, Self

import numpy as np

from gp_modulation.numerics.jit import inline, loop

SETTLING_AGES = (1, 2, 4, 8, 16, 32)
"""At these all scales are set anew, and so a newborn student must learn the rows so far."""

_ROUNDING = 1e-13
"""A feature whose spread is a smaller share of its mean counts as constant."""
_LEAST_SPREAD = 1e-300
_OUTGROWN = 2.0
"""The spread, in a feature's present unit, at which it gets a new unit."""


class Scales(NamedTuple):
    """A number for each feature in each. A student sees (feature − centre) · gain."""

    centre: np.ndarray
    gain: np.ndarray
    """One over the unit, or 0 while the feature has not varied."""
    mean: np.ndarray
    spread: np.ndarray
    """The standard deviation of all rows so far."""

    @classmethod
    def as_given(cls, features: int) -> Self:
        return cls(np.zeros(features), np.ones(features), np.zeros(features), np.zeros(features))


@loop
def standardise(scales: Scales, row: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(row)):
        out[i] = (row[i] - scales.centre[i]) * scales.gain[i]


@loop
def observe(scales: Scales, row: np.ndarray, age: int) -> bool:
    """Count the row in the means and spreads. Returns whether it is time to `adapt`.

    This is Welford's update, with nothing above 1 squared, since features may be of any size.
    """
    share, is_time = 1 / age, age in SETTLING_AGES
    for i in range(len(row)):
        spread, change = scales.spread[i], row[i] - scales.mean[i]
        size = max(spread, abs(change), _LEAST_SPREAD)
        variance = (1 - share) * ((spread / size) ** 2 + share * (change / size) ** 2)
        scales.spread[i] = size * np.sqrt(variance)
        scales.mean[i] += share * change
    for i in range(len(row)):
        is_time |= _needs_a_unit(scales, i)
    return is_time


@loop
def adapt(scales: Scales, age: int, J: np.ndarray, C: np.ndarray) -> None:
    """Change the scales that need it, and keep the student in step."""
    for i in range(len(scales.gain)):
        gain, spread = scales.gain[i], scales.spread[i]
        if age in SETTLING_AGES:
            scales.centre[i] = scales.mean[i]
            scales.gain[i] = 1 / spread if _varies(scales, i) else 0.0
        elif _needs_a_unit(scales, i):
            scales.gain[i] = 1 / spread
            if gain and age > SETTLING_AGES[-1]:  # a younger student is soon replaced
                _convert(J, C, i, 1 / (gain * spread))


@inline
def _varies(scales: Scales, i: int) -> bool:
    return scales.spread[i] > max(_ROUNDING * abs(scales.mean[i]), _LEAST_SPREAD)


@inline
def _needs_a_unit(scales: Scales, i: int) -> bool:
    gain = scales.gain[i]
    return _varies(scales, i) and (gain == 0 or gain * scales.spread[i] > _OUTGROWN)


@loop
def _convert(J: np.ndarray, C: np.ndarray, i: int, ratio: float) -> None:
    """Make the student what it would be, had the unit of feature i been 1/ratio times as large.

    It was born with the variance 1 for the weight of each unit, so that of the old unit should
    have had ratio². Bayes' rule adds the missing precision, as if 0 had been measured for it.
    """
    missing = 1 - ratio * ratio
    total = ratio * ratio + missing * C[i, i]
    for j in range(len(J)):
        if j != i:
            J[j] -= missing / total * C[i, j] * J[i]
            for k in range(len(J)):
                if k != i:
                    C[j, k] -= missing / total * (C[i, j] * C[i, k])
    J[i] *= ratio / total
    for j in range(len(J)):
        C[i, j] = C[j, i] = C[i, j] * (1 if j == i else ratio) / total
