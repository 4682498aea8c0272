"""`numerics.simd` as a thread of the GPU has it: two lanes, so that a warp is one block.

These NumPy definitions say what each function means, and are what numba's simulator runs.
`assembly.py` gives the same functions their instructions on a GPU.
"""

from typing import SupportsFloat, SupportsInt

import numpy as np

from gp_modulation.numerics.instructions import ROOT_HALF
from gp_modulation.numerics.simd import Simd
from gp_modulation.scoring.sums import BLOCK

WARP = 32
WIDTH = BLOCK // WARP


def splat(number: SupportsFloat, width: int) -> Simd:
    return np.full(width, number, np.float32)


def load(array: np.ndarray, offset: SupportsInt, width: int) -> Simd:
    """The offset must be even: the GPU reads both lanes in one aligned access."""
    return np.array([array[int(offset) + lane] for lane in range(width)], np.float32)


def store(array: np.ndarray, offset: SupportsInt, x: Simd) -> None:
    for lane in range(WIDTH):
        array[int(offset) + lane] = x[lane]


def where(mask: Simd, a: Simd, b: Simd) -> Simd:
    return np.asarray(np.where(mask, a, b), np.float32)


def minimum(a: Simd, b: Simd) -> Simd:
    return where(a < b, a, b)


def maximum(a: Simd, b: Simd) -> Simd:
    return where(a > b, a, b)


def sqrt(x: Simd) -> Simd:
    return np.sqrt(x)


def power_of_two(x: Simd) -> Simd:
    return (x.view(np.int32) << 23).view(np.float32)


def exponent(x: Simd) -> Simd:
    return ((x.view(np.int32) - ROOT_HALF) >> 23).astype(np.float32)


def mantissa(x: Simd) -> Simd:
    bits = x.view(np.int32)
    return (bits - ((bits - ROOT_HALF) >> 23 << 23)).view(np.float32)


def total(x: Simd) -> float:
    return x[0] + x[1]


def product(a: float, b: float) -> float:
    """Of two float64 numbers, rounded before anything is added to it."""
    return a * b
