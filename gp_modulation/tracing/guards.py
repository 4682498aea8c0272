"""Finds guards such as `1 - 1e-12` that only float64 can hold.

A trial might never set one off, while a search surely would. So they are looked for in the graph.
"""

import numpy as np

from gp_modulation.tracing.graph import CONSTANT, KIND, Graph

_FLOAT32 = np.finfo(np.float32)
_SMALL = 1e-5
"""float32 keeps only two digits of such a number, once 1 is added to it."""


def needs_float64(graph: Graph) -> bool:
    constants = graph.of_kind(CONSTANT)
    sizes = np.full(len(graph), np.nan)
    sizes[constants] = abs(graph.numbers[graph.details[constants]])
    is_out_of_range = _between(sizes, 0, _FLOAT32.tiny) | _between(sizes, _FLOAT32.max, np.inf)
    is_nearly_one = _between(abs(sizes - 1), 0, _SMALL)

    left, right = graph.operands[:, 0], graph.operands[:, 1]
    is_complement = (graph.kinds == KIND["subtract"]) & (sizes[left] == 1)  # as in 1 - p
    is_small = _between(sizes, 0, _SMALL)
    is_pair = is_complement[left] & is_small[right] | is_small[left] & is_complement[right]
    guards_complement = np.isin(graph.kinds, [KIND["add"], KIND["maximum"]]) & is_pair
    return bool((is_out_of_range | is_nearly_one | guards_complement).any())


def _between(values: np.ndarray, low: float | np.floating, high: float | np.floating) -> np.ndarray:
    return (values > low) & (values < high)
