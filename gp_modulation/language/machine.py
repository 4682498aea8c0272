"""The accumulator machine, which runs a compiled rule on many replicas at once.

Its registers are rows of `width` lanes. The width is a compile-time constant, so that the
accumulator stays in the CPU's own registers.
"""

import numpy as np

from gp_modulation.language import operators
from gp_modulation.language.opcodes import (
    EFFORT,
    FORMULAS,
    LOAD,
    OPCODES,
    REGISTER_STRIDE,
    REVERSED_OPCODES,
    STORE,
)
from gp_modulation.numerics.jit import inline, loop
from gp_modulation.numerics.simd import load, splat, starting_at, store, switch

_ADD, _MULTIPLY = OPCODES[operators.ADD], OPCODES[operators.MULTIPLY]
_SUBTRACT, _SUBTRACT_FROM = OPCODES[operators.SUBTRACT], REVERSED_OPCODES[operators.SUBTRACT]
_DIVIDE, _DIVIDE_INTO = OPCODES[operators.DIVIDE], REVERSED_OPCODES[operators.DIVIDE]
_ABS, _SQRT = OPCODES[operators.ABS], OPCODES[operators.SQRT]
_divide, _sqrt = operators.DIVIDE.float32, operators.SQRT.float32

_LONG_FORMULA, _SLICE = 10, 16
"""From this effort on, an operator takes the lanes in slices, which fit in the CPU's registers."""
_short_operation = switch({n: f for n, f in FORMULAS.items() if EFFORT[n] < _LONG_FORMULA})
_long_operation = switch({n: f for n, f in FORMULAS.items() if EFFORT[n] >= _LONG_FORMULA})


@inline
def set_constants(code: np.ndarray, registers: np.ndarray, inputs: int, width: int) -> None:
    """Put the code's constants into the registers that follow those of the inputs."""
    for constant in range(code[0]):
        number = np.int32(code[1 + constant]).view(np.float32)
        store(registers, (inputs + constant) * width, splat(number, width))


@inline
def reads(instructions: np.ndarray, register: int) -> bool:
    """Whether the code may read this register."""
    found = False
    for instruction in instructions:
        found |= instruction // REGISTER_STRIDE == register
    return found


@inline
def execute(instructions: np.ndarray, registers: np.ndarray, out: np.ndarray, width: int) -> None:
    """Put the rule's value into `out`.

    The commonest operators are spelt out here, which saves moving their second argument.
    """
    accumulator = splat(0, width)
    for instruction in instructions:
        opcode = instruction & (REGISTER_STRIDE - 1)
        row = (instruction - opcode) * (width // REGISTER_STRIDE)
        if opcode == LOAD:
            accumulator = load(registers, row, width)
        elif opcode == STORE:
            store(registers, row, accumulator)
        elif opcode == _ADD:
            accumulator += load(registers, row, width)
        elif opcode == _MULTIPLY:
            accumulator *= load(registers, row, width)
        elif opcode == _SUBTRACT:
            accumulator -= load(registers, row, width)
        elif opcode == _SUBTRACT_FROM:
            accumulator = load(registers, row, width) - accumulator
        elif opcode == _ABS:
            accumulator = abs(accumulator)
        elif opcode == _SQRT:
            accumulator = _sqrt(accumulator)
        elif opcode == _DIVIDE:
            accumulator = _divide(accumulator, load(registers, row, width))
        elif opcode == _DIVIDE_INTO:
            accumulator = _divide(load(registers, row, width), accumulator)
        elif EFFORT[opcode] < _LONG_FORMULA:
            accumulator = _short_operation(opcode, accumulator, load(registers, row, width))
        else:
            store(out, 0, accumulator)
            _operate_in_slices(opcode, out, starting_at(registers, row), width)
            accumulator = load(out, 0, width)
    store(out, 0, accumulator)


@loop
def _operate_in_slices(opcode: int, a: np.ndarray, b: np.ndarray, width: int) -> None:
    for i in range(0, width, _SLICE):
        store(a, i, _long_operation(opcode, load(a, i, _SLICE), load(b, i, _SLICE)))
