"""NumPy's values and paths, as the plain Python ones that TOML and JSON hold."""

import os
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError

_MAX_NESTING = 16


def is_array(value: Any) -> bool:
    """NumPy's, or what NumPy reads as one, such as a pandas Series. A single number is none."""
    return hasattr(value, "__array__") and np.ndim(value) > 0


def as_list(value: Any) -> list[Any]:
    """A setting that is a list may be given as its one item."""
    return list(value) if isinstance(value, list | tuple) else [value]


def plain(value: Any, depth: int = 0) -> Any:
    """Scalars become Python's, arrays and other sequences lists, and paths text."""
    if depth > _MAX_NESTING:
        raise InputError(f"a value is nested deeper than the limit of {_MAX_NESTING}")
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, np.floating):
        return float(str(value))  # so that a float32 of 0.1 stays 0.1
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__array__") and not isinstance(value, type):
        array = np.asarray(value)
        return [plain(row, depth + 1) for row in array] if array.ndim else plain(array[()])
    if isinstance(value, Mapping):
        return {plain(key): plain(item, depth + 1) for key, item in value.items()}
    if type(value) in (list, tuple, range) or isinstance(value, Iterator | KeysView | ValuesView):
        return [plain(item, depth + 1) for item in value]
    return value
