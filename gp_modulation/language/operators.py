"""The one table of operators. Everything else that deals with an operator follows from its entry.

To add one, add an `Operator` beside its like.
"""

import math
from collections.abc import Callable
from importlib import import_module
from itertools import product
from operator import add, mul, sub, truediv
from typing import Any

import numpy as np

from gp_modulation.language.atoms import ANY_VALUE, Interval, Operator, Scalar, Vector
from gp_modulation.numerics import elementary
from gp_modulation.numerics.elementary import exp, log, unbounded_exp
from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import Simd, maximum, minimum, sqrt, where

TINY = 1e-12
EXP_LIMIT = 30.0

_ONE, _TWO, _VECTORS = (Scalar,), (Scalar, Scalar), (Vector, Vector)


def magnitude(interval: Interval) -> Interval:
    low, high = interval
    return max(0.0, low, -high), max(-low, high)


def _at_corners(function: Callable[..., Any]) -> Callable[..., Interval]:
    """The interval of a function that is monotonic in each argument."""

    def interval(*arguments: Interval) -> Interval:
        with np.errstate(all="ignore"):
            values = [float(function(*corner)) for corner in product(*arguments)]
        values = [0.0 if math.isnan(value) else value for value in values]  # 0·∞ and ∞/∞
        return min(values), max(values)

    return interval


def _of_arithmetic(function: Callable[[float, float], float]) -> Callable[..., Interval]:
    """The same in plain Python, since the search's algebra needs it too often for NumPy."""

    def interval(first: Interval, second: Interval) -> Interval:
        values = [function(a, b) for a in first for b in second]
        values = [value if value == value else 0.0 for value in values]
        return min(values), max(values)

    return interval


def _monotonic(name: str, float64: Callable[..., Any], arity: int, **entry: Any) -> Operator:
    entry.setdefault("interval", _at_corners(float64))
    return Operator(name, Scalar, (Scalar,) * arity, float64=float64, **entry)


def _even(name: str, float64: Callable[..., Any], **entry: Any) -> Operator:
    """An operator that grows with the magnitude of its argument."""

    def interval(argument: Interval) -> Interval:
        return _at_corners(float64)(magnitude(argument))

    return Operator(name, Scalar, _ONE, float64=float64, interval=interval, is_even=True, **entry)


def _divide(a: Any, b: Any) -> Any:
    tiny = np.abs(b) < TINY
    return np.where(tiny, 1.0, a / np.where(tiny, 1.0, b))


def _may_vanish(interval: Interval) -> bool:
    return magnitude(interval)[0] < TINY


def _quotient_interval(top: Interval, bottom: Interval) -> Interval:
    if not _may_vanish(bottom):
        return _of_arithmetic(truediv)(top, bottom)
    return (0.0, math.inf) if min(top[0], bottom[0]) >= 0 else ANY_VALUE


def _power(a: Any, p: Any) -> Any:
    return np.where((np.abs(a) < TINY) & (p < 0), 1.0, np.abs(a)) ** p


@inline
def _power_of_lanes(a: Simd, p: Simd) -> Simd:
    base = where((abs(a) < TINY) & (p < 0), 1, abs(a))
    at_zero = where(p > 0, 0, 1)
    return where(base <= 0, at_zero, unbounded_exp(p * log(base)))


def scipy_special(name: str) -> Callable[..., Any]:
    """A function of `scipy.special`, which is slow to import and so waits for the first call."""
    return lambda x: getattr(import_module("scipy.special"), name)(x)


def mills(x: Any) -> Any:
    """φ(x)/Φ(x), the normal density over the normal distribution function."""
    return np.sqrt(2 / np.pi) / scipy_special("erfcx")(-x / np.sqrt(2))


ADD = _monotonic(
    "+",
    np.add,
    2,
    interval=_of_arithmetic(add),
    float32=inline(lambda a, b: a + b),
    commutes=True,
    identifier="add",
    symbol="+",
)
SUBTRACT = _monotonic(
    "-",
    np.subtract,
    2,
    interval=_of_arithmetic(sub),
    float32=inline(lambda a, b: a - b),
    identifier="sub",
    symbol="-",
)
MULTIPLY = _monotonic(
    "*",
    np.multiply,
    2,
    interval=_of_arithmetic(mul),
    float32=inline(lambda a, b: a * b),
    commutes=True,
    identifier="mul",
    symbol="*",
)
DIVIDE = Operator(
    "/",
    Scalar,
    _TWO,
    float64=_divide,
    float32=inline(lambda a, b: where(abs(b) < TINY, 1, a / b)),
    effort=4,
    interval=_quotient_interval,
    is_protected_on=lambda _, bottom: _may_vanish(bottom),
    identifier="div",
    symbol="/",
    latex=r"\frac{%s}{%s}",
    protected_latex=r"\left[\frac{%s}{%s}\right]^{*}",
    guard="a quotient counts as 1 if its divisor is within 1e-12 of 0",
    numpy="""def div(a, b):
    tiny = np.abs(b) < 1e-12
    return np.where(tiny, 1.0, a / np.where(tiny, 1.0, b))""",
)
ABS = _even("abs", np.abs, float32=inline(lambda a: abs(a)), latex=r"\left|%s\right|")
SQRT = _even(
    "sqrt",
    lambda x: np.sqrt(np.abs(x)),
    float32=inline(lambda a: sqrt(abs(a))),
    effort=4,
    is_protected_on=lambda x: x[0] < 0,
    latex=r"\sqrt{%s}",
    protected_latex=r"\sqrt{\left|%s\right|}",
    numpy="def sqrt(x):\n    return np.sqrt(np.abs(x))",
)
EXP = _monotonic(
    "exp",
    lambda x: np.exp(np.clip(x, -EXP_LIMIT, EXP_LIMIT)),
    1,
    float32=inline(lambda a: exp(minimum(EXP_LIMIT, maximum(-EXP_LIMIT, a)))),
    effort=8,
    is_protected_on=lambda x: magnitude(x)[1] > EXP_LIMIT,
    latex=r"\exp\left(%s\right)",
    protected_latex=r"\exp^{*}\left(%s\right)",
    guard="the argument of exp is held within ±30",
    numpy="def exp(x):\n    return np.exp(np.clip(x, -30.0, 30.0))",
)
LOG = _even(
    "log",
    lambda x: np.log(np.maximum(np.abs(x), TINY)),
    float32=inline(lambda a: log(maximum(TINY, abs(a)))),
    effort=9,
    is_protected_on=lambda x: x[0] < TINY,
    latex=r"\ln\left(%s\right)",
    protected_latex=r"\ln^{*}\left(%s\right)",
    guard="the argument of ln is held above 1e-12",
    numpy="def log(x):\n    return np.log(np.maximum(np.abs(x), 1e-12))",
)
DOT = Operator(
    "dot",
    Scalar,
    _VECTORS,
    float64=lambda u, v: np.einsum("...i,...i", u, v)[..., None],
    numpy="dot = np.dot",
)
VECTOR_ADD = Operator("vadd", Vector, _VECTORS, float64=np.add, symbol="+")
VECTOR_SUBTRACT = Operator("vsub", Vector, _VECTORS, float64=np.subtract, symbol="-")
SCALE = Operator("scale", Vector, (Scalar, Vector), float64=np.multiply, symbol="*")
MIN = _monotonic(
    "min",
    np.minimum,
    2,
    float32=inline(lambda a, b: minimum(a, b)),
    commutes=True,
    latex=r"\min\left(%s, %s\right)",
    numpy="min = np.minimum",
)
MAX = _monotonic(
    "max",
    np.maximum,
    2,
    float32=inline(lambda a, b: maximum(a, b)),
    commutes=True,
    latex=r"\max\left(%s, %s\right)",
    numpy="max = np.maximum",
)
STEP = _monotonic(
    "step",
    lambda x: np.where(x > 0, 1.0, 0.0),
    1,
    float32=inline(lambda a: where(a > 0, 1, 0)),
    latex=r"\Theta\left(%s\right)",
    meaning="step(a), or Θ(a), is 1 where a > 0, and otherwise 0",
    numpy="def step(x):\n    return np.where(x > 0, 1.0, 0.0)",
)
TANH = _monotonic(
    "tanh",
    np.tanh,
    1,
    float32=elementary.tanh,
    effort=11,
    latex=r"\tanh\left(%s\right)",
    numpy="tanh = np.tanh",
)
CDF = _monotonic(
    "cdf",
    scipy_special("ndtr"),
    1,
    float32=elementary.cdf,
    effort=18,
    latex=r"\Phi\left(%s\right)",
    meaning="cdf(a), or Φ(a), is the standard normal distribution function",
    numpy="@np.vectorize\ndef cdf(x):\n    return 0.5 * math.erfc(-x / math.sqrt(2.0))",
)
MILLS = _monotonic(
    "mills",
    mills,
    1,
    float32=elementary.mills,
    effort=20,
    latex=r"M\left(%s\right)",
    meaning="mills(a), or M(a), is the standard normal density at a over its integral up to a",
    numpy="""@np.vectorize
def mills(x):
    if x < -30.0:  # both tails underflow, so take their ratio's continued fraction
        return -x - 1 / (x + 2 / (x + 3 / (x + 4 / (x + 5 / x))))
    return np.exp(-0.5 * x * x) * math.sqrt(2 / math.pi) / math.erfc(-x / math.sqrt(2.0))""",
)
SIN = Operator(
    "sin",
    Scalar,
    _ONE,
    float64=np.sin,
    float32=elementary.sin,
    effort=12,
    interval=lambda _: (-1.0, 1.0),
    latex=r"\sin\left(%s\right)",
    numpy="sin = np.sin",
)
COS = Operator(
    "cos",
    Scalar,
    _ONE,
    float64=np.cos,
    float32=elementary.cos,
    effort=12,
    interval=lambda _: (-1.0, 1.0),
    is_even=True,
    latex=r"\cos\left(%s\right)",
    numpy="cos = np.cos",
)
SIGN = _monotonic(
    "sign",
    np.sign,
    1,
    float32=inline(lambda a: where(a > 0, 1, where(a < 0, -1, a))),
    effort=2,
    latex=r"\operatorname{sgn}\left(%s\right)",
    numpy="sign = np.sign",
)
ERF = _monotonic(
    "erf",
    scipy_special("erf"),
    1,
    float32=elementary.erf,
    effort=24,
    latex=r"\operatorname{erf}\left(%s\right)",
    numpy="erf = np.vectorize(math.erf)",
)
POWER = Operator(
    "pow",
    Scalar,
    _TWO,
    float64=_power,
    float32=_power_of_lanes,
    effort=20,
    interval=lambda *_: (0.0, math.inf),
    is_protected_on=lambda base, power: _may_vanish(base) and power[0] < 0,
    latex=r"\left|%s\right|^{%s}",
    protected_latex=r"\left[\left|%s\right|^{%s}\right]^{*}",
    guard="a negative power counts as 1 if its base is within 1e-12 of 0",
    numpy="""def pow(a, p):
    return np.where((np.abs(a) < 1e-12) & (p < 0), 1.0, np.abs(a)) ** p""",
)

OPERATORS = tuple(entry for entry in dict(globals()).values() if isinstance(entry, Operator))
"""All of the above, in order."""
SCALAR_OPERATORS = tuple(operator for operator in OPERATORS if operator.float32)
PAPER_OPERATORS = tuple("+ - * / abs sqrt exp log dot vadd vsub scale".split())
"""The names of those that Caticha and Neirotti used."""
