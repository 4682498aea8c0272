"""The GPU's kernels that draw replicas and let students live.

Each CUDA block is one warp, which takes one program through one block of 64 replicas. So all
its threads follow the same instructions, and none ever reads what another wrote. Memory is in
the CPU kernel's rows of 64 lanes, and a thread's two lanes start at `lane` in each row.
"""

from typing import NamedTuple

import numpy as np

from gp_modulation.language.opcodes import LOAD, REGISTER_STRIDE, STORE
from gp_modulation.numerics.simd import Simd
from gp_modulation.perceptron import learning
from gp_modulation.perceptron import registers as inputs
from gp_modulation.perceptron import world as draws
from gp_modulation.perceptron.cuda.jit import ALIGNMENT, cuda, device, port
from gp_modulation.perceptron.cuda.lanes import WARP, WIDTH, load, splat, store
from gp_modulation.perceptron.cuda.operators import operate_on_gpu
from gp_modulation.perceptron.cuda.planning import SHARED_REGISTERS
from gp_modulation.perceptron.world import (
    CHI2,
    COS,
    INVERSE_LENGTH,
    LABEL,
    SIN,
    STUDENT_ROWS,
    TILT,
    UNIT_ROWS,
    B,
    R,
    T,
    World,
    Z,
)
from gp_modulation.scoring.sums import BLOCK

_draw_student, _draw_example = port(draws.draw_student), port(draws.draw_example)
_sign, _weight_of = port(draws.sign), port(draws.weight_of)
_update, _turn, _unit_error = port(learning.update), port(learning.turn), port(learning.unit_error)
_committee_error, _or_guessing = port(learning.committee_error), port(learning.or_guessing)

_DRAWN_FLOATS, _SCRATCH_FLOATS = 3 * UNIT_ROWS // WARP, 5 * WIDTH
_SHARED_FLOATS = SHARED_REGISTERS * BLOCK

Student = tuple[Simd, Simd, Simd]
"""One unit's R, T and 1/|J|."""


class Stage(NamedTuple):
    """What one launch covers: so many replicas, for `ages` more ages of their lives."""

    replicas: int
    lived: int
    ages: int


class Memory(NamedTuple):
    """A batch's arrays on the GPU. All are flat; the shapes say how they are read."""

    words: np.ndarray
    """The programs' code, one after the other."""
    starts: np.ndarray
    """Where each starts in `words`, and the last ends."""
    examples: np.ndarray
    """(blocks, 1 + ages, stride): the newborn students, and then each age's example."""
    students: np.ndarray
    """(programs, blocks, units, STUDENT_ROWS), between the launches of a long life."""
    spilled: np.ndarray
    """(programs, blocks, rows, BLOCK): the registers that shared memory has no room for."""
    errors: np.ndarray
    """(programs, blocks, ages, BLOCK): e_g, if curves are wanted."""
    costs: np.ndarray
    """(programs, blocks, BLOCK), in float64."""


def draw(world: World, key: np.uint64, first: int, stage: Stage, examples: np.ndarray) -> None:
    """Draw the examples once, for all programs. The grid is (blocks, 1 + ages)."""
    block, step, lane = cuda.blockIdx.x, cuda.blockIdx.y, cuda.threadIdx.x * WIDTH
    replica = block * BLOCK + lane
    if replica >= stage.replicas:
        return
    rows = cuda.local.array(_DRAWN_FLOATS, np.float32, ALIGNMENT)
    scratch = cuda.local.array(_SCRATCH_FLOATS, np.float32, ALIGNMENT)
    if step:
        _draw_example(world, key, first + replica, stage.lived + step, rows, scratch)
    else:
        _draw_student(world, key, first + replica, rows, scratch)
    at = (block * (1 + stage.ages) + step) * world.stride + lane
    for row in range(world.stride // BLOCK):
        store(examples, at + row * BLOCK, load(rows, row * WIDTH, WIDTH))


def live(world: World, rate: float, stage: Stage, curves: bool, memory: Memory) -> None:
    """Take students through the drawn examples. The grid is (programs, blocks); `rate` is 1/N.

    A committee's units take turns in the first place, since a loop cannot index the GPU's own
    registers. A perceptron is only ever in that place.
    """
    program, block, lane = cuda.blockIdx.x, cuda.blockIdx.y, cuda.threadIdx.x * WIDTH
    if block * BLOCK + lane >= stage.replicas:
        return
    warp, examples, committee = program * cuda.gridDim.y + block, memory.examples, world.units > 1
    registers = cuda.shared.array(_SHARED_FLOATS, np.float32, ALIGNMENT)
    spilled = memory.spilled[warp * (len(memory.spilled) // (cuda.gridDim.x * cuda.gridDim.y)) :]
    code = memory.words[memory.starts[program] : memory.starts[program + 1]]
    constants, instructions = code[1 : 1 + code[0]], code[1 + code[0] :]

    at = block * (1 + stage.ages) * world.stride + lane
    home = warp * world.units * STUDENT_ROWS + lane
    origin, place = (memory.students, home) if stage.lived else (examples, at)
    first = second = third = _load_student(origin, place)
    if committee:
        second = _load_student(origin, place + STUDENT_ROWS)
        third = _load_student(origin, place + 2 * STUDENT_ROWS)

    _set(registers, lane, inputs.SS, splat(world.dimension, WIDTH))
    total_dimension = np.int64(world.dimension) * world.units
    cost = h2 = h3 = splat(0, WIDTH)
    for step in range(stage.ages):
        at += world.stride
        time = splat(stage.lived + step + 1, WIDTH) / splat(total_dimension, WIDTH)
        _set(registers, lane, inputs.AGE_OVER_N, time)
        if world.moves:
            first = _turn_teacher(first, examples, at)
        if committee:
            h2 = _product(second, examples, at + UNIT_ROWS) * second[2]
            h3 = _product(third, examples, at + 2 * UNIT_ROWS) * third[2]
        label = load(examples, at + LABEL, WIDTH)
        _set(registers, lane, inputs.SIGMA_B, label)
        for unit in range(world.units):
            seen = at + unit * UNIT_ROWS
            b, z, chi2 = _load_example(examples, seen)
            h = _sense(world, first, b, z, chi2, h2, h3, registers, lane)
            modulation = _execute(instructions, constants, registers, spilled, lane)
            first = _update(first[0], first[1], modulation * label * rate, b, z, chi2)
            if committee:
                first, second, third = second, third, first
                h2, h3 = h3, h
        error = _error(first)
        if committee:
            error = _committee_error(error, _error(second), _error(third))
        error = _or_guessing(error)
        cost = cost + error * _weight_of(world, stage.lived + step + 1)
        if curves:
            store(memory.errors, (warp * stage.ages + step) * BLOCK + lane, error)

    if stage.lived + stage.ages < world.examples:
        for unit in range(world.units):
            _store_student(memory.students, home + unit * STUDENT_ROWS, first)
            first, second = second, third
    store(registers, lane, cost)
    for own in range(lane, lane + WIDTH):
        before = memory.costs[warp * BLOCK + own] if stage.lived else 0.0
        memory.costs[warp * BLOCK + own] = before + registers[own]


@device
def _execute(
    instructions: np.ndarray,
    constants: np.ndarray,
    registers: np.ndarray,
    spilled: np.ndarray,
    lane: int,
) -> Simd:
    """Run a program. All lanes share its constants, so those take no rows of the registers."""
    accumulator = splat(0, WIDTH)
    for instruction in instructions:
        # The casts keep numba from widening to 64 bits, which the GPU does in two steps.
        operation = np.int32(instruction & (REGISTER_STRIDE - 1))
        register = np.int32(np.uint32(instruction) // np.uint32(REGISTER_STRIDE))
        row = register if register < inputs.INPUTS else np.int32(register - len(constants))
        at = np.int32(row * BLOCK + lane)
        if operation == STORE:
            if row < SHARED_REGISTERS:
                store(registers, at, accumulator)
            else:
                store(spilled, at - _SHARED_FLOATS, accumulator)
            continue
        if row < inputs.INPUTS <= register:
            bits = np.int32(constants[np.uint32(register - inputs.INPUTS)])
            operand = splat(bits.view(np.float32), WIDTH)
        elif row < SHARED_REGISTERS:
            operand = load(registers, at, WIDTH)
        else:
            operand = load(spilled, at - _SHARED_FLOATS, WIDTH)
        accumulator = (
            operand if operation == LOAD else operate_on_gpu(operation, accumulator, operand)
        )
    return accumulator


@device
def _sense(
    world: World,
    student: Student,
    b: Simd,
    z: Simd,
    chi2: Simd,
    h2: Simd,
    h3: Simd,
    registers: np.ndarray,
    lane: int,
) -> Simd:
    """Set what the program reads of one unit, and return that unit's field."""
    r, t, inverse_length = student
    product = r * b + t * z
    h, sigma_J = product * inverse_length, _sign(product)
    if world.units > 1:
        sigma_J = _sign(sigma_J + _sign(h2) + _sign(h3))
        _set(registers, lane, inputs.H2, h2)
        _set(registers, lane, inputs.H3, h3)
    _set(registers, lane, inputs.JJ, r * r + t * t)
    _set(registers, lane, inputs.JS, product)
    _set(registers, lane, inputs.H, h)
    _set(registers, lane, inputs.SIGMA_J, sigma_J)
    if world.moves:
        _set(registers, lane, inputs.RHO, r * inverse_length)
    if world.normal:
        _set(registers, lane, inputs.SS, b * b + z * z + chi2)
    return h


@device
def _set(registers: np.ndarray, lane: int, row: int, value: Simd) -> None:
    store(registers, row * BLOCK + lane, value)


@device
def _product(student: Student, examples: np.ndarray, at: int) -> Simd:
    """J·S."""
    return student[0] * load(examples, at + B, WIDTH) + student[1] * load(examples, at + Z, WIDTH)


@device
def _error(student: Student) -> Simd:
    return _unit_error(student[0], student[1], student[2])


@device
def _turn_teacher(student: Student, examples: np.ndarray, at: int) -> Student:
    cos, sin = load(examples, at + COS, WIDTH), load(examples, at + SIN, WIDTH)
    r, t = _turn(student[0], student[1], cos, sin, load(examples, at + TILT, WIDTH))
    return r, t, student[2]


@device
def _load_example(examples: np.ndarray, at: int) -> tuple[Simd, Simd, Simd]:
    b, z = load(examples, at + B, WIDTH), load(examples, at + Z, WIDTH)
    return b, z, load(examples, at + CHI2, WIDTH)


@device
def _load_student(rows: np.ndarray, at: int) -> Student:
    r, t = load(rows, at + R, WIDTH), load(rows, at + T, WIDTH)
    return r, t, load(rows, at + INVERSE_LENGTH, WIDTH)


@device
def _store_student(rows: np.ndarray, at: int, student: Student) -> None:
    store(rows, at + R, student[0])
    store(rows, at + T, student[1])
    store(rows, at + INVERSE_LENGTH, student[2])
