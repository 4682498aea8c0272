"""Keeps Python's own housekeeping from slowing a search."""

import gc
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_OBJECTS_A_COLLECTION = 200_000
_SHORT_TURN = 0.0005  # seconds


@contextmanager
def tuned_for_search() -> Iterator[None]:
    """A search makes many tuples and hardly any cycles, so Python need seldom look for those. And a
    thread that needs Python only briefly, between two kernels, should not wait long for its turn.
    """
    thresholds, turn = gc.get_threshold(), sys.getswitchinterval()
    with ExitStack() as restoring:  # only what it changes, as another run may be going on
        if 0 < thresholds[0] < _OBJECTS_A_COLLECTION:  # 0 means never
            restoring.callback(gc.set_threshold, *thresholds)
            gc.set_threshold(_OBJECTS_A_COLLECTION)
        if turn > 2 * _SHORT_TURN:
            restoring.callback(sys.setswitchinterval, turn)
            sys.setswitchinterval(_SHORT_TURN)
        yield
