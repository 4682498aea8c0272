"""The fast evaluator's kernel: one precompiled machine that runs any program on 64 replicas."""

from typing import NamedTuple

import numpy as np

from gp_modulation.language import operations as op
from gp_modulation.numerics import simd
from gp_modulation.numerics.jit import inline, kernel, loop
from gp_modulation.numerics.simd import Vector, aligned_zeros, load, splat, store, total
from gp_modulation.perceptron import learning
from gp_modulation.perceptron.world import (
    BLOCK,
    CHI2,
    COS,
    INVERSE_LENGTH,
    LABEL,
    SIN,
    SLICE,
    STUDENT_ROWS,
    TILT,
    UNIT_ROWS,
    B,
    R,
    T,
    World,
    Z,
    draw_example,
    draw_student,
    sign,
)

TOTAL, SQUARES, PRODUCTS, CURVE = range(4)
"""Columns of the sums over replicas: cost, its square, its product with the first program's
cost, and from there on e_g at each age."""

AGES_AT_ONCE = 128
"""Examples are drawn this many at a time, and all programs meet them while they are in cache."""

_H, _SIGMA_B, _SIGMA_J, _JJ, _JS, _SS, _H2, _H3, _RHO = (
    register * BLOCK
    for register in (op.H, op.SIGMA_B, op.SIGMA_J, op.JJ, op.JS, op.SS, op.H2, op.H3, op.RHO)
)
# Rows of the scratch while students live: each unit's F, h and e_g, and the costs so far.
_F, _FIELD, _ERROR, _COST, _SCRATCH_ROWS = (row * BLOCK for row in (0, 3, 6, 9, 10))


class Workspace(NamedTuple):
    """One thread's memory. None of it grows with the replicas or the examples."""

    examples: np.ndarray
    students: np.ndarray
    registers: np.ndarray
    scratch: np.ndarray
    counted: np.ndarray
    """1 in the lanes that hold a wanted replica, and 0 in the rest of a last block."""
    costs: np.ndarray

    @classmethod
    def of(cls, world: World, programs: int, registers: int) -> "Workspace":
        return cls(
            aligned_zeros(min(world.examples, AGES_AT_ONCE) * world.stride),
            aligned_zeros(programs * world.units * STUDENT_ROWS).reshape(programs, -1),
            aligned_zeros(registers * BLOCK),
            aligned_zeros(_SCRATCH_ROWS),
            aligned_zeros(BLOCK),
            np.zeros((programs, BLOCK)),
        )


@kernel
def simulate(
    world: World,
    key: np.uint64,
    first: int,
    count: int,
    words: np.ndarray,
    spans: np.ndarray,
    sums: np.ndarray,
    space: Workspace,
    halt: np.ndarray,
) -> None:
    """Add the replicas from `first` on to each program's row of sums, in a fixed order."""
    mode = simd.flush_denormals()
    students, costs = space.students, space.costs
    for block in range(first, first + count, BLOCK):
        draw_student(world, key, block, students[0], space.scratch)
        lanes = min(BLOCK, first + count - block)
        for program in range(len(spans)):
            for i in range(0, students.shape[1], BLOCK):
                store(students[program], i, load(students, i, BLOCK))
        for lane in range(BLOCK):
            space.counted[lane] = lane < lanes
        for lived in range(0, world.examples, AGES_AT_ONCE):
            ages = min(AGES_AT_ONCE, world.examples - lived)
            for age in range(ages):
                rows = space.examples[age * world.stride :]
                draw_example(world, key, block, lived + age + 1, rows, space.scratch)
            for program in range(len(spans)):
                if simd.is_set(halt):
                    simd.restore_denormals(mode)
                    return
                code = words[spans[program, 0] : spans[program, 1]]
                live(world, code, lived, ages, students[program], space, sums[program, CURVE:])
                for lane in range(BLOCK):
                    before = costs[program, lane] if lived else 0.0
                    costs[program, lane] = before + space.scratch[_COST + lane]
        for program in range(len(spans)):
            _add_moments(costs[program], costs[0], lanes, sums[program])
    simd.restore_denormals(mode)


@inline
def _add_moments(costs: np.ndarray, partner: np.ndarray, lanes: int, sums: np.ndarray) -> None:
    plain = squares = products = 0.0
    for lane in range(lanes):
        plain += costs[lane]
        squares += costs[lane] * costs[lane]
        products += costs[lane] * partner[lane]
    sums[TOTAL] += plain
    sums[SQUARES] += squares
    sums[PRODUCTS] += products


@loop
def live(
    world: World,
    code: np.ndarray,
    lived: int,
    ages: int,
    student: np.ndarray,
    space: Workspace,
    curve: np.ndarray,
) -> None:
    """Take one program's students through the drawn examples. An empty curve is not kept."""
    registers, scratch = space.registers, space.scratch
    for constant in range(code[0]):
        number = np.int32(code[1 + constant]).view(np.float32)
        store(registers, (op.INPUTS + constant) * BLOCK, splat(number, BLOCK))
    store(registers, _SS, splat(world.dimension, BLOCK))
    store(scratch, _COST, splat(0, BLOCK))
    instructions = code[1 + code[0] :]
    for step in range(ages):
        example, age = space.examples[step * world.stride :], lived + step + 1
        if world.moves:
            _turn_teacher(student, example)
        if world.units > 1:
            _poll_committee(student, example, registers, scratch)
        store(registers, _SIGMA_B, load(example, LABEL, BLOCK))
        for unit in range(world.units):
            own, seen = student[unit * STUDENT_ROWS :], example[unit * UNIT_ROWS :]
            _sense(world, own, seen, registers)
            if world.units > 1:
                _sense_committee(unit, registers, scratch)
            store(scratch, _F, _execute(instructions, registers, scratch))
            _learn(world, own, seen, registers, scratch, _ERROR + unit * BLOCK)
        error = load(scratch, _ERROR, BLOCK)
        if world.units > 1:
            others = load(scratch, _ERROR + BLOCK, BLOCK), load(scratch, _ERROR + 2 * BLOCK, BLOCK)
            error = learning.committee_error(error, others[0], others[1])
        error = learning.or_guessing(error)
        store(scratch, _COST, load(scratch, _COST, BLOCK) + error * age)
        if len(curve):
            curve[age - 1] += total(error * load(space.counted, 0, BLOCK))


@inline
def _execute(instructions: np.ndarray, registers: np.ndarray, scratch: np.ndarray) -> Vector:
    accumulator = splat(0, BLOCK)
    for instruction in instructions:
        operation = instruction & (op.REGISTER_STRIDE - 1)
        row = (instruction - operation) * (BLOCK // op.REGISTER_STRIDE)
        if operation == op.LOAD:
            accumulator = load(registers, row, BLOCK)
        elif operation == op.STORE:
            store(registers, row, accumulator)
        elif operation == op.ADD:
            accumulator += load(registers, row, BLOCK)
        elif operation == op.MUL:
            accumulator *= load(registers, row, BLOCK)
        elif operation == op.SUB:
            accumulator -= load(registers, row, BLOCK)
        elif operation == op.RSUB:
            accumulator = load(registers, row, BLOCK) - accumulator
        elif operation == op.ABS:
            accumulator = abs(accumulator)
        elif operation == op.SQRT:
            accumulator = op.operate(op.SQRT, accumulator, accumulator)
        elif operation == op.DIV:
            accumulator = op.divide(accumulator, load(registers, row, BLOCK))
        elif operation == op.RDIV:
            accumulator = op.divide(load(registers, row, BLOCK), accumulator)
        else:
            store(scratch, _F, accumulator)
            _operate_in_memory(operation, scratch, registers, row)
            accumulator = load(scratch, _F, BLOCK)
    return accumulator


@loop
def _operate_in_memory(
    operation: int, scratch: np.ndarray, registers: np.ndarray, row: int
) -> None:
    """The long operations, apart, or they would push the accumulator out of the CPU's registers."""
    store(scratch, _F, op.operate(operation, load(scratch, _F, BLOCK), load(registers, row, BLOCK)))


@inline
def _sense(world: World, student: np.ndarray, example: np.ndarray, registers: np.ndarray) -> None:
    for i in range(0, BLOCK, SLICE):
        r, t = load(student, R + i, SLICE), load(student, T + i, SLICE)
        b, z = load(example, B + i, SLICE), load(example, Z + i, SLICE)
        product, inverse_length = r * b + t * z, load(student, INVERSE_LENGTH + i, SLICE)
        store(registers, _JJ + i, r * r + t * t)
        store(registers, _JS + i, product)
        store(registers, _H + i, product * inverse_length)
        store(registers, _SIGMA_J + i, sign(product))
        if world.moves:
            store(registers, _RHO + i, r * inverse_length)
        if world.normal:
            store(registers, _SS + i, b * b + z * z + load(example, CHI2 + i, SLICE))


@inline
def _learn(
    world: World,
    student: np.ndarray,
    example: np.ndarray,
    registers: np.ndarray,
    scratch: np.ndarray,
    error_row: int,
) -> None:
    for i in range(0, BLOCK, SLICE):
        gain = load(scratch, _F + i, SLICE) * load(registers, _SIGMA_B + i, SLICE)
        r, t, inverse_length = learning.update(
            load(student, R + i, SLICE),
            load(student, T + i, SLICE),
            gain * (1 / world.dimension),
            load(example, B + i, SLICE),
            load(example, Z + i, SLICE),
            load(example, CHI2 + i, SLICE),
        )
        store(student, R + i, r)
        store(student, T + i, t)
        store(student, INVERSE_LENGTH + i, inverse_length)
    # A pass of its own: one long chain of dependent steps would leave the CPU idle.
    for i in range(0, BLOCK, SLICE):
        r, t = load(student, R + i, SLICE), load(student, T + i, SLICE)
        inverse_length = load(student, INVERSE_LENGTH + i, SLICE)
        store(scratch, error_row + i, learning.unit_error(r, t, inverse_length))


@loop
def _turn_teacher(student: np.ndarray, example: np.ndarray) -> None:
    for i in range(0, BLOCK, SLICE):
        r, t = learning.turn(
            load(student, R + i, SLICE),
            load(student, T + i, SLICE),
            load(example, COS + i, SLICE),
            load(example, SIN + i, SLICE),
            load(example, TILT + i, SLICE),
        )
        store(student, R + i, r)
        store(student, T + i, t)


@loop
def _poll_committee(
    student: np.ndarray, example: np.ndarray, registers: np.ndarray, scratch: np.ndarray
) -> None:
    """Note every unit's field before any of them learns."""
    for unit in range(3):
        for i in range(0, BLOCK, SLICE):
            own, seen = unit * STUDENT_ROWS + i, unit * UNIT_ROWS + i
            r, t = load(student, own + R, SLICE), load(student, own + T, SLICE)
            product = r * load(example, seen + B, SLICE) + t * load(example, seen + Z, SLICE)
            store(
                scratch,
                _FIELD + unit * BLOCK + i,
                product * load(student, own + INVERSE_LENGTH, SLICE),
            )


@loop
def _sense_committee(unit: int, registers: np.ndarray, scratch: np.ndarray) -> None:
    for i in range(0, BLOCK, SLICE):
        h2 = load(scratch, _FIELD + (unit + 1) % 3 * BLOCK + i, SLICE)
        h3 = load(scratch, _FIELD + (unit + 2) % 3 * BLOCK + i, SLICE)
        store(registers, _H2 + i, h2)
        store(registers, _H3 + i, h3)
        store(
            registers,
            _SIGMA_J + i,
            sign(load(registers, _SIGMA_J + i, SLICE) + sign(h2) + sign(h3)),
        )
