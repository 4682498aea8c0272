"""Reading and writing arrays of codes at indices that are known only when a life runs.

An index that lies outside its axis makes that life fail, as NumPy would with an error.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.tracing.graph import LOOKUP
from gp_modulation.tracing.tape import (
    ZERO,
    Tape,
    codes_of,
    each,
    has_nodes,
    require_room,
)


class Unknown(NamedTuple):
    """In an index, whole numbers that are traced."""

    codes: np.ndarray


class _Axis(NamedTuple):
    """An axis with a traced index."""

    picks: np.ndarray
    """The index's code for each element that is picked, counted from the start."""
    length: int
    stride: int
    """In the flattened array."""


def _axes_taken(part: Any) -> int:
    if part is None or part is Ellipsis:
        return 0
    is_mask = not isinstance(part, slice | Unknown) and np.asarray(part).dtype == bool
    return np.ndim(part) if is_mask else 1


def first_axes(dimensions: int, key: tuple) -> list[int]:
    """The axis at which each part of the key begins."""
    taken = list(map(_axes_taken, key))
    rest = dimensions - sum(taken)
    taken = [rest if part is Ellipsis else count for part, count in zip(key, taken, strict=True)]
    return [0, *itertools.accumulate(taken)][:-1]


def at_zero(key: tuple) -> tuple:
    return tuple(np.zeros_like(part.codes) if isinstance(part, Unknown) else part for part in key)


def starts_of(shape: tuple[int, ...], key: tuple) -> np.ndarray:
    """Where in the flattened array each picked element lies, if all traced indices are 0."""
    return np.asarray(np.arange(math.prod(shape)).reshape(shape)[at_zero(key)])


def _from_the_start(tape: Tape, index: np.ndarray, length: int) -> np.ndarray:
    if tape.is_index(index, length):
        return index
    tape.require(tape.apply("less_equal", codes_of(-length), index))
    tape.require(tape.apply("less", index, codes_of(length)))
    from_the_end = tape.apply("add", index, codes_of(length))
    return tape.apply("where", tape.apply("less", index, ZERO), from_the_end, index)


def _locate(tape: Tape, shape: tuple[int, ...], key: tuple) -> tuple[np.ndarray, list[_Axis]]:
    """The `starts_of` the picked elements, and how the traced indices move them."""
    starts, zeros, axes = starts_of(shape, key), at_zero(key), []
    for place, (part, axis) in enumerate(zip(key, first_axes(len(shape), key), strict=True)):
        if isinstance(part, Unknown):
            index = _from_the_start(tape, part.codes, shape[axis])
            # Lay the index along its axis, and let NumPy carry it to the elements that it picks.
            along = index.reshape(-1, *[1] * (len(shape) - axis - 1))
            laid_out = np.broadcast_to(along, (*shape[:axis], index.size, *shape[axis + 1 :]))
            counting = np.arange(index.size).reshape(index.shape)
            spread = np.asarray(laid_out[(*zeros[:place], counting, *zeros[place + 1 :])])
            axes.append(_Axis(spread, shape[axis], math.prod(shape[axis + 1 :])))
    return starts, axes


def _cases(tape: Tape, axes: list[_Axis]) -> Iterator[tuple[int, np.ndarray]]:
    """For all values of the indices: how far they move an element, and whether they hold."""
    require_room(axes[0].picks.size * math.prod(axis.length for axis in axes))
    for values in itertools.product(*(range(axis.length) for axis in axes)):
        offset, holds = 0, codes_of(1)
        for axis, value in zip(axes, values, strict=True):
            offset += value * axis.stride
            holds = tape.apply("multiply", holds, tape.apply("equal", axis.picks, codes_of(value)))
        yield offset, holds


def read(tape: Tape, codes: np.ndarray, key: tuple) -> np.ndarray:
    """`codes[key]`."""
    starts, axes = _locate(tape, codes.shape, key)
    if not has_nodes(codes):
        return _look_up(tape, tape.table(codes) + starts, axes)
    flat = codes.ravel()
    found = np.asarray(flat[starts])
    for offset, holds in _cases(tape, axes):
        found = tape.apply("where", holds, flat[starts + offset], found)
    return found


def _look_up(tape: Tape, starts: np.ndarray, axes: list[_Axis]) -> np.ndarray:
    offset = codes_of(0)
    for axis in axes:
        step = tape.apply("multiply", axis.picks, codes_of(axis.stride))
        offset = tape.apply("add", offset, step)
    return each(lambda start, index: tape.node(LOOKUP, index, detail=start), starts, offset)


def write(tape: Tape, codes: np.ndarray, key: tuple, values: np.ndarray) -> None:
    """`codes[key] = values`."""
    starts, axes = _locate(tape, codes.shape, key)
    new = np.empty(starts.shape, np.int64)
    new[...] = values
    cases = list(_cases(tape, axes))
    # Where an array of indices picks an element twice, the later value must win.
    may_repeat = any(np.size(part) > 1 for part in at_zero(key))
    for picked in np.ndindex(starts.shape) if may_repeat else [...]:
        for offset, holds in cases:
            places = np.ravel(starts[picked] + offset)
            when, value = np.ravel(holds[picked]), np.ravel(new[picked])
            codes.flat[places] = tape.apply("where", when, value, codes.flat[places])
