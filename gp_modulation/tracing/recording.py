"""Switches tracing on for a block of code."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import numpy as np

from gp_modulation.tracing import shapes  # noqa: F401 (it fills HANDLERS, as do its own imports)
from gp_modulation.tracing.arrays import HANDLERS, holds_traced, traced
from gp_modulation.tracing.tape import Tape, current_tape

_UNASKED = "array asarray asanyarray full take".split()
"""NumPy never hands these to an array of another class."""
_TAKING_LISTS = "sum prod mean var std max min argmax argmin any all clip where dot".split()
"""Nor these, if the array is inside a list, as in `np.mean([a, b])`."""

_one_at_a_time = threading.RLock()


def _diverted(name: str) -> Callable[..., Any]:
    """NumPy's function, except for traced values."""
    original = getattr(np, name)

    @wraps(original)
    def function(*arguments: Any, **options: Any) -> Any:
        if not (current_tape.get() and holds_traced([*arguments, *options.values()])):
            return original(*arguments, **options)
        converted = [traced(a) if holds_traced(a) else a for a in arguments]
        if name in _UNASKED:
            return HANDLERS[name](*converted, **options)
        return original(*converted, **options)

    return function


@contextmanager
def recording() -> Iterator[Tape]:
    """Within the block, what is done to traced arrays goes on this new tape."""
    with _one_at_a_time:
        originals = {name: getattr(np, name) for name in (*_UNASKED, *_TAKING_LISTS)}
        vars(np).update({name: _diverted(name) for name in originals})
        token = current_tape.set(tape := Tape())
        try:
            with np.errstate(all="ignore"):
                yield tape
        finally:
            current_tape.reset(token)
            vars(np).update(originals)
