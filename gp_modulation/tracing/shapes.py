"""NumPy's functions that only move numbers about. NumPy itself does the work, on the codes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import (
    HANDLERS,
    NOT_WRITABLE,
    VIEWING,
    Traced,
    as_index,
    common_dtype,
    constants_in,
    handles,
    real_dtype,
    traced,
)
from gp_modulation.tracing.mistakes import Misuse

_REARRANGING = """reshape ravel squeeze expand_dims transpose matrix_transpose swapaxes moveaxis
    flip fliplr flipud rot90 tile repeat broadcast_to diag diagflat diagonal tril triu copy delete
    split array_split hsplit vsplit""".split()
_JOINING = "concatenate stack hstack vstack dstack column_stack".split()
_MEASURING = "shape ndim size".split()
_COPYING_PADS = ("constant", "edge", "wrap", "reflect", "symmetric")


def _rearranged(function: Callable[..., Any], a: Any, /, *arguments: Any, **options: Any) -> Any:
    a = traced(a)
    found = function(a.codes, *constants_in(arguments), **constants_in(options))
    return list(map(a.rearranged, found)) if isinstance(found, list) else a.rearranged(found)


def _at_least(function: Callable[..., Any], *arrays: Any) -> Any:
    found = tuple(_rearranged(function, array) for array in arrays)
    return found if len(found) > 1 else found[0]


def _joined(function: Callable[..., Any], arrays: Any, /, *arguments: Any, **options: Any) -> Any:
    parts = list(map(traced, arrays))
    dtype = options.pop("dtype", None) or common_dtype(parts)
    codes = function([part.codes for part in parts], *arguments, **options)
    return Traced(codes, common_dtype(parts)).astype(dtype)


def _measured(function: Callable[..., Any], a: Any, /, *arguments: Any, **options: Any) -> Any:
    return function(traced(a).codes, *arguments, **options)


@handles
def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return _joined(np.concatenate, (arr, values), axis)


@handles
def _insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    arr = traced(arr)
    new = traced(values).astype(arr.dtype)
    return arr.rearranged(np.insert(arr.codes, constants_in(obj), new.codes, axis))


@handles
def _pad(array: Any, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Any:
    array = traced(array)
    if mode not in _COPYING_PADS:
        raise Misuse(f"np.pad can be traced only with the modes {', '.join(_COPYING_PADS)}")
    filling = traced(constant_values).astype(array.dtype).codes
    options: Any = {"mode": mode} | ({"constant_values": filling} if mode == "constant" else {})
    return array.rearranged(np.pad(array.codes, constants_in(pad_width), **options))


@handles
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    a = traced(a)
    if traced(shift).is_constant:
        return _rearranged(np.roll, a, shift, axis)
    length = a.size if axis is None else a.shape[axis]
    rolled = traced(_take(a, np.arange(length) - shift, axis, mode="wrap")).reshape(a.shape)
    return rolled if axis is None else rolled.laid_out_like(a.codes)


@handles
def _take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Any:
    a, picks = traced(a).ravel() if axis is None else traced(a), traced(indices)
    axis, picks = (axis or 0) % a.ndim, picks + np.int64(0)  # truth values count as 0 and 1 here
    if mode == "wrap":
        picks = picks % a.shape[axis]
    elif mode == "clip":
        picks = as_index(np.clip(picks, 0, a.shape[axis] - 1), a.shape[axis])
    return a[(*[slice(None)] * axis, picks)].copy()


@handles
def _take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Any:
    arr = traced(arr).ravel() if axis is None else traced(arr)
    key: list[Any] = list(np.indices(arr.shape, sparse=True))
    key[axis or 0] = indices
    return arr[tuple(key)]


@handles
def _fill_diagonal(a: Any, val: Any) -> None:
    if not isinstance(a, Traced):
        raise Misuse(NOT_WRITABLE)
    length = min(a.shape)
    a[np.diag_indices(length, a.ndim)] = traced(val).ravel()[np.arange(length) % np.size(val)]


@handles
def _full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Traced:
    a = traced(a)
    codes = np.zeros_like(a.codes, shape=constants_in(shape))
    filled = Traced(codes, real_dtype(dtype or a.dtype), is_array=True)
    filled[...] = fill_value
    return filled


@handles
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Traced:
    return _full_like(np.zeros(constants_in(shape), traced(fill_value).dtype), fill_value, dtype)


@handles
def _array(object: Any, dtype: Any = None, *, copy: Any = True, ndmin: int = 0, **_: Any) -> Traced:
    values = traced(object)
    values = values.astype(dtype or values.dtype, copy=bool(copy) or not values.is_array)
    values.is_array = True
    return values[(None,) * (ndmin - values.ndim)] if ndmin > values.ndim else values


def _asarray(a: Any, dtype: Any = None, **options: Any) -> Traced:
    return _array(a, dtype, **{"copy": None} | options)


_VIEWING: dict[str, Callable[..., Any]] = {
    **{name: partial(_rearranged, getattr(np, name)) for name in _REARRANGING},
    **{f"atleast_{n}d": partial(_at_least, getattr(np, f"atleast_{n}d")) for n in (1, 2, 3)},
    **{name: partial(_measured, getattr(np, name)) for name in _MEASURING},
    "asarray": _asarray,
    "asanyarray": _asarray,
    "astype": Traced.astype,
}
VIEWING.update(_VIEWING)
HANDLERS.update(_VIEWING)
HANDLERS.update({name: partial(_joined, getattr(np, name)) for name in _JOINING})
HANDLERS.update(
    isscalar=lambda element: isinstance(element, Traced) and not element.is_array,
    zeros_like=lambda a, dtype=None, **options: _full_like(a, 0, dtype, **options),
    empty_like=lambda a, dtype=None, **options: _full_like(a, 0, dtype, **options),
    ones_like=lambda a, dtype=None, **options: _full_like(a, 1, dtype, **options),
)
