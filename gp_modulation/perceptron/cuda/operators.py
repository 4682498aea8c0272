"""The table of operators as one function for the GPU."""

from typing import Any

from gp_modulation.language.opcodes import EFFORT, FORMULAS, IS_UNARY
from gp_modulation.numerics.simd import Simd
from gp_modulation.perceptron.cuda.jit import device, port


@device
def _unknown(opcode: int, a: Simd, b: Simd) -> Simd:
    if opcode >= 0:  # always so, but numba needs a path that shows the result's type
        raise ValueError("unknown opcode")
    return a


def _before(others: Any, own_opcode: int, formula: Any, arity: int) -> Any:
    """A function that does this operation itself, and leaves any other to `others`."""
    if arity == 1:
        return device(
            lambda opcode, a, b: formula(a) if opcode == own_opcode else others(opcode, a, b)
        )
    return device(
        lambda opcode, a, b: formula(a, b) if opcode == own_opcode else others(opcode, a, b)
    )


def _dispatcher() -> Any:
    """Tries the cheap operators first, since they are also the common ones."""
    operate = _unknown
    for opcode in sorted(FORMULAS, key=lambda opcode: -EFFORT[opcode]):
        arity = 1 if IS_UNARY[opcode] else 2
        operate = _before(operate, opcode, port(FORMULAS[opcode]), arity)
    return operate


operate_on_gpu = _dispatcher()
"""Like `language.opcodes.operate`."""
