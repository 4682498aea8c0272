"""SciPy's functions that are written in Python, and that would look at a stand-in's numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gp_modulation.tracing.arrays import apply, choose, handles, traced
from gp_modulation.tracing.ufuncs import log_ndtr


def _largest(a: Any, axis: Any) -> Any:
    """What to take off before `exp`."""
    largest = a.max(axis, keepdims=True)
    return choose(np.isfinite(largest), largest, 0)


@handles
def _logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False) -> Any:
    a = np.atleast_1d(traced(a).astype(float))
    if b is not None:
        a = choose(traced(b) == 0, -np.inf, a)
    largest = _largest(a, axis)
    terms = np.exp(a - largest) * (1 if b is None else traced(b))
    found = np.log(terms.sum(axis, keepdims=True)) + largest
    return found if keepdims else found.squeeze(axis)[()]


@handles
def _softmax(x: Any, axis: Any = None) -> Any:
    x = traced(x).astype(float)
    odds = np.exp(x - x.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)


@handles
def _log_softmax(x: Any, axis: Any = None) -> Any:
    x = traced(x).astype(float)
    lowered = x - _largest(x, axis)
    return lowered - np.log(np.exp(lowered).sum(axis, keepdims=True))


def _normal(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def method(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        scale = traced(scale)
        return choose(scale > 0, function((traced(x) * 1.0 - traced(loc)) / scale, scale), np.nan)

    return method


NORMAL_METHODS = {
    "pdf": _normal(lambda z, scale: np.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * scale)),
    "logpdf": _normal(lambda z, scale: -z * z / 2 - np.log(math.sqrt(2 * math.pi) * scale)),
    "cdf": _normal(lambda z, _: apply("ndtr", z)),
    "sf": _normal(lambda z, _: apply("ndtr", -z)),
    "logcdf": _normal(lambda z, _: log_ndtr(z)),
    "logsf": _normal(lambda z, _: log_ndtr(-z)),
}
"""Those of `scipy.stats.norm`."""
