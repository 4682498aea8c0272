"""A task as kernels see it, and the replicas that they draw from it.

The inputs are isotropic, so a student is two numbers at any N: R = B·J, and the length T of
the rest of J. An example is three: b along B, z along that rest, and the squared length χ² of
all else. Replica r of a key is the same whatever is drawn beside it.
"""

import math
from typing import NamedTuple

import numpy as np

from gp_modulation.numerics.elementary import circle, exp, expm1, log
from gp_modulation.numerics.jit import inline, loop
from gp_modulation.numerics.simd import Simd, load, maximum, splat, sqrt, store, total, where
from gp_modulation.numerics.streams import bits, uniform_pair
from gp_modulation.perceptron.task import Task
from gp_modulation.scoring.sums import BLOCK, SLICE

# A unit's rows in an example, and then those of the teacher's turn before it.
B, Z, CHI2, LABEL, COS, SIN, TILT = (row * BLOCK for row in range(7))
UNIT_ROWS = 4 * BLOCK
# A unit's rows in a student.
R, T, INVERSE_LENGTH, STUDENT_ROWS = (row * BLOCK for row in range(4))

_EXAMPLE, _TURN, _NOISE, _LENGTH = 0, 3, 4, 5  # purposes of random numbers; the units add to 0
_PURPOSES = 8


class World(NamedTuple):
    """A task in the plain types that a kernel takes."""

    dimension: float
    """Of one unit."""
    units: int
    examples: int
    normal: bool
    start_length: float
    label_noise: float
    field_correlation: float
    drift: float
    switch_at: np.ndarray
    moves: bool
    stride: int
    """The floats that one age's examples take."""
    weighs_by_age: bool
    first_counted_age: int
    weight: np.float32
    """Of each counted age's error, unless that is the age itself."""

    @classmethod
    def of(cls, task: Task) -> "World":
        return cls(
            float(task.unit_dimension),
            task.units,
            task.examples,
            task.inputs == "normal",
            task.start_length,
            task.label_noise,
            task.field_correlation,
            task.drift,
            np.array(task.switch_at, np.int64),
            task.teacher_moves,
            TILT + BLOCK if task.teacher_moves else task.units * UNIT_ROWS,
            task.objective == "integrated",
            task.examples if task.objective == "final" else 1,
            np.float32(1 / task.examples if task.objective == "mean" else 1),
        )


@inline
def weight_of(world: World, age: int) -> np.float32:
    """What the error at this age counts for in the cost."""
    if world.weighs_by_age:
        return np.float32(age)
    return world.weight if age >= world.first_counted_age else np.float32(0)


@inline
def sign(x: Simd) -> Simd:
    return where(x >= 0, 1, -1)


@inline
def sphere(u: Simd, v: Simd, dimension: float) -> tuple[Simd, Simd, Simd]:
    """b, z and χ² of a uniform point on the sphere of radius √N, from two uniform numbers.

    χ²/N has the distribution of u^(2/(N - 2)), and the direction of (b, z) is uniform.
    """
    power = log(u) * (2 / (dimension - 2))
    radius = sqrt(expm1(power) * -dimension)
    cos, sin = circle(v)
    return radius * cos, radius * sin, exp(power) * dimension


@inline
def gaussian(u: Simd, v: Simd) -> Simd:
    return sqrt(-2 * log(u)) * circle(v)[0]


@inline
def stretch(x: Simd, u: Simd, dimension: float) -> Simd:
    """Marsaglia and Tsang's try at χ²_N/N, from a normal and a uniform number; 0 if it fails."""
    d = dimension / 2 - 1 / 3
    w = x * (1 / math.sqrt(9 * d))
    v = (1 + w) * (1 + w) * (1 + w)
    # Their bound x²/2 + d(1 - v + ln v) cancels badly at large N, so small w takes its series.
    series = 0.25 - w * (1 / 5 - w * (1 / 6 - w * (1 / 7 - w / 8)))
    direct = 0.5 * x * x + d * (1 - v + log(maximum(v, 1e-30)))
    bound = where(abs(w) < 0.1, -3 * d * (w * w) * (w * w) * series, direct)
    return where((v > 0) & (log(u) < bound), v * (2 * d / dimension), 0)


@loop
def _uniforms(key: np.uint64, first: int, rows: np.ndarray, row: int) -> None:
    """Fill two rows with the numbers of the replicas from `first` on."""
    us, vs = rows[row : row + BLOCK], rows[row + BLOCK : row + 2 * BLOCK]
    for lane in range(BLOCK):
        us[lane], vs[lane] = uniform_pair(bits(key, first + lane))


@loop
def _draw_points(key: np.uint64, first: int, dimension: float, rows: np.ndarray, at: int) -> None:
    _uniforms(key, first, rows, at)
    for i in range(at, at + BLOCK, SLICE):
        b, z, chi2 = sphere(load(rows, i, SLICE), load(rows, i + BLOCK, SLICE), dimension)
        store(rows, i + B, b)
        store(rows, i + Z, z)
        store(rows, i + CHI2, chi2)


@loop
def _make_normal(
    key: np.uint64, first: int, dimension: float, rows: np.ndarray, at: int, scratch: np.ndarray
) -> None:
    """Give points on the sphere the lengths of standard normal vectors."""
    for lane in range(BLOCK):
        scratch[lane] = 0
    attempt, missing = 0, BLOCK
    while missing:
        _uniforms(bits(key, attempt), first, scratch, BLOCK)
        _uniforms(bits(key, attempt + 1), first, scratch, 3 * BLOCK)
        attempt, missing = attempt + 2, 0
        for i in range(0, BLOCK, SLICE):
            x = gaussian(load(scratch, i + BLOCK, SLICE), load(scratch, i + 2 * BLOCK, SLICE))
            found = load(scratch, i, SLICE)
            tried = stretch(x, load(scratch, i + 3 * BLOCK, SLICE), dimension)
            found = where(found > 0, found, tried)
            store(scratch, i, found)
            missing += int(total(where(found > 0, 0, 1)))
    for i in range(0, BLOCK, SLICE):
        factor = load(scratch, i, SLICE)
        store(rows, at + i + B, load(rows, at + i + B, SLICE) * sqrt(factor))
        store(rows, at + i + Z, load(rows, at + i + Z, SLICE) * sqrt(factor))
        store(rows, at + i + CHI2, load(rows, at + i + CHI2, SLICE) * factor)


@loop
def _draw_labels(
    world: World, key: np.uint64, first: int, rows: np.ndarray, scratch: np.ndarray
) -> None:
    omega = world.field_correlation
    if omega < 1:
        _uniforms(bits(key, 0), first, scratch, 0)
    if world.label_noise:
        _uniforms(bits(key, 1), first, scratch, 2 * BLOCK)
    for i in range(0, BLOCK, SLICE):
        field = load(rows, i + B, SLICE)
        if omega < 1:
            noise = gaussian(load(scratch, i, SLICE), load(scratch, i + BLOCK, SLICE))
            field = omega * field + math.sqrt(1 - omega * omega) * noise
        votes = sign(field)
        for unit in range(1, world.units):
            votes += sign(load(rows, unit * UNIT_ROWS + i + B, SLICE))
        if world.label_noise:
            votes = where(load(scratch, i + 2 * BLOCK, SLICE) < world.label_noise, -votes, votes)
        store(rows, i + LABEL, sign(votes))


@inline
def direction(b: Simd, z: Simd, chi2: Simd, dimension: float) -> tuple[Simd, Simd, Simd]:
    """A point's cosine and sine with B, and the cosine of its rest with the student's rest."""
    rest = sqrt(z * z + chi2)
    return b / math.sqrt(dimension), rest / math.sqrt(dimension), z / rest


@loop
def _draw_directions(
    key: np.uint64, first: int, dimension: float, rows: np.ndarray, at: int
) -> None:
    _draw_points(key, first, dimension, rows, at)
    for i in range(at, at + BLOCK, SLICE):
        b, z, chi2 = load(rows, i + B, SLICE), load(rows, i + Z, SLICE), load(rows, i + CHI2, SLICE)
        cos, sin, tilt = direction(b, z, chi2, dimension)
        store(rows, i, cos)
        store(rows, i + BLOCK, sin)
        store(rows, i + 2 * BLOCK, tilt)


@loop
def draw_student(
    world: World, key: np.uint64, first: int, student: np.ndarray, scratch: np.ndarray
) -> None:
    """The newborn students of the replicas from `first` on."""
    for unit in range(world.units):
        _draw_directions(bits(key, _EXAMPLE + unit), first, world.dimension, scratch, 0)
        own = student[unit * STUDENT_ROWS :]
        store(own, R, load(scratch, 0, BLOCK) * world.start_length)
        store(own, T, load(scratch, BLOCK, BLOCK) * world.start_length)
        store(own, INVERSE_LENGTH, splat(1 / world.start_length, BLOCK))


@loop
def draw_example(
    world: World, key: np.uint64, first: int, age: int, rows: np.ndarray, scratch: np.ndarray
) -> None:
    """What those replicas meet at this age. The scratch has five rows."""
    purposes, N = age * _PURPOSES, world.dimension
    for unit in range(world.units):
        _draw_points(bits(key, purposes + _EXAMPLE + unit), first, N, rows, unit * UNIT_ROWS)
        if world.normal:
            lengths = bits(key, purposes + _LENGTH + unit)
            _make_normal(lengths, first, N, rows, unit * UNIT_ROWS, scratch)
    _draw_labels(world, bits(key, purposes + _NOISE), first, rows, scratch)
    if world.moves:
        _draw_directions(bits(key, purposes + _TURN), first, N, rows, COS)
        for switch in world.switch_at:
            if switch == age:
                return
        step = world.drift / N
        for lane in range(BLOCK):
            rows[COS + lane], rows[SIN + lane] = 1 - step, math.sqrt(step * (2 - step))
