"""Reading and writing arrays of codes at indices that are known only when a life runs."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.tracing.graph import LOOKUP
from gp_modulation.tracing.tape import (
    NOT_A_NUMBER,
    ZERO,
    Tape,
    codes_of,
    each,
    is_node,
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
    is_inside: bool
    """Whether it is sure to lie within the axis."""


def _axes_taken(part: Any) -> int:
    if part is None or part is Ellipsis:
        return 0
    is_mask = not isinstance(part, slice | Unknown) and np.asarray(part).dtype == bool
    return np.ndim(part) if is_mask else 1


def _locate(tape: Tape, shape: tuple[int, ...], key: tuple) -> tuple[np.ndarray, list[_Axis]]:
    """Where each picked element lies if all traced indices are 0, and how those move it."""
    at_zero = tuple(np.zeros_like(p.codes) if isinstance(p, Unknown) else p for p in key)
    starts = np.asarray(np.arange(math.prod(shape)).reshape(shape)[at_zero])
    axes, axis = [], 0
    for place, part in enumerate(key):
        if isinstance(part, Unknown):
            index, length = part.codes, shape[axis]
            if not (is_inside := tape.is_index(index, length)):
                from_the_end = tape.apply("add", index, codes_of(length))
                index = tape.apply("where", tape.apply("less", index, ZERO), from_the_end, index)
            # Lay the index along its axis, and let NumPy carry it to the elements that it picks.
            along = index.reshape(-1, *[1] * (len(shape) - axis - 1))
            laid_out = np.broadcast_to(along, (*shape[:axis], index.size, *shape[axis + 1 :]))
            counting = np.arange(index.size).reshape(index.shape)
            spread = np.asarray(laid_out[(*at_zero[:place], counting, *at_zero[place + 1 :])])
            axes.append(_Axis(spread, length, math.prod(shape[axis + 1 :]), is_inside))
        axis += len(shape) - sum(map(_axes_taken, key)) if part is Ellipsis else _axes_taken(part)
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
    """`codes[key]`. An index that lies outside gives NaN, where NumPy would raise an error."""
    starts, axes = _locate(tape, codes.shape, key)
    if not is_node(codes).any():
        return _look_up(tape, tape.table(codes) + starts, axes)
    found, flat = np.full(starts.shape, NOT_A_NUMBER), codes.ravel()
    for offset, holds in _cases(tape, axes):
        if offset == 0 and all(axis.is_inside for axis in axes):
            found = np.asarray(flat[starts])
        else:
            found = tape.apply("where", holds, flat[starts + offset], found)
    return found


def _look_up(tape: Tape, starts: np.ndarray, axes: list[_Axis]) -> np.ndarray:
    offset, is_inside = codes_of(0), codes_of(1)
    for axis in axes:
        step = tape.apply("multiply", axis.picks, codes_of(axis.stride))
        offset = tape.apply("add", offset, step)
        if not axis.is_inside:
            above = tape.apply("less_equal", ZERO, axis.picks)
            below = tape.apply("less", axis.picks, codes_of(axis.length))
            is_inside = tape.apply("multiply", is_inside, tape.apply("multiply", above, below))
    found = each(lambda start, index: tape.node(LOOKUP, index, detail=start), starts, offset)
    return tape.apply("where", is_inside, found, NOT_A_NUMBER)


def write(tape: Tape, codes: np.ndarray, key: tuple, values: np.ndarray) -> None:
    """`codes[key] = values`. An index that lies outside changes nothing."""
    starts, axes = _locate(tape, codes.shape, key)
    new = np.empty(starts.shape, np.int64)
    new[...] = values
    cases = list(_cases(tape, axes))
    # Where an array of indices picks an element twice, the later value must win.
    may_repeat = any(part.codes.size > 1 for part in key if isinstance(part, Unknown))
    for picked in np.ndindex(starts.shape) if may_repeat else [...]:
        for offset, holds in cases:
            places = np.ravel(starts[picked] + offset)
            when, value = np.ravel(holds[picked]), np.ravel(new[picked])
            codes.flat[places] = tape.apply("where", when, value, codes.flat[places])
