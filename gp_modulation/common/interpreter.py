"""Keeps Python's own housekeeping from slowing a search."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_A_COLLECTION = 200_000
_LONGEST_TURN = 0.0005  # seconds


@contextmanager
def tuned_for_search() -> Iterator[None]:
    """A search makes many tuples and hardly any cycles, so Python need seldom look for those. And a
    thread that needs Python only briefly, between two kernels, should not wait long for its turn.
    """
    thresholds, turn = gc.get_threshold(), sys.getswitchinterval()
    if 0 < thresholds[0] < _OBJECTS_A_COLLECTION:  # 0 means never
        gc.set_threshold(_OBJECTS_A_COLLECTION)
    sys.setswitchinterval(min(turn, _LONGEST_TURN))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        sys.setswitchinterval(turn)
