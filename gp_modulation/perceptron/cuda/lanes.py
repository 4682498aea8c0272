"""`numerics.simd` as a thread of the card has it: two lanes, so that a warp is one block.

These NumPy definitions say what each function means, and are what numba's simulator runs.
`assembly.py` gives the same functions their instructions on a card.
"""

from typing import SupportsFloat, SupportsInt

import numpy as np

from gp_modulation.numerics.simd import Vector
from gp_modulation.perceptron.world import BLOCK

WARP = 32
WIDTH = BLOCK // WARP
ROOT_HALF = 0x3F3504F3
"""The bits of √½."""


def splat(number: SupportsFloat, width: int) -> Vector:
    return np.full(width, number, np.float32)


def load(array: np.ndarray, offset: SupportsInt, width: int) -> Vector:
    """The offset must be even: the card reads both lanes in one aligned access."""
    return np.array([array[int(offset) + lane] for lane in range(width)], np.float32)


def store(array: np.ndarray, offset: SupportsInt, x: Vector) -> None:
    for lane in range(WIDTH):
        array[int(offset) + lane] = x[lane]


def where(mask: Vector, a: Vector, b: Vector) -> Vector:
    return np.asarray(np.where(mask, a, b), np.float32)


def minimum(a: Vector, b: Vector) -> Vector:
    return where(a < b, a, b)


def maximum(a: Vector, b: Vector) -> Vector:
    return where(a > b, a, b)


def sqrt(x: Vector) -> Vector:
    return np.sqrt(x)


def power_of_two(x: Vector) -> Vector:
    return (x.view(np.int32) << 23).view(np.float32)


def exponent(x: Vector) -> Vector:
    return ((x.view(np.int32) - ROOT_HALF) >> 23).astype(np.float32)


def mantissa(x: Vector) -> Vector:
    bits = x.view(np.int32)
    return (bits - ((bits - ROOT_HALF) >> 23 << 23)).view(np.float32)


def total(x: Vector) -> float:
    return x[0] + x[1]


def product(a: float, b: float) -> float:
    """Of two float64 numbers, rounded before anything is added to it."""
    return a * b
