"""Keeps Python's garbage collector from slowing a search."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_A_COLLECTION = 200_000


@contextmanager
def seldom_collected() -> Iterator[None]:
    """A search makes many tuples and hardly any cycles, so Python need seldom look for those."""
    before = gc.get_threshold()
    is_too_often = 0 < before[0] < _OBJECTS_A_COLLECTION  # 0 means never
    if is_too_often:
        gc.set_threshold(_OBJECTS_A_COLLECTION)
    try:
        yield
    finally:
        if is_too_often:
            gc.set_threshold(*before)
