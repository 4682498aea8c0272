"""Compiles for the GPU, and carries the CPU's formulas over to it, source unchanged."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from gp_modulation.numerics import simd
from gp_modulation.numerics.porting import ported
from gp_modulation.perceptron import world
from gp_modulation.perceptron.cuda import lanes
from gp_modulation.perceptron.cuda.lanes import WARP, WIDTH

cuda: Any = import_module("numba.cuda")  # its annotations do not describe code inside kernels

SIMULATED = bool(cuda.config.ENABLE_CUDASIM)
ALIGNMENT = None if SIMULATED else 4 * WIDTH
"""Of arrays that lanes are loaded from. The simulator refuses to be told."""

# The CPU draws into rows of 64 lanes, and a thread into rows of its own two.
_ROW_OFFSETS = "BLOCK B Z CHI2 LABEL COS SIN TILT UNIT_ROWS R T INVERSE_LENGTH STUDENT_ROWS"
_NARROWED = {name: getattr(world, name) // WARP for name in _ROW_OFFSETS.split()} | {"SLICE": WIDTH}

if not SIMULATED:
    import_module("gp_modulation.perceptron.cuda.assembly")
    cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = 0  # a small job is no mistake of the user's


def device(function: Callable[..., Any]) -> Any:
    """Compile a function that only the GPU's kernels call."""
    return function if SIMULATED else cuda.jit(function, device=True, forceinline=True, lto=False)


@cache
def port(formula: Any) -> Any:
    """A compiled CPU function for the GPU: the same code, whose global names mean the GPU's."""

    def translate(name: str, value: Any) -> Any:
        if isinstance(value, Dispatcher):
            return port(value)
        if value is getattr(simd, name, None):
            return getattr(lanes, name)
        return _NARROWED.get(name, value) if formula.__module__ == world.__name__ else value

    return device(ported(formula, translate))


@cache
def launchable(kernel: Callable[..., None], signature: tuple) -> Any:
    """The kernel, compiled for the current GPU."""
    if not SIMULATED:
        # Without link-time optimisation, what runs is the PTX that the tests look at.
        return cuda.jit(signature, lto=False)(kernel)
    inner = cuda.jit(kernel, device=True)
    return cuda.jit(np.errstate(all="ignore")(lambda *arguments: inner(*arguments)))
