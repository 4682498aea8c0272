"""Forty hidden units as one value, so that the paper's 36 stay in registers.

It is three vectors, because LLVM takes a vector apart in loops unless its width is a power of two.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import Simd, fold, load, splat, store, total

LANES = 8
WIDE = 2 * LANES
UNITS = 2 * WIDE + LANES


class Block(NamedTuple):
    """Has +, - and * with another block, or with a number on its right."""

    a: Simd
    b: Simd
    c: Simd


def _define(op: Callable[[Any, Any], Any]) -> None:
    def with_block(x: Any, y: Any) -> Block:
        return Block(op(x.a, y.a), op(x.b, y.b), op(x.c, y.c))

    def with_number(x: Any, y: Any) -> Block:
        return Block(op(x.a, y), op(x.b, y), op(x.c, y))

    @overload(op, jit_options={"forceinline": True})
    def choose(x: Any, y: Any) -> Any:
        left, right = (getattr(kind, "instance_class", None) is Block for kind in (x, y))
        return (with_block if right else with_number) if left else None


for _operator in (operator.add, operator.sub, operator.mul):
    _define(_operator)


@inline
def zeros() -> Simd:
    return Block(splat(0, WIDE), splat(0, WIDE), splat(0, LANES))


@inline
def read(array: np.ndarray, at: int) -> Simd:
    return Block(
        load(array, at, WIDE), load(array, at + WIDE, WIDE), load(array, at + 2 * WIDE, LANES)
    )


@inline
def write(array: np.ndarray, at: int, x: Block) -> None:
    store(array, at, x.a)
    store(array, at + WIDE, x.b)
    store(array, at + 2 * WIDE, x.c)


@inline
def read_momenta(array: np.ndarray, at: int) -> Simd:
    """With the narrow vector first, which keeps the wide ones aligned behind another block."""
    return Block(
        load(array, at + LANES, WIDE), load(array, at + LANES + WIDE, WIDE), load(array, at, LANES)
    )


@inline
def write_momenta(array: np.ndarray, at: int, x: Block) -> None:
    store(array, at + LANES, x.a)
    store(array, at + LANES + WIDE, x.b)
    store(array, at, x.c)


@inline
def block_total(x: Block) -> float:
    return total(fold(x.a) + fold(x.b) + x.c)
