"""NumPy's functions that only move numbers about. NumPy itself does the work, on the codes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import (
    HANDLERS,
    Traced,
    common_dtype,
    constants_in,
    plain_dtype,
    traced,
)
from gp_modulation.tracing.functions import handles
from gp_modulation.tracing.mistakes import Misuse

_REARRANGING = """reshape ravel squeeze expand_dims transpose matrix_transpose swapaxes moveaxis
    flip fliplr flipud rot90 tile repeat broadcast_to diag diagflat diagonal tril triu copy delete
    split array_split hsplit vsplit atleast_1d atleast_2d""".split()
_JOINING = "concatenate stack hstack vstack dstack column_stack".split()
_MEASURING = "shape ndim size".split()
_COPYING_PADS = ("constant", "edge", "wrap", "reflect", "symmetric")


def _rearranged(function: Callable[..., Any], a: Any, /, *arguments: Any, **options: Any) -> Any:
    a = traced(a)
    found = function(a.codes, *constants_in(arguments), **constants_in(options))
    return list(map(a.rearranged, found)) if isinstance(found, list) else a.rearranged(found)


def _joined(function: Callable[..., Any], arrays: Any, /, *arguments: Any, **options: Any) -> Any:
    parts = list(map(traced, arrays))
    codes = function([part.codes for part in parts], *arguments, **options)
    return Traced(codes, common_dtype(parts))


def _measured(function: Callable[..., Any], a: Traced, /, *arguments: Any, **options: Any) -> Any:
    return function(a.codes, *arguments, **options)


@handles
def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return _joined(np.concatenate, (arr, values), axis)


@handles
def _insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Any:
    arr = traced(arr)
    new = traced(values).astype(arr.dtype)
    return arr.rearranged(np.insert(arr.codes, constants_in(obj), new.codes, axis))


@handles
def _pad(array: Traced, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Any:
    if mode not in _COPYING_PADS:
        raise Misuse(f"np.pad can be traced only with the modes {', '.join(_COPYING_PADS)}")
    filling = traced(constant_values).astype(array.dtype).codes
    options: Any = {"mode": mode} | ({"constant_values": filling} if mode == "constant" else {})
    return array.rearranged(np.pad(array.codes, pad_width, **options))


@handles
def _roll(a: Traced, shift: Any, axis: Any = None) -> Any:
    if traced(shift).is_constant:
        return _rearranged(np.roll, a, shift, axis)
    length = a.size if axis is None else a.shape[axis]
    return _take(a, (np.arange(length) - shift) % length, axis).reshape(a.shape)


@handles
def _take(a: Any, indices: Any, axis: int | None = None) -> Any:
    a = traced(a)
    if axis is None:
        return a.ravel()[indices].copy()
    return a[(*[slice(None)] * (axis % a.ndim), indices)].copy()


@handles
def _take_along_axis(arr: Any, indices: Any, axis: int = -1) -> Any:
    key: list[Any] = list(np.indices(np.shape(arr), sparse=True))
    key[axis] = indices
    return traced(arr)[tuple(key)]


@handles
def _fill_diagonal(a: Traced, val: Any) -> None:
    a[np.diag_indices(min(a.shape), a.ndim)] = val


@handles
def _full_like(a: Traced, fill_value: Any, dtype: Any = None, shape: Any = None) -> Traced:
    return _full(a.shape if shape is None else shape, fill_value, dtype or a.dtype)


@handles
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Traced:
    value = traced(fill_value)
    return _rearranged(np.broadcast_to, value, shape).astype(dtype or value.dtype)


@handles
def _array(values: Any, dtype: Any = None, **_: Any) -> Traced:
    return traced(values).astype(dtype or traced(values).dtype)


@handles
def _asarray(values: Any, dtype: Any = None, **_: Any) -> Traced:
    values = traced(values)
    return values if dtype is None or plain_dtype(dtype) == values.dtype else values.astype(dtype)


HANDLERS.update({name: partial(_rearranged, getattr(np, name)) for name in _REARRANGING})
HANDLERS.update({name: partial(_joined, getattr(np, name)) for name in _JOINING})
HANDLERS.update({name: partial(_measured, getattr(np, name)) for name in _MEASURING})
HANDLERS.update(
    asanyarray=_asarray,
    astype=Traced.astype,
    zeros_like=lambda a, dtype=None, **options: _full_like(a, 0, dtype, **options),
    empty_like=lambda a, dtype=None, **options: _full_like(a, 0, dtype, **options),
    ones_like=lambda a, dtype=None, **options: _full_like(a, 1, dtype, **options),
)
