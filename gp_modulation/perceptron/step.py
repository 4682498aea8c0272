"""A block of students meets an example, learns from it and is judged, on the CPU."""

import numpy as np

from gp_modulation.numerics.jit import inline, loop
from gp_modulation.numerics.simd import Simd, load, starting_at, store
from gp_modulation.numerics.target import vector_width
from gp_modulation.perceptron import learning
from gp_modulation.perceptron import registers as inputs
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
    sign,
)
from gp_modulation.scoring.sums import BLOCK, SLICE

# Rows of the scratch: each unit's h and e_g, the student's e_g, and its cost so far.
_FIELD, _UNIT_ERROR, ERROR, COST, SCRATCH_ROWS = (row * BLOCK for row in (0, 3, 6, 7, 8))
_PIECE = max(SLICE, vector_width() // 8)
"""The lanes of four CPU vectors, whose instructions take turns and so hide each other's latency."""


@inline
def meet(
    world: World,
    unit: int,
    student: np.ndarray,
    example: np.ndarray,
    read: int,
    registers: np.ndarray,
    width: int,
    scratch: np.ndarray,
) -> None:
    """Put this unit's inputs into the machine's registers, if they have their bit in `read`."""
    if world.moves:
        _turn_teacher(student, example)
    if world.units > 1 and unit == 0:
        _poll_committee(student, example, scratch)
    own, seen = starting_at(student, unit * STUDENT_ROWS), starting_at(example, unit * UNIT_ROWS)
    for i in range(0, BLOCK, _PIECE):
        r, t = load(own, R + i, _PIECE), load(own, T + i, _PIECE)
        b, z = load(seen, B + i, _PIECE), load(seen, Z + i, _PIECE)
        product, inverse_length = r * b + t * z, load(own, INVERSE_LENGTH + i, _PIECE)
        if read >> inputs.SIGMA_B & 1:
            store(registers, inputs.SIGMA_B * width + i, load(example, LABEL + i, _PIECE))
        if read >> inputs.H & 1:
            store(registers, inputs.H * width + i, product * inverse_length)
        if read >> inputs.JJ & 1:
            store(registers, inputs.JJ * width + i, r * r + t * t)
        if read >> inputs.JS & 1:
            store(registers, inputs.JS * width + i, product)
        if read >> inputs.SIGMA_J & 1:
            store(registers, inputs.SIGMA_J * width + i, sign(product))
        if world.moves:
            store(registers, inputs.RHO * width + i, r * inverse_length)
        if world.normal:
            store(registers, inputs.SS * width + i, b * b + z * z + load(seen, CHI2 + i, _PIECE))
        if world.units > 1:
            h2 = load(scratch, _FIELD + (unit + 1) % 3 * BLOCK + i, _PIECE)
            h3 = load(scratch, _FIELD + (unit + 2) % 3 * BLOCK + i, _PIECE)
            store(registers, inputs.H2 * width + i, h2)
            store(registers, inputs.H3 * width + i, h3)
            if read >> inputs.SIGMA_J & 1:
                votes = sign(product) + sign(h2) + sign(h3)
                store(registers, inputs.SIGMA_J * width + i, sign(votes))


@inline
def learn(
    world: World, unit: int, student: np.ndarray, example: np.ndarray, modulation: np.ndarray
) -> None:
    own, seen = starting_at(student, unit * STUDENT_ROWS), starting_at(example, unit * UNIT_ROWS)
    for i in range(0, BLOCK, _PIECE):
        gain = load(modulation, i, _PIECE) * load(example, LABEL + i, _PIECE)
        r, t, inverse_length = learning.update(
            load(own, R + i, _PIECE),
            load(own, T + i, _PIECE),
            gain * (1 / world.dimension),
            load(seen, B + i, _PIECE),
            load(seen, Z + i, _PIECE),
            load(seen, CHI2 + i, _PIECE),
        )
        store(own, R + i, r)
        store(own, T + i, t)
        store(own, INVERSE_LENGTH + i, inverse_length)


@inline
def judge(
    world: World, student: np.ndarray, weight: float, keeps_error: bool, scratch: np.ndarray
) -> None:
    """Add each student's e_g, times the weight, to its cost."""
    if world.units > 1:
        _judge_other_units(student, scratch)
    for i in range(0, BLOCK, _PIECE):
        error = _unit_error(student, i)
        if world.units > 1:
            second = load(scratch, _UNIT_ERROR + BLOCK + i, _PIECE)
            third = load(scratch, _UNIT_ERROR + 2 * BLOCK + i, _PIECE)
            error = learning.committee_error(error, second, third)
        error = learning.or_guessing(error)
        store(scratch, COST + i, load(scratch, COST + i, _PIECE) + error * weight)
        if keeps_error:
            store(scratch, ERROR + i, error)


@inline
def _unit_error(student: np.ndarray, at: int) -> Simd:
    r, t = load(student, R + at, _PIECE), load(student, T + at, _PIECE)
    return learning.unit_error(r, t, load(student, INVERSE_LENGTH + at, _PIECE))


@loop
def _judge_other_units(student: np.ndarray, scratch: np.ndarray) -> None:
    for unit in range(1, 3):
        for i in range(0, BLOCK, _PIECE):
            error = _unit_error(student, unit * STUDENT_ROWS + i)
            store(scratch, _UNIT_ERROR + unit * BLOCK + i, error)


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
def _poll_committee(student: np.ndarray, example: np.ndarray, scratch: np.ndarray) -> None:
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
