"""Switches tracing on for a block of code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from gp_modulation.tracing import (  # noqa: F401 (they fill HANDLERS, as do their own imports)
    functions,
    linear,
    ordering,
    python_numbers,
    shapes,
)
from gp_modulation.tracing.diversion import Namespace, diverting
from gp_modulation.tracing.tape import Tape, current_tape


@contextmanager
def recording(namespaces: Sequence[Namespace] = ()) -> Iterator[Tape]:
    """Within the block, what is done to traced arrays goes on this new tape.

    `namespaces` are the global names of the user's code.
    """
    with np.errstate(all="ignore"), diverting(namespaces):
        token = current_tape.set(tape := Tape())
        try:
            yield tape
        finally:
            current_tape.reset(token)
