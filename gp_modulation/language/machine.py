"""The accumulator machine, which runs a compiled rule on many replicas at once.

Its registers are rows of `width` lanes. The width is a compile-time constant, so that the
accumulator stays in the CPU's own registers.
"""

import numpy as np

from gp_modulation.language import operators
from gp_modulation.language.opcodes import (
    LOAD,
    OPCODES,
    REGISTER_STRIDE,
    REVERSED_OPCODES,
    STORE,
    operate,
)
from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import Simd, load, splat, store

_ADD, _MULTIPLY = OPCODES[operators.ADD], OPCODES[operators.MULTIPLY]
_SUBTRACT, _SUBTRACT_FROM = OPCODES[operators.SUBTRACT], REVERSED_OPCODES[operators.SUBTRACT]
_DIVIDE, _DIVIDE_INTO = OPCODES[operators.DIVIDE], REVERSED_OPCODES[operators.DIVIDE]
_ABS, _SQRT = OPCODES[operators.ABS], OPCODES[operators.SQRT]
_divide, _sqrt = operators.DIVIDE.float32, operators.SQRT.float32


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
def execute(instructions: np.ndarray, registers: np.ndarray, width: int) -> Simd:
    """The rule's value. The commonest operators are spelt out, which saves moving their operand."""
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
        else:
            accumulator = operate(opcode, accumulator, load(registers, row, width))
    return accumulator
