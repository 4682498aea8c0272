"""Forty hidden units as one value, so that the paper's 36 stay in registers.

It is five vectors, because LLVM takes a vector apart in loops unless its width is a power of two.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import Vector, load, splat, store, total

LANES = 8
UNITS = 5 * LANES


class Block(NamedTuple):
    """Has +, - and * with another block, or with a number on its right."""

    a: Vector
    b: Vector
    c: Vector
    d: Vector
    e: Vector


def _define(op: Callable[[Any, Any], Any]) -> None:
    def with_block(x: Any, y: Any) -> Block:
        return Block(op(x.a, y.a), op(x.b, y.b), op(x.c, y.c), op(x.d, y.d), op(x.e, y.e))

    def with_number(x: Any, y: Any) -> Block:
        return Block(op(x.a, y), op(x.b, y), op(x.c, y), op(x.d, y), op(x.e, y))

    @overload(op, jit_options={"forceinline": True})
    def choose(x: Any, y: Any) -> Any:
        left, right = (getattr(kind, "instance_class", None) is Block for kind in (x, y))
        return (with_block if right else with_number) if left else None


for _operator in (operator.add, operator.sub, operator.mul):
    _define(_operator)


@inline
def zeros() -> Vector:
    zero = splat(0, LANES)
    return Block(zero, zero, zero, zero, zero)


@inline
def read(array: np.ndarray, at: int) -> Vector:
    return Block(
        load(array, at, LANES),
        load(array, at + LANES, LANES),
        load(array, at + 2 * LANES, LANES),
        load(array, at + 3 * LANES, LANES),
        load(array, at + 4 * LANES, LANES),
    )


@inline
def write(array: np.ndarray, at: int, x: Block) -> None:
    store(array, at, x.a)
    store(array, at + LANES, x.b)
    store(array, at + 2 * LANES, x.c)
    store(array, at + 3 * LANES, x.d)
    store(array, at + 4 * LANES, x.e)


@inline
def block_total(x: Block) -> float:
    return total((x.a + x.b) + (x.c + x.d) + x.e)
