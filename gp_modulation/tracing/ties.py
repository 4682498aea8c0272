"""Arrays of a state are *tied* if they share memory, as `W` and `W.T` do."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

Arrays = Mapping[Any, np.ndarray]


def _overlapping(arrays: Arrays) -> list[list[Any]]:
    """The keys, in groups whose arrays lie in one stretch of memory."""
    groups: list[list[Any]] = []
    end = 0
    for key in sorted(arrays, key=lambda key: byte_bounds(arrays[key])):
        low, high = byte_bounds(arrays[key])
        if low >= end:
            groups.append([])
        groups[-1].append(key)
        end = max(end, high)
    return groups


def copied_with_ties(arrays: Arrays) -> dict[Any, np.ndarray]:
    """Copies that share memory with each other just as these do."""
    copies = {}
    for group in _overlapping(arrays):
        if len(group) == 1:
            copies[group[0]] = np.array(arrays[group[0]])
            continue
        bounds = [bound for key in group for bound in byte_bounds(arrays[key])]
        memory = np.zeros(max(bounds) - min(bounds), np.uint8)
        for key in group:
            old = arrays[key]
            offset = old.ctypes.data - min(bounds)
            copies[key] = np.ndarray(old.shape, old.dtype, memory, offset, old.strides)
            copies[key][...] = old
    return {key: copies[key] for key in arrays}


def ties_among(codes: Arrays) -> dict[Any, list[int]]:
    """For each tied array, a number for each element. Elements that are one have equal numbers."""
    near = {key for group in _overlapping(codes) if len(group) > 1 for key in group}
    tied = [key for key in codes if key in near]
    tied = [a for a in tied if any(np.shares_memory(codes[a], codes[b]) for b in tied if b != a)]
    labels, count = copied_with_ties({key: codes[key] for key in tied}), 0
    for array in labels.values():
        array[...] = np.arange(count, count := count + array.size).reshape(array.shape)
    return {key: array.ravel().tolist() for key, array in labels.items()}
