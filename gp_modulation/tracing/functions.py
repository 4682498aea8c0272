"""NumPy's functions that compute on whole arrays: choices, sums, norms and products."""

from collections.abc import Callable
from functools import partial, partialmethod
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import (
    BOOL,
    HANDLERS,
    INT,
    Traced,
    apply,
    common_dtype,
    holds_traced,
    plain_dtype,
    recording_tape,
    traced,
)
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.tape import codes_of, require_room
from gp_modulation.tracing.ufuncs import accumulate, reduce

_REDUCTIONS: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply}
_REDUCTIONS |= {"any": np.logical_or, "all": np.logical_and}
_REDUCTIONS |= {"max": np.maximum, "amax": np.maximum, "min": np.minimum, "amin": np.minimum}
_ON_TERMS = "einsum tensordot inner kron cross trace diff convolve correlate polyval".split()


def handles(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function stands in for NumPy's of the same name."""
    HANDLERS[function.__name__.strip("_")] = function
    return function


@handles
def _where(condition: Any, *choices: Any) -> Traced:
    if len(choices) != 2:
        raise Misuse("np.where needs all three arguments here, as in np.where(test, a, b)")
    return apply("where", condition, *choices, dtype=common_dtype(map(traced, choices)))


@handles
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _where(condition, choice, default)
    return default


@handles
def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **limits: Any) -> Any:
    low, high, clipped = limits.get("min", a_min), limits.get("max", a_max), traced(a).copy()
    if low is not None:
        clipped = traced(np.maximum(clipped, low))
    if high is not None:
        clipped = traced(np.minimum(clipped, high))
    if out is not None:
        out[...] = clipped
    return clipped


@handles
def _round(a: Any, decimals: int = 0) -> Any:
    return Traced(traced(np.rint(a * 10.0**decimals) / 10.0**decimals).codes, a.dtype)


@handles
def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return abs(traced(a) - b) <= atol + rtol * abs(traced(b))


@handles
def _nan_to_num(x: Any, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    largest = np.finfo(float).max
    x = np.where(x == np.inf, largest if posinf is None else posinf, x)
    x = np.where(x == -np.inf, -largest if neginf is None else neginf, x)
    return np.where(np.isnan(x), nan, x)


def _reduction(ufunc: np.ufunc, a: Any, axis: Any = None, *more: Any, **options: Any) -> Traced:
    return reduce(ufunc, a, axis, *more, **options)


def _running(ufunc: np.ufunc, a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return accumulate(ufunc, a.ravel() if axis is None else a, axis or 0, dtype)


@handles
def _mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    total = reduce(np.add, a, axis, float, keepdims)
    return total / (a.size // total.size)


@handles
def _average(
    a: Any, axis: int | None = None, weights: Any = None, *, keepdims: bool = False
) -> Any:
    a, weights = traced(a), traced(np.ones(np.shape(a)) if weights is None else weights)
    if axis is not None and weights.shape != a.shape:
        weights = np.moveaxis(weights.reshape(-1, *[1] * (a.ndim - 1)), 0, axis)
    return (a * weights).sum(axis, keepdims=keepdims) / weights.sum(axis, keepdims=keepdims)


@handles
def _var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = reduce(np.add, (a - _mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return squares / (a.size // squares.size - ddof)


@handles
def _std(a: Any, axis: Any = None, **options: Any) -> Any:
    return np.sqrt(_var(a, axis, **options))


@handles
def _ptp(a: Any, axis: Any = None, **options: Any) -> Any:
    return a.max(axis, **options) - a.min(axis, **options)


@handles
def _count_nonzero(a: Any, axis: Any = None, **options: Any) -> Any:
    return (a != 0).sum(axis, **options)


@handles
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x, over = x.astype(float), {"axis": axis, "keepdims": keepdims}
    of_matrices = np.size(axis) == 2 or (axis is None and x.ndim > 1)
    if ord is None or ord == ("fro" if of_matrices else 2):
        return np.sqrt((x * x).sum(**over))
    if of_matrices:
        raise Misuse("of a matrix's norms only the default one can be traced")
    if ord in (np.inf, -np.inf):
        return abs(x).max(**over) if ord > 0 else abs(x).min(**over)
    return (abs(x) ** ord).sum(**over) ** (1 / ord) if ord else (x != 0).sum(**over) * 1.0


@handles
def _argmax(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """As in NumPy, the first of equals wins, and so does the first NaN."""
    rows = a.ravel() if axis is None else np.moveaxis(a, axis, 0)
    best, place = rows[0], traced(np.zeros(rows.shape[1:], int))
    for number in range(1, len(rows)):
        wins = ~(rows[number] <= best) & (best == best)
        best, place = _where(wins, rows[number], best), _where(wins, number, place)
    if keepdims:
        return np.expand_dims(place, tuple(range(a.ndim)) if axis is None else axis)
    return place


@handles
def _argmin(a: Any, axis: int | None = None, **options: Any) -> Any:
    return _argmax(-a.astype(float), axis, **options)


@handles
def _matmul(a: Any, b: Any) -> Any:
    rows, columns = np.atleast_2d(a), b[:, None] if b.ndim == 1 else b
    if not (a.ndim and b.ndim) or rows.shape[-1] != columns.shape[-2]:
        raise Misuse(f"arrays of the shapes {a.shape} and {b.shape} have no matrix product")
    terms = rows[..., :, None, :] * columns.mT[..., None, :, :]
    product = reduce(np.add, terms, -1, terms.dtype)
    return product.squeeze((-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1))


@handles
def _dot(a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    if not (a.ndim and b.ndim):
        return a * b
    return a @ b if b.ndim <= 2 else _on_terms(np.dot, a, b)


@handles
def _outer(a: Any, b: Any) -> Any:
    return traced(a).reshape(-1, 1) * traced(b).ravel()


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
    dtype = plain_dtype(like.dtype)
    result = Traced(
        np.frompyfunc(_Term.code_of, 1, 1)(call(as_terms)), INT if dtype == BOOL else dtype
    )
    return result.astype(dtype)


HANDLERS.update({name: partial(_reduction, ufunc) for name, ufunc in _REDUCTIONS.items()})
HANDLERS.update({name: partial(_on_terms, getattr(np, name)) for name in _ON_TERMS})
HANDLERS.update(
    around=_round,
    cumsum=partial(_running, np.add),
    cumprod=partial(_running, np.multiply),
    vdot=lambda a, b: traced(a).ravel() @ traced(b).ravel(),
    vecdot=lambda a, b: (a * b).sum(-1),
    matvec=lambda a, b: (a * b[..., None, :]).sum(-1),
)
