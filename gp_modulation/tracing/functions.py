"""NumPy's functions that compute on whole arrays: choices, sums and products."""

from collections.abc import Callable
from functools import partial, partialmethod
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import (
    BOOL,
    FLOAT,
    HANDLERS,
    Traced,
    as_index,
    choose,
    handles,
    holds_traced,
    real_dtype,
    recording_tape,
    require,
    traced,
)
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.tape import codes_of, require_room
from gp_modulation.tracing.ufuncs import accumulate, reduce

_REDUCTIONS: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply}
_REDUCTIONS |= {"any": np.logical_or, "all": np.logical_and}
_REDUCTIONS |= {"max": np.maximum, "amax": np.maximum, "min": np.minimum, "amin": np.minimum}
_ON_TERMS = "einsum tensordot inner kron cross trace convolve correlate polyval".split()


@handles
def _where(condition: Any, *choices: Any) -> Traced:
    if len(choices) != 2:
        raise Misuse("np.where needs all three arguments here, as in np.where(test, a, b)")
    chosen = choose(condition, *choices)
    return Traced(chosen.codes, chosen.dtype, is_array=True)


@handles
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _where(condition, choice, default)
    return default


@handles
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    clipped = traced(traced(a).copy("K")[()])
    for limit, keep_within in ((low, np.maximum), (high, np.minimum)):
        if limit is not None:
            clipped = traced(keep_within(clipped, traced(limit) if holds_traced(limit) else limit))
    return clipped


@handles
def _round(a: Any, decimals: int = 0) -> Any:
    a, scale = traced(a), 10.0 ** abs(decimals)
    rounded = np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale
    return traced(rounded).astype(a.dtype)


@handles
def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    a, b = traced(a), traced(b).astype(float)
    return (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)


@handles
def _nan_to_num(
    x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    x = found = traced(x)
    if x.dtype.kind == "f":
        largest = float(np.finfo(x.dtype).max)
        found = choose(x == np.inf, largest if posinf is None else posinf, found)
        found = choose(x == -np.inf, -largest if neginf is None else neginf, found)
        found = choose(np.isnan(x), nan, found)
    if copy or not x.is_array:
        return found.copy("K")
    x[...] = found
    return x


def _reduction(ufunc: np.ufunc, a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return reduce(ufunc, a, axis, dtype, **options)


def _running(ufunc: np.ufunc, a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return accumulate(ufunc, traced(a).ravel() if axis is None else a, axis or 0, dtype)


def _count(a: Traced, axis: Any, keepdims: bool, where: Any) -> Any:
    """How many elements go into each sum."""
    counted: Any = np.broadcast_to(traced(where), a.shape)
    return counted.sum(axis, keepdims=keepdims)


@handles
def _mean(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True
) -> Any:
    total = reduce(np.add, a, axis, dtype or float, keepdims, where=where)
    return (total / _count(traced(a), axis, keepdims, where)).astype(dtype or float)


@handles
def _average(
    a: Any, axis: int | None = None, weights: Any = None, *, keepdims: bool = False
) -> Any:
    a = traced(a).astype(float)
    weights = traced(np.ones(a.shape) if weights is None else weights)
    if axis is not None and weights.shape != a.shape:
        weights = np.moveaxis(weights.reshape(-1, *[1] * (a.ndim - 1)), 0, axis)
    total = weights.sum(axis, keepdims=keepdims)
    require(total != 0, ZeroDivisionError("Weights sum to zero, can't be normalized"))
    return (a * weights).sum(axis, keepdims=keepdims) / total


@handles
def _var(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    where: Any = True,
) -> Any:
    a = traced(a)
    deviations = a - _mean(a, axis, dtype, keepdims=True, where=where)
    squares = reduce(np.add, deviations**2, axis, dtype, keepdims, where=where)
    freedom = np.maximum(_count(a, axis, keepdims, where) - ddof, 0)
    return (squares / freedom).astype(dtype or float)


@handles
def _std(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return np.sqrt(_var(a, axis, dtype, **options))


@handles
def _ptp(a: Any, axis: Any = None, **options: Any) -> Any:
    return traced(a).max(axis, **options) - traced(a).min(axis, **options)


@handles
def _count_nonzero(a: Any, axis: Any = None, **options: Any) -> Any:
    return (traced(a) != 0).sum(axis, **options)


@handles
def _argmax(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """As in NumPy, the first of equals wins, and so does the first NaN."""
    a = traced(a)
    rows = a.ravel() if axis is None else np.moveaxis(a, axis, 0)
    best, place = rows[0], traced(np.zeros(rows.shape[1:], int))
    for number in range(1, len(rows)):
        wins = ~(rows[number] <= best) & (best == best)
        best, place = choose(wins, rows[number], best), choose(wins, number, place)
    as_index(place, len(rows))
    if keepdims:
        return np.expand_dims(place, tuple(range(a.ndim)) if axis is None else axis)
    return place


@handles
def _argmin(a: Any, axis: int | None = None, **options: Any) -> Any:
    return _argmax(-traced(a).astype(float), axis, **options)


@handles
def _matmul(a: Any, b: Any) -> Any:
    rows, columns = np.atleast_2d(a), b[:, None] if b.ndim == 1 else b
    if not (a.ndim and b.ndim) or rows.shape[-1] != columns.shape[-2]:
        raise Misuse(f"arrays of the shapes {a.shape} and {b.shape} have no matrix product")
    terms = rows[..., :, None, :] * columns.mT[..., None, :, :]
    product = reduce(np.add, terms, -1, terms.dtype)
    return product.squeeze((-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1)).copy()[()]


@handles
def _dot(a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    if not (a.ndim and b.ndim):
        return a * b
    return a @ b if b.ndim <= 2 else _on_terms(np.dot, a, b)


@handles
def _outer(a: Any, b: Any) -> Any:
    return traced(a).reshape(-1, 1) * traced(b).ravel()


def _vecdot(a: Any, b: Any) -> Any:
    terms = a * b
    return reduce(np.add, terms, -1, terms.dtype)


@handles
def _diff(a: Any, n: int = 1, axis: int = -1, **ends: Any) -> Any:
    if traced(a).dtype != BOOL:
        return _on_terms(np.diff, a, n, axis, **ends)
    return _on_terms(np.diff, traced(a).astype(int), n, axis, **ends) % 2 == 1


class _Term:
    """One code. In arrays of these, NumPy's own code can do any sum of products."""

    def __init__(self, code: int) -> None:
        self.code = code

    @staticmethod
    def code_of(value: Any) -> int:
        return value.code if isinstance(value, _Term) else int(codes_of(value))

    def _with(self, name: str, reflected: bool, other: Any) -> "_Term":
        if isinstance(other, np.ndarray):
            return NotImplemented
        operands = (self.code, self.code_of(other))[:: -1 if reflected else 1]
        return _Term(recording_tape().operation(name, *operands))

    __add__, __radd__ = (partialmethod(_with, "add", False), partialmethod(_with, "add", True))
    __sub__ = partialmethod(_with, "subtract", False)
    __rsub__ = partialmethod(_with, "subtract", True)
    __mul__ = partialmethod(_with, "multiply", False)
    __rmul__ = partialmethod(_with, "multiply", True)

    def conjugate(self) -> "_Term":
        return self


def _on_terms(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Traced:
    def as_terms(value: Any) -> Any:
        if not holds_traced(value):
            return value
        return np.asarray(np.frompyfunc(_Term, 1, 1)(traced(value).codes), object)

    def as_ones(value: Any) -> Any:
        return np.ones(traced(value).shape, traced(value).dtype) if holds_traced(value) else value

    def call(convert: Callable[[Any], Any]) -> np.ndarray:
        named = {name: convert(value) for name, value in options.items()}
        return np.asarray(function(*map(convert, arguments), **named))

    like = call(as_ones)
    require_room(like.size)
    dtype, codes = real_dtype(like.dtype), np.frompyfunc(_Term.code_of, 1, 1)(call(as_terms))
    return Traced(codes, FLOAT).astype(dtype)


HANDLERS.update({name: partial(_reduction, ufunc) for name, ufunc in _REDUCTIONS.items()})
HANDLERS.update({name: partial(_on_terms, getattr(np, name)) for name in _ON_TERMS})
HANDLERS.update(
    around=_round,
    cumsum=partial(_running, np.add),
    cumprod=partial(_running, np.multiply),
    vdot=lambda a, b: traced(a).ravel() @ traced(b).ravel(),
    vecdot=_vecdot,
    matvec=lambda a, b: _vecdot(a, b[..., None, :]),
)
