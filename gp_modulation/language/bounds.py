"""Interval arithmetic: what values a branch can take, whatever the student meets."""

import math
from functools import lru_cache
from itertools import product

import numpy as np

from gp_modulation.language.atoms import ATOMS, EXP_LIMIT, TINY
from gp_modulation.language.program import Node, Program, fold

Interval = tuple[float, float]

SIGNS = ("sigma_B", "sigma_J")
_ANY = (-math.inf, math.inf)
_EVEN = ("abs", "sqrt", "log")
_MONOTONIC = ("+", "-", "*", "/", "exp", "min", "max", "step", "tanh", "cdf", "mills", *_EVEN)


def magnitude(interval: Interval) -> Interval:
    low, high = interval
    return max(0.0, low, -high), max(-low, high)


def bounds(program: Program) -> Interval:
    """An interval that holds every value of a scalar branch."""
    return fold(program, _visit)[1]


@lru_cache(2**14)
def _visit(node: Node, *parts: tuple[Program, Interval]) -> tuple[Program, Interval]:
    branch = sum((nodes for nodes, _ in parts), (node,))
    intervals = [interval for _, interval in parts]
    if not isinstance(node, str):
        return branch, (node, node)
    if node in SIGNS:
        return branch, (-1.0, 1.0)
    if node in ("*", "dot") and parts[0][0] == parts[1][0]:
        low, high = magnitude(intervals[0])
        return branch, (low * low, high * high)
    if node == "/" and magnitude(intervals[1])[0] < TINY:
        return branch, (0.0, math.inf) if min(intervals[0][0], intervals[1][0]) >= 0 else _ANY
    function = ATOMS[node].function
    if node not in _MONOTONIC or function is None:
        return branch, _ANY
    corners = product(*(map(magnitude, intervals) if node in _EVEN else intervals))
    with np.errstate(all="ignore"):
        values = [float(function(*corner)) for corner in corners]
    values = [0.0 if math.isnan(value) else value for value in values]  # 0·∞ and ∞/∞
    return branch, (min(values), max(values))


def protection_matters(name: str, *arguments: Program) -> bool:
    """Whether the operator can differ from the mathematical one on these arguments."""
    if name not in ("/", "sqrt", "exp", "log"):
        return False
    interval = bounds(arguments[-1])
    if name == "/":
        return arguments[-1][0] not in SIGNS and magnitude(interval)[0] < TINY
    if name == "exp":
        return magnitude(interval)[1] > EXP_LIMIT
    return interval[0] < (TINY if name == "log" else 0)
