"""A block of students meets an example, learns from it and is judged, on the CPU."""

import numpy as np

from gp_modulation.numerics.jit import inline, loop
from gp_modulation.numerics.simd import Simd, load, starting_at, store
from gp_modulation.perceptron import learning
from gp_modulation.perceptron import registers as inputs
from gp_modulation.perceptron.world import (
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
    sign,
)
from gp_modulation.scoring.sums import BLOCK

# Rows of the scratch: each unit's h, and each unit's e_g.
_FIELD, _ERROR, SCRATCH_ROWS = (row * BLOCK for row in (0, 3, 6))


@inline
def meet(
    world: World,
    unit: int,
    student: np.ndarray,
    example: np.ndarray,
    registers: np.ndarray,
    width: int,
    scratch: np.ndarray,
) -> None:
    """Put what this unit's program can read into the machine's registers."""
    if world.moves:
        _turn_teacher(student, example)
    if world.units > 1 and unit == 0:
        _poll_committee(student, example, scratch)
    store(registers, inputs.SIGMA_B * width, load(example, LABEL, BLOCK))
    own, seen = starting_at(student, unit * STUDENT_ROWS), starting_at(example, unit * UNIT_ROWS)
    for i in range(0, BLOCK, SLICE):
        r, t = load(own, R + i, SLICE), load(own, T + i, SLICE)
        b, z = load(seen, B + i, SLICE), load(seen, Z + i, SLICE)
        product, inverse_length = r * b + t * z, load(own, INVERSE_LENGTH + i, SLICE)
        store(registers, inputs.JJ * width + i, r * r + t * t)
        store(registers, inputs.JS * width + i, product)
        store(registers, inputs.H * width + i, product * inverse_length)
        store(registers, inputs.SIGMA_J * width + i, sign(product))
        if world.moves:
            store(registers, inputs.RHO * width + i, r * inverse_length)
        if world.normal:
            store(registers, inputs.SS * width + i, b * b + z * z + load(seen, CHI2 + i, SLICE))
    if world.units > 1:
        _sense_committee(unit, registers, width, scratch)


@inline
def learn(
    world: World, unit: int, student: np.ndarray, example: np.ndarray, modulation: np.ndarray
) -> None:
    own, seen = starting_at(student, unit * STUDENT_ROWS), starting_at(example, unit * UNIT_ROWS)
    for i in range(0, BLOCK, SLICE):
        gain = load(modulation, i, SLICE) * load(example, LABEL + i, SLICE)
        r, t, inverse_length = learning.update(
            load(own, R + i, SLICE),
            load(own, T + i, SLICE),
            gain * (1 / world.dimension),
            load(seen, B + i, SLICE),
            load(seen, Z + i, SLICE),
            load(seen, CHI2 + i, SLICE),
        )
        store(own, R + i, r)
        store(own, T + i, t)
        store(own, INVERSE_LENGTH + i, inverse_length)


@inline
def error(world: World, student: np.ndarray, scratch: np.ndarray) -> Simd:
    """Each student's e_g."""
    for unit in range(world.units):
        own = starting_at(student, unit * STUDENT_ROWS)
        for i in range(0, BLOCK, SLICE):
            r, t = load(own, R + i, SLICE), load(own, T + i, SLICE)
            found = learning.unit_error(r, t, load(own, INVERSE_LENGTH + i, SLICE))
            store(scratch, _ERROR + unit * BLOCK + i, found)
    whole = load(scratch, _ERROR, BLOCK)
    if world.units > 1:
        others = load(scratch, _ERROR + BLOCK, BLOCK), load(scratch, _ERROR + 2 * BLOCK, BLOCK)
        whole = learning.committee_error(whole, others[0], others[1])
    return learning.or_guessing(whole)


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


@loop
def _sense_committee(unit: int, registers: np.ndarray, width: int, scratch: np.ndarray) -> None:
    for i in range(0, BLOCK, SLICE):
        h2 = load(scratch, _FIELD + (unit + 1) % 3 * BLOCK + i, SLICE)
        h3 = load(scratch, _FIELD + (unit + 2) % 3 * BLOCK + i, SLICE)
        store(registers, inputs.H2 * width + i, h2)
        store(registers, inputs.H3 * width + i, h3)
        store(
            registers,
            inputs.SIGMA_J * width + i,
            sign(load(registers, inputs.SIGMA_J * width + i, SLICE) + sign(h2) + sign(h3)),
        )
