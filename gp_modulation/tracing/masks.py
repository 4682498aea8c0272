"""Indexing by a traced mask, as in `x[x < 0] *= 0.01`.

A mask picks another number of elements in each life. So we work on all of them, and keep beside
them which ones count.
"""

from typing import Any, NoReturn

import numpy as np

from gp_modulation.tracing import indexing
from gp_modulation.tracing.arrays import (
    BOOL,
    HANDLERS,
    Traced,
    choose,
    index_parts,
    is_traced_mask,
    require,
    traced,
)
from gp_modulation.tracing.mistakes import Misuse, current_place, mistake

_NO_SHAPE = (
    "a traced mask picks no fixed number of elements. They can be changed in place, summed or "
    "averaged; for anything else, write np.where(mask, a, b)"
)
_TAKING_WHERE = "sum prod any all mean var std".split()
_EXTREMES = {"max": -np.inf, "amax": -np.inf, "min": np.inf, "amin": np.inf}


class Masked(Traced):
    """What a traced mask picks. It has no shape, and so little can be done with it."""

    def __init__(self, values: Traced, counts: Traced) -> None:
        """`values` is what a mask would pick that is true everywhere."""
        self.values, self.counts, self.dtype = values, counts, values.dtype
        self._place = current_place()

    def _refuse(self, *_: Any) -> NoReturn:
        raise mistake(self._place, _NO_SHAPE)

    codes = shape = ndim = size = _codes = is_array = property(_refuse)
    is_constant = False

    def __repr__(self) -> str:
        return "<the traced elements that a mask picks>"

    def astype(self, dtype: Any, copy: bool = True) -> "Masked":
        return Masked(self.values.astype(dtype), self.counts)

    def values_beside(self, other: Any) -> Any:
        """Another operand's values. If a mask picked them, it must be the same mask."""
        if not isinstance(other, Masked):
            return other
        if not np.array_equal(other.counts.codes, self.counts.codes):
            self._refuse()
        return other.values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (out,) = options.pop("out", [None])
        if method != "__call__" or options or ufunc.signature or ufunc.nout > 1:
            self._refuse()
        operands = list(map(self.values_beside, inputs))
        if np.broadcast_shapes(*map(np.shape, operands)) != self.values.shape:
            self._refuse()
        result = Masked(traced(ufunc(*operands)), self.counts)
        if out is None:
            return result
        if not isinstance(out, Masked):
            self._refuse()
        out.values = result.values.astype(out.dtype)
        return out

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        name = function.__name__
        if len(arguments) > 1 or options or name not in (*_TAKING_WHERE, *_EXTREMES):
            self._refuse()
        if name in _TAKING_WHERE:
            return function(self.values, where=self.counts)
        require(self.counts.any(), ValueError(f"no elements have no {name}"))
        found = function(choose(self.counts, self.values.astype(float), _EXTREMES[name]))
        return Traced(traced(found).codes, self.dtype)


def _spelt_out(array: Traced, key: Any) -> tuple[tuple, Traced]:
    """The key with a mask that is true everywhere, and whether each element of that counts."""
    parts = key if isinstance(key, tuple) else (key,)
    place = next(place for place, part in enumerate(parts) if is_traced_mask(part))
    mask, others = traced(parts[place]), (*parts[:place], *parts[place + 1 :])
    if any(np.ndim(part) or is_traced_mask(part) for part in others):
        raise Misuse(_NO_SHAPE)
    whole = index_parts((*parts[:place], np.ones(mask.shape, bool), *parts[place + 1 :]))
    indexing.starts_of(array.shape, whole)  # NumPy refuses a mask of the wrong shape
    axes_after = array.ndim - indexing.first_axes(array.ndim, whole)[place] - mask.ndim
    laid_out = np.broadcast_to(mask.codes.reshape(mask.shape + (1,) * axes_after), array.shape)
    return whole, Traced(laid_out[indexing.at_zero(whole)], BOOL)


def _read(array: Traced, key: Any) -> Masked:
    whole, counts = _spelt_out(array, key)
    return Masked(array[whole].copy(), counts)


def _write(array: Traced, key: Any, value: Any) -> None:
    whole, counts = _spelt_out(array, key)
    old = Masked(array[whole].copy(), counts)
    new = traced(old.values_beside(value)).astype(array.dtype)
    sizes = zip(new.shape[::-1], counts.shape[::-1], strict=False)
    if new.ndim > counts.ndim or any(size not in (1, room) for size, room in sizes):
        raise Misuse(_NO_SHAPE)
    array[whole] = choose(counts, new, old.values)


HANDLERS["read through a mask"], HANDLERS["write through a mask"] = _read, _write
