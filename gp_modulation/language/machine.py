"""The accumulator machine, which runs a compiled rule on many replicas at once.

Its registers are rows of `width` lanes, and it works on so many `lanes` of them. Both are
compile-time constants, so that the accumulator stays in the CPU's own registers.
"""

from collections.abc import Callable

import numpy as np

from gp_modulation.language import operators
from gp_modulation.language.opcodes import (
    KEEP,
    LOAD,
    OPCODES,
    REGISTER_STRIDE,
    REVERSED_OPCODES,
    STORE,
    operate,
)
from gp_modulation.numerics.jit import inline, loop
from gp_modulation.numerics.simd import Simd, fence, load, splat, starting_at, store
from gp_modulation.numerics.target import vector_width

_ADD, _MULTIPLY = OPCODES[operators.ADD], OPCODES[operators.MULTIPLY]
_SUBTRACT, _SUBTRACT_FROM = OPCODES[operators.SUBTRACT], REVERSED_OPCODES[operators.SUBTRACT]
_DIVIDE, _DIVIDE_INTO = OPCODES[operators.DIVIDE], REVERSED_OPCODES[operators.DIVIDE]
_ABS, _SQRT = OPCODES[operators.ABS], OPCODES[operators.SQRT]
_EXP, _LOG = OPCODES[operators.EXP], OPCODES[operators.LOG]
_divide, _sqrt = operators.DIVIDE.float32, operators.SQRT.float32
_exp, _log = operators.EXP.float32, operators.LOG.float32

_SLICE = 16
_WIDEST_IN_REGISTERS = 128 if vector_width() == 512 else _SLICE
"""The most lanes for which the CPU has enough registers to compute exp or log."""


@inline
def set_constants(
    code: np.ndarray, registers: np.ndarray, inputs: int, width: int, lanes: int
) -> None:
    """Put the code's constants into the registers that follow those of the inputs."""
    for constant in range(code[0]):
        number = np.int32(code[1 + constant]).view(np.float32)
        store(registers, (inputs + constant) * width, splat(number, lanes))


@inline
def inputs_read(instructions: np.ndarray, inputs: int) -> int:
    """A bit for each input register that the code may read."""
    bits = 0
    for instruction in instructions:
        bits |= 1 << min(instruction // REGISTER_STRIDE, inputs)
    return bits


@inline
def count_memories(instructions: np.ndarray) -> int:
    """How many numbers the code keeps. Each has a pair of words at its end."""
    count = 0
    while instructions[len(instructions) - 1 - 2 * count] & (REGISTER_STRIDE - 1) == KEEP:
        count += 1
    return count


@inline
def recall(pairs: np.ndarray, memory: np.ndarray, registers: np.ndarray, width: int) -> None:
    """Put the kept numbers, a row of `memory` for each pair, where the code expects them."""
    for row in range(len(pairs) // 2):
        register = pairs[2 * row] // REGISTER_STRIDE
        store(registers, register * width, load(memory, row * width, width))


@inline
def keep(pairs: np.ndarray, memory: np.ndarray, registers: np.ndarray, width: int) -> None:
    """Take the new numbers from where the code has left them."""
    for row in range(len(pairs) // 2):
        register = pairs[2 * row + 1] // REGISTER_STRIDE
        store(memory, row * width, load(registers, register * width, width))


@inline
def execute(
    instructions: np.ndarray, registers: np.ndarray, out: np.ndarray, width: int, lanes: int
) -> None:
    """Put the rule's value into `out`."""
    position = _execute_common(instructions, 0, splat(0, lanes), registers, out, width, lanes)
    while position < len(instructions):
        opcode = instructions[position] & (REGISTER_STRIDE - 1)
        row = (instructions[position] - opcode) * (width // REGISTER_STRIDE)
        _operate_in_slices(opcode, out, starting_at(registers, row), lanes)
        accumulator = load(out, 0, lanes)
        position = _execute_common(
            instructions, position + 1, accumulator, registers, out, width, lanes
        )
    fence()


@inline
def _execute_common(
    instructions: np.ndarray,
    first: int,
    accumulator: Simd,
    registers: np.ndarray,
    out: np.ndarray,
    width: int,
    lanes: int,
) -> int:
    """Go on from `first` for as long as the operators are the paper's. Returns where that ends.

    The accumulator then goes to `out`. With more operators in this loop, LLVM would no longer keep
    it in the CPU's registers.
    """
    for position in range(np.uint64(first), np.uint64(len(instructions))):
        opcode = instructions[position] & (REGISTER_STRIDE - 1)
        row = (instructions[position] - opcode) * (width // REGISTER_STRIDE)
        if opcode == LOAD:
            accumulator = load(registers, row, lanes)
        elif opcode == STORE:
            store(registers, row, accumulator)
        elif opcode == _ADD:
            accumulator += load(registers, row, lanes)
        elif opcode == _MULTIPLY:
            accumulator *= load(registers, row, lanes)
        elif opcode == _SUBTRACT:
            accumulator -= load(registers, row, lanes)
        elif opcode == _SUBTRACT_FROM:
            accumulator = load(registers, row, lanes) - accumulator
        elif opcode == _ABS:
            accumulator = abs(accumulator)
        elif opcode == _SQRT:
            accumulator = _sqrt(accumulator)
        elif opcode == _DIVIDE:
            accumulator = _divide(accumulator, load(registers, row, lanes))
        elif opcode == _DIVIDE_INTO:
            accumulator = _divide(load(registers, row, lanes), accumulator)
        elif opcode == _EXP:
            accumulator = _in_slices(_exp, accumulator, out, lanes)
        elif opcode == _LOG:
            accumulator = _in_slices(_log, accumulator, out, lanes)
        else:
            store(out, 0, accumulator)
            return np.int64(position)  # type: ignore[return-value]
    store(out, 0, accumulator)
    return len(instructions)


@inline
def _in_slices(formula: Callable[[Simd], Simd], x: Simd, scratch: np.ndarray, lanes: int) -> Simd:
    """`formula(x)`. On all lanes at once it would run out of registers, and LLVM would then keep
    the accumulator in memory for every operator. The fences keep the slices apart."""
    if lanes <= _WIDEST_IN_REGISTERS:
        return formula(x)
    store(scratch, 0, x)
    for i in range(0, lanes, _SLICE):
        fence()
        store(scratch, i, formula(load(scratch, i, _SLICE)))
    fence()
    return load(scratch, 0, lanes)


@loop
def _operate_in_slices(opcode: int, a: np.ndarray, b: np.ndarray, lanes: int) -> None:
    for i in range(0, lanes, _SLICE):
        store(a, i, operate(opcode, load(a, i, _SLICE), load(b, i, _SLICE)))
