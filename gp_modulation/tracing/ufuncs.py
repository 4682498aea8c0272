"""NumPy's and SciPy's elementwise functions, written in terms of a graph's few operations."""

import itertools
import math
from collections.abc import Callable
from functools import cache, partial
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from gp_modulation.tracing.arrays import (
    BOOL,
    FLOAT,
    HANDLERS,
    INT,
    NOT_WRITABLE,
    SEE_THE_MANUAL,
    Traced,
    apply,
    as_index,
    choose,
    real_dtype,
    recording_tape,
    require,
    traced,
)
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.tape import ZERO, each, is_node

_PRIMITIVES = """add subtract multiply divide negative positive absolute sqrt maximum minimum rint
    floor exp expm1 log log1p sin cos tanh erf ndtr arctan2""".split()
_LARGEST_PRODUCT = 64
"""A whole power up to this is a product."""
_ASSOCIATIVE = """add multiply maximum minimum fmax fmin logical_and logical_or logical_xor
    logaddexp""".split()
_MAY_GIVE_MINUS_ZERO = "negative multiply floor_divide reciprocal".split()


def _test(comparison: str, a: Any, b: Any) -> Traced:
    return apply(comparison, a, b, dtype=BOOL)


def _not(truth: Any) -> Traced:
    return _test("equal", truth, 0)


def _both(a: Any, b: Any) -> Traced:
    return apply("where", a, _truth(b), 0, dtype=BOOL)


def _either(a: Any, b: Any) -> Traced:
    return apply("where", a, 1, _truth(b), dtype=BOOL)


def _truth(x: Any) -> Traced:
    return x if traced(x).dtype == BOOL else _not(_not(x))


def _sign(x: Any) -> Any:
    return choose(x > 0, 1, choose(x < 0, -1, x))


def _with_sign_of(size: Any, x: Any) -> Any:
    return choose(x < 0, -size, size)


def _trunc(x: Any) -> Any:
    return _with_sign_of(np.floor(abs(x)), x)


def _is_whole(x: Any) -> Any:
    return x == np.floor(x)


def _snapped(x: Any) -> Any:
    """A whole number, if it is one but for rounding. NumPy gives exactly 3 for log10(1000)."""
    nearest = np.rint(x)
    return choose(abs(x - nearest) <= 6e-16 * abs(x), nearest, x)


def _without_minus_zero(x: Traced) -> Traced:
    """Whole numbers have no −0, whose sign would show in 1/x. The tape would skip adding 0."""
    tape = recording_tape()
    codes = each(lambda code: tape.node("add", code, ZERO) if is_node(code) else code, x.codes)
    return Traced(np.where(codes == np.iinfo(np.int64).min, ZERO, codes), x.dtype)


def _wrapped(whole: Any, dtype: np.dtype) -> Traced:
    """Into the range of a type such as int8, as NumPy does. No float is exact near int64's ends."""
    if dtype.kind in "iu" and dtype != INT:
        least, count = np.iinfo(dtype).min, 2.0 ** (8 * dtype.itemsize)
        whole = traced(whole).astype(float)
        whole = whole - count * np.floor((whole - least) / count)
    return Traced(traced(whole).codes, dtype)


def _whole_numbers(x: Traced, dtype: np.dtype) -> Traced:
    """`x.astype(dtype)`. As on x86, what is too large or not a number becomes the least int64."""
    if x.dtype.kind == "f":
        x = _without_minus_zero(choose(abs(x) < 2.0**63, _trunc(x), -(2.0**63)))
    return _wrapped(x, dtype)


def _rounding_of_product(a: Any, b: Any) -> Any:
    """The true a·b less the rounded one, by Dekker's method. In float32 it comes to 0."""

    def halves(x: Any) -> tuple[Any, Any]:
        spread = (2.0**27 + 1) * x
        high = spread - (spread - x)
        return high, x - high

    (a_high, a_low), (b_high, b_low) = halves(a), halves(b)
    error = (a_high * b_high - a * b) + a_high * b_low + a_low * b_high + a_low * b_low
    return choose(np.isfinite(error), error, 0)


def _divmod(a: Any, b: Any) -> tuple[Any, Any]:
    quotient = np.floor(a / b)
    if a.dtype.kind == "i":  # NumPy gives 0 for a division by 0
        rest = choose(b == 0, 0, a - b * quotient)
        if b.is_constant and (b > 0).all():
            as_index(rest, int(b.max()))
        return choose(b == 0, 0, quotient), rest
    # a / b may be rounded up to a whole number, as 1 / 0.1 is.
    rest = choose(quotient == 0, a, (a - b * quotient) - _rounding_of_product(b, quotient))
    is_over = _sign(rest) == -_sign(b)
    return choose(is_over, quotient - 1, quotient), choose(is_over, rest + b, rest)


def _whole_power(x: Any, power: int) -> Any:
    if power < 0:
        return 1 / _whole_power(x, -power)
    if power < 2:
        return x.copy() if power else np.ones_like(x)
    half = _whole_power(x, power // 2)
    return half * half * x if power % 2 else half * half


def _power(x: Any, p: Any) -> Any:
    if p.dtype.kind == "i":
        require(p >= 0, ValueError("Integers to negative integer powers are not allowed."))
    if p.ndim == 0 and p.is_constant:
        if float(p).is_integer() and abs(float(p)) <= _LARGEST_PRODUCT:
            return _whole_power(x, int(p))
        if abs(float(p)) == 0.5:
            return np.sqrt(x) if p > 0 else 1 / np.sqrt(x)
    size = np.exp(p * np.log(abs(x)))
    # NumPy gives 2^3 exactly, and so 2^-3 and 0.5^3 too.
    is_exact = _is_whole(p) & (_is_whole(x) | _is_whole(1 / x))
    size = choose(is_exact, choose(size < 1, 1 / np.rint(1 / size), np.rint(size)), size)
    size = choose(p == 1, abs(x), size)
    of_negative = choose(_is_whole(p), choose(_is_whole(p / 2), size, -size), np.nan)
    return choose((p == 0) | (x == 1), 1, choose(x < 0, of_negative, size))


def _arcsinh(x: Any) -> Any:
    return _with_sign_of(np.log1p(abs(x) + abs(x) / (1 / abs(x) + np.sqrt(1 + x**-2))), x)


def log_ndtr(x: Any) -> Any:
    """Far down the tail, where Φ is too small for a float, by the asymptotic series."""
    series = 1.0
    for odd in range(21, 0, -2):
        series = 1 - odd * series / (x * x)
    far = np.log(series / (-x * math.sqrt(2 * math.pi))) - x * x / 2
    tail = apply("ndtr", -abs(x))
    return choose(x < -10, far, choose(x < 0, np.log(tail), np.log1p(-tail)))


def _logaddexp(a: Any, b: Any) -> Any:
    return np.maximum(a, b) + np.log1p(np.exp(choose(a == b, 0, -abs(a - b))))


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
    "cbrt": lambda x: _with_sign_of(_snapped(abs(x) ** (1 / 3)), x),
    "hypot": lambda a, b: np.sqrt(a * a + b * b),
    "sign": _sign,
    "copysign": lambda a, b: _with_sign_of(abs(a), choose(b == 0, 1 / b, b)),
    "heaviside": lambda x, at_zero: choose(x == 0, at_zero, np.maximum(_sign(x), 0)),
    "fmax": lambda a, b: choose((a >= b) | np.isnan(b), a, b),
    "fmin": lambda a, b: choose((a <= b) | np.isnan(b), a, b),
    "ceil": lambda x: -np.floor(-x),
    "trunc": _trunc,
    "floor_divide": lambda a, b: _divmod(a, b)[0],
    "remainder": lambda a, b: _divmod(a, b)[1],
    "fmod": lambda a, b: _with_sign_of(abs(a) % abs(b), a),
    "exp2": lambda x: 2.0**x,
    "log2": lambda x: _snapped(np.log(x) / math.log(2)),
    "log10": lambda x: _snapped(np.log(x) / math.log(10)),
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
    "xlogy": lambda x, y: choose((x == 0) & (y == y), 0, x * np.log(y)),
    "log_ndtr": log_ndtr,
}
"""By the ufunc's name."""


@cache
def _result_dtype(ufunc: np.ufunc, given: tuple, wanted: np.dtype | None) -> np.dtype:
    """NumPy decides, and refuses what it would refuse in the user's own code."""
    signature = (*[None] * ufunc.nin, wanted)
    return real_dtype(ufunc.resolve_dtypes((*given, None), signature=signature)[-1])


def _value(ufunc: np.ufunc, inputs: tuple, wanted: Any) -> Any:
    name, operands = ufunc.__name__, list(map(traced, inputs))
    if name == "divmod":
        return np.floor_divide(*inputs), np.remainder(*inputs)
    if ufunc.signature and name in HANDLERS:
        return HANDLERS[name](*operands)
    if all(operand.dtype == BOOL for operand in operands):
        name = _BITWISE.get(name, name)
    if name not in FORMULAS:
        raise Misuse(f"{name} cannot be traced. {SEE_THE_MANUAL}")
    pairs = zip(inputs, operands, strict=True)
    given: Any = tuple(type(x) if type(x) in (int, float) else array.dtype for x, array in pairs)
    dtype = _result_dtype(ufunc, given, None if wanted is None else np.dtype(wanted))
    if dtype == BOOL and name == "add" and not any(operand.ndim for operand in operands):
        recording_tape().doubt("to count truth values write 1 * a + b, and for either one a | b")
    if dtype == BOOL:
        return _truth(FORMULAS[name](*operands))
    if dtype == np.float16:
        recording_tape().doubt("NumPy computes this in float16; write .astype(float) first")
    widest = FLOAT if dtype.kind == "f" else INT
    result = _wrapped(FORMULAS[name](*(Traced(x.codes, widest) for x in operands)), dtype)
    if widest == INT and name in _MAY_GIVE_MINUS_ZERO:
        return _without_minus_zero(result)
    return result


def _into(out: tuple, result: Any) -> Any:
    """`x += …` changes a traced array. A number, or NumPy's own array, gives way to a new x."""
    if out and type(out[0]) is np.ndarray:
        recording_tape().doubt(NOT_WRITABLE)
    if not (out and isinstance(out[0], Traced) and out[0].is_array):
        return result
    out[0][...] = result
    return out[0]


def _call(
    ufunc: np.ufunc, *inputs: Any, out: tuple = (), where: Any = True, dtype: Any = None
) -> Any:
    result = _value(ufunc, inputs, dtype)
    return _into(out, choose(where, result, out[0]) if out and where is not True else result)


def reduce(
    ufunc: np.ufunc,
    values: Any,
    axis: Any = 0,
    dtype: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    out: tuple = (),
) -> Any:
    """It combines neighbours in pairs, which leaves the CPU more to do at once than a chain."""
    values = traced(values)
    values = values.astype(dtype or ufunc.reduce(np.ones(1, values.dtype)).dtype)
    if where is not True:
        neutral = traced(ufunc.identity if initial is None else initial)
        values = choose(where, values, neutral.astype(values.dtype))
    axes = normalize_axis_tuple(range(values.ndim) if axis is None else axis, values.ndim)
    rows: Any = np.moveaxis(values, axes, range(len(axes)))
    rows = rows.reshape(math.prod(rows.shape[: len(axes)]), *rows.shape[len(axes) :])
    if initial is not None:
        first = traced(initial).astype(values.dtype)
        rows = np.concatenate((np.broadcast_to(first, (1, *rows.shape[1:])), rows))
    if not len(rows):
        rows = traced(ufunc.reduce(rows.constant(), keepdims=True))
    if ufunc.__name__ not in _ASSOCIATIVE:
        rows = accumulate(ufunc, rows)[-1:]
    while len(rows) > 1:
        paired = len(rows) // 2 * 2
        rows = np.concatenate((ufunc(rows[:paired:2], rows[1:paired:2]), rows[paired:]))
    return _into(out, np.expand_dims(rows[0], axes) if keepdims else rows[0])


def accumulate(
    ufunc: np.ufunc, values: Any, axis: int = 0, dtype: Any = None, out: tuple = ()
) -> Any:
    values = traced(values)
    values = values.astype(dtype or ufunc.reduce(np.ones(1, values.dtype)).dtype)
    running = itertools.accumulate(np.moveaxis(values, axis, 0), ufunc)
    return _into(out, traced(np.stack(list(running), axis)).laid_out_like(values.codes))


def _outer(ufunc: np.ufunc, a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    return ufunc(a.reshape(a.shape + (1,) * b.ndim), b)


def _at(ufunc: np.ufunc, array: Any, indices: Any, *operands: Any) -> None:
    """One index after the other, so that an element which is picked twice changes twice."""
    if not isinstance(array, Traced):
        raise Misuse(NOT_WRITABLE)
    parts = indices if isinstance(indices, tuple) else (indices,)
    picks = [traced(part) for part in parts if not isinstance(part, slice | EllipsisType | None)]
    if all(pick.dtype == BOOL or not pick.ndim for pick in picks):  # none can be picked twice
        array[indices] = ufunc(array[indices], *operands)
        return
    if len(picks) < len(parts) or any(pick.dtype == BOOL for pick in picks):
        raise Misuse(f"np.{ufunc.__name__}.at cannot be traced with such an index. Write a loop")
    shape = np.broadcast_shapes(*(pick.shape for pick in picks))
    picks = [traced(np.broadcast_to(pick, shape)).copy() for pick in picks]
    full_shape = shape + array.shape[len(picks) :]
    values = [np.broadcast_to(traced(operand), full_shape).copy() for operand in operands]
    for place in np.ndindex(shape):
        key = tuple(pick[place] for pick in picks)
        array[key] = ufunc(array[key], *(value[place] for value in values))


HANDLERS["ufunc.__call__"], HANDLERS["ufunc.outer"], HANDLERS["ufunc.at"] = _call, _outer, _at
HANDLERS["ufunc.reduce"], HANDLERS["ufunc.accumulate"] = reduce, accumulate
HANDLERS["whole numbers"] = _whole_numbers
