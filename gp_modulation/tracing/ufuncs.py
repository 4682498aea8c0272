"""NumPy's and SciPy's elementwise functions, written in terms of a graph's few operations."""

import itertools
import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from gp_modulation.tracing.arrays import (
    BOOL,
    FLOAT,
    HANDLERS,
    INT,
    Traced,
    apply,
    on_constants,
    plain_dtype,
    traced,
)
from gp_modulation.tracing.mistakes import Misuse

_PRIMITIVES = """add subtract multiply divide negative positive absolute sqrt maximum minimum rint
    floor exp expm1 log log1p sin cos tanh erf ndtr arctan2""".split()
_LARGEST_PRODUCT = 64
"""A whole power up to this is a product."""


def _test(comparison: str, a: Any, b: Any) -> Traced:
    return apply(comparison, a, b, dtype=BOOL)


def _not(truth: Any) -> Traced:
    return _test("equal", truth, 0)


def _both(a: Any, b: Any) -> Traced:
    return apply("where", a, _truth(b), 0, dtype=BOOL)


def _either(a: Any, b: Any) -> Traced:
    return apply("where", a, 1, _truth(b), dtype=BOOL)


def _truth(x: Any) -> Traced:
    return x if x.dtype == BOOL else _not(_not(x))


def _sign(x: Any) -> Any:
    return np.where(x > 0, 1, np.where(x < 0, -1, x))


def _with_sign_of(size: Any, x: Any) -> Any:
    return np.where(x < 0, -size, size)


def _whole_power(x: Any, power: int) -> Any:
    if power < 0:
        return 1 / _whole_power(x, -power)
    if power < 2:
        return x.copy() if power else np.ones_like(x)
    half = _whole_power(x, power // 2)
    return half * half * x if power % 2 else half * half


def _power(x: Any, p: Any) -> Any:
    if p.ndim == 0 and p.is_constant:
        if float(p).is_integer() and abs(float(p)) <= _LARGEST_PRODUCT:
            return _whole_power(x, int(p))
        if abs(float(p)) == 0.5:
            return np.sqrt(x) if p > 0 else 1 / np.sqrt(x)
    size = np.exp(p * np.log(abs(x)))
    if FLOAT not in (x.dtype, p.dtype):
        size = np.rint(size)
    of_negative = np.where(p == np.rint(p), np.where(p % 2 == 1, -size, size), np.nan)
    return np.where(p == 0, 1, np.where(x < 0, of_negative, size))


def _arcsinh(x: Any) -> Any:
    return _with_sign_of(np.log1p(abs(x) + x * x / (1 + np.sqrt(1 + x * x))), x)


def _logaddexp(a: Any, b: Any) -> Any:
    return np.maximum(a, b) + np.log1p(np.exp(np.where(a == b, 0, -abs(a - b))))


_ON_TRUTH_VALUES: dict[str, Callable[..., Any]] = {
    "less": partial(_test, "less"),
    "less_equal": partial(_test, "less_equal"),
    "greater": lambda a, b: _test("less", b, a),
    "greater_equal": lambda a, b: _test("less_equal", b, a),
    "equal": partial(_test, "equal"),
    "not_equal": lambda a, b: _not(a == b),
    "logical_not": _not,
    "logical_and": _both,
    "logical_or": _either,
    "logical_xor": lambda a, b: _truth(a) != _truth(b),
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == np.inf,
    "isfinite": lambda x: abs(x) < np.inf,
}
_BITWISE = {"invert": "logical_not"} | {
    f"bitwise_{n}": f"logical_{n}" for n in ("and", "or", "xor")
}

FORMULAS: dict[str, Callable[..., Any]] = {
    **{name: partial(apply, name) for name in _PRIMITIVES},
    **_ON_TRUTH_VALUES,
    "conjugate": partial(apply, "positive"),
    "fabs": partial(apply, "absolute"),
    "square": lambda x: x * x,
    "reciprocal": lambda x: np.trunc(1 / x) if x.dtype == INT else 1 / x,
    "power": _power,
    "float_power": lambda x, p: _power(x.astype(float), p),
    "cbrt": lambda x: _with_sign_of(abs(x) ** (1 / 3), x),
    "hypot": lambda a, b: np.sqrt(a * a + b * b),
    "sign": _sign,
    "copysign": lambda a, b: _with_sign_of(abs(a), b),
    "heaviside": lambda x, at_zero: np.where(x == 0, at_zero, np.maximum(_sign(x), 0)),
    "fmax": lambda a, b: np.where((a >= b) | np.isnan(b), a, b),
    "fmin": lambda a, b: np.where((a <= b) | np.isnan(b), a, b),
    "ceil": lambda x: -np.floor(-x),
    "trunc": lambda x: _with_sign_of(np.floor(abs(x)), x),
    "floor_divide": lambda a, b: np.floor(a / b),
    "remainder": lambda a, b: a - b * np.floor(a / b),
    "fmod": lambda a, b: a - b * np.trunc(a / b),
    "exp2": lambda x: np.exp(x * math.log(2)),
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "logaddexp": _logaddexp,
    "tan": lambda x: np.sin(x) / np.cos(x),
    "arcsin": lambda x: np.arctan2(x, np.sqrt((1 - x) * (1 + x))),
    "arccos": lambda x: np.arctan2(np.sqrt((1 - x) * (1 + x)), x),
    "arctan": lambda x: np.arctan2(x, 1),
    "sinh": lambda x: (np.expm1(x) - np.expm1(-x)) / 2,
    "cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "arcsinh": _arcsinh,
    "arccosh": lambda x: np.log(x + np.sqrt(x - 1) * np.sqrt(x + 1)),
    "arctanh": lambda x: (np.log1p(x) - np.log1p(-x)) / 2,
    **dict.fromkeys(("deg2rad", "radians"), lambda x: x * (math.pi / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), lambda x: x * (180 / math.pi)),
    # SciPy's
    "erfc": lambda x: 2 * apply("ndtr", -math.sqrt(2) * x),
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "log_expit": lambda x: -_logaddexp(0, -x),
    "logit": lambda p: np.log(p / (1 - p)),
    "xlogy": lambda x, y: np.where(x == 0, 0, x * np.log(y)),
}
"""By the ufunc's name."""


@cache
def _result_dtype(ufunc: np.ufunc, *dtypes: np.dtype) -> np.dtype:
    """NumPy decides, and refuses what it would refuse in the user's own code."""
    with np.errstate(all="ignore"):
        return plain_dtype(ufunc(*(np.ones(1, dtype) for dtype in dtypes)).dtype)


def _value(ufunc: np.ufunc, *inputs: Any) -> Any:
    name, operands = ufunc.__name__, list(map(traced, inputs))
    if name == "divmod":
        return operands[0] // operands[1], operands[0] % operands[1]
    if ufunc.signature and name in HANDLERS:
        return HANDLERS[name](*operands)
    if all(operand.dtype == BOOL for operand in operands):
        name = _BITWISE.get(name, name)
    if name not in FORMULAS:
        return on_constants(ufunc, *inputs)
    dtype = _result_dtype(ufunc, *(operand.dtype for operand in operands))
    if dtype != BOOL:  # truth values take part as the numbers 0 and 1
        operands = [x.astype(dtype) if x.dtype == BOOL else x for x in operands]
    result = FORMULAS[name](*operands)
    return _truth(result) if dtype == BOOL else Traced(result.codes, dtype)


def _call(
    ufunc: np.ufunc, *inputs: Any, out: tuple = (), where: Any = True, dtype: Any = None
) -> Any:
    result = _value(ufunc, *inputs)
    if dtype is not None:
        result = result.astype(dtype)
    if out and where is not True:
        result = np.where(where, result, out[0])
    # `x += …` changes a traced array. A number, or an array of NumPy's own, gives way to a new x.
    if out and isinstance(out[0], Traced) and out[0].ndim:
        out[0][...] = result
        return out[0]
    return result


def reduce(
    ufunc: np.ufunc,
    values: Any,
    axis: Any = 0,
    dtype: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Traced:
    """It combines neighbours in pairs, which leaves the CPU more to do at once than a chain."""
    values = traced(values)
    values = values.astype(dtype or ufunc.reduce(np.ones(1, values.dtype)).dtype)
    if where is not True:
        values = traced(np.where(where, values, ufunc.identity if initial is None else initial))
    axes = normalize_axis_tuple(range(values.ndim) if axis is None else axis, values.ndim)
    rows: Any = np.moveaxis(values, axes, range(len(axes)))
    rows = rows.reshape(math.prod(rows.shape[: len(axes)]), *rows.shape[len(axes) :])
    if initial is not None:
        rows = np.concatenate((np.broadcast_to(initial, (1, *rows.shape[1:])), rows))
    if not len(rows):
        rows = traced(ufunc.reduce(rows.constant(), keepdims=True))
    while len(rows) > 1:
        paired = len(rows) // 2 * 2
        rows = np.concatenate((ufunc(rows[:paired:2], rows[1:paired:2]), rows[paired:]))
    return traced(np.expand_dims(rows[0], axes)) if keepdims else rows[0]


def accumulate(ufunc: np.ufunc, values: Any, axis: int = 0, dtype: Any = None) -> Any:
    values = traced(values)
    values = values.astype(dtype or ufunc.reduce(np.ones(1, values.dtype)).dtype)
    return np.stack(list(itertools.accumulate(np.moveaxis(values, axis, 0), ufunc)), axis)


def _outer(ufunc: np.ufunc, a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    return ufunc(a.reshape(a.shape + (1,) * b.ndim), b)


def _lacking(method: str, ufunc: np.ufunc, *_: Any, **__: Any) -> NoReturn:
    raise Misuse(f"np.{ufunc.__name__}.{method} cannot be traced. Write a loop")


HANDLERS["ufunc.__call__"], HANDLERS["ufunc.outer"] = _call, _outer
HANDLERS["ufunc.reduce"], HANDLERS["ufunc.accumulate"] = reduce, accumulate
HANDLERS.update({f"ufunc.{method}": partial(_lacking, method) for method in ("at", "reduceat")})
