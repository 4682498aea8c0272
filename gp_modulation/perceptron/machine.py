"""The accumulator machine that runs a compiled program on one or two blocks of replicas.

Its registers are rows of `width` lanes. The width is a compile-time constant, so that the
accumulator stays in the CPU's registers.
"""

import numpy as np

from gp_modulation.language import operations as op
from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import Vector, load, splat, store
from gp_modulation.numerics.target import vector_width
from gp_modulation.perceptron.world import BLOCK

WIDEST = 2 * BLOCK if vector_width() == 512 else BLOCK
"""Two blocks hide each other's latency, but only AVX-512 has the registers for both."""


@inline
def set_constants(code: np.ndarray, registers: np.ndarray, width: int) -> None:
    for constant in range(code[0]):
        number = np.int32(code[1 + constant]).view(np.float32)
        store(registers, (op.INPUTS + constant) * width, splat(number, width))


@inline
def execute(instructions: np.ndarray, registers: np.ndarray, width: int) -> Vector:
    accumulator = splat(0, width)
    for instruction in instructions:
        operation = instruction & (op.REGISTER_STRIDE - 1)
        row = (instruction - operation) * (width // op.REGISTER_STRIDE)
        if operation == op.LOAD:
            accumulator = load(registers, row, width)
        elif operation == op.STORE:
            store(registers, row, accumulator)
        elif operation == op.ADD:
            accumulator += load(registers, row, width)
        elif operation == op.MUL:
            accumulator *= load(registers, row, width)
        elif operation == op.SUB:
            accumulator -= load(registers, row, width)
        elif operation == op.RSUB:
            accumulator = load(registers, row, width) - accumulator
        elif operation == op.ABS:
            accumulator = abs(accumulator)
        elif operation == op.SQRT:
            accumulator = op.root(accumulator)
        elif operation == op.DIV:
            accumulator = op.divide(accumulator, load(registers, row, width))
        elif operation == op.RDIV:
            accumulator = op.divide(load(registers, row, width), accumulator)
        else:
            accumulator = op.operate(operation, accumulator, load(registers, row, width))
    return accumulator
