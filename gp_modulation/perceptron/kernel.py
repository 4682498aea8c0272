"""The fast evaluator's kernel: one precompiled machine that runs any program on many replicas."""

from typing import NamedTuple

import numpy as np

from gp_modulation.language import machine
from gp_modulation.numerics import simd
from gp_modulation.numerics.jit import inline, kernel, loop
from gp_modulation.numerics.simd import aligned_tables, load, splat, starting_at, store, total
from gp_modulation.numerics.target import vector_width
from gp_modulation.perceptron import step
from gp_modulation.perceptron.registers import AGE_OVER_N, INPUTS, SS
from gp_modulation.perceptron.world import (
    STUDENT_ROWS,
    World,
    draw_example,
    draw_student,
    weight_of,
)
from gp_modulation.scoring.sums import BLOCK, CURVE, add_moments

WIDEST = 2 * BLOCK if vector_width() == 512 else BLOCK
"""Two blocks hide each other's latency, but only AVX-512 has the registers for both."""

AGES_AT_ONCE = 128
"""Examples are drawn this many at a time, and all programs meet them while they are in cache."""


class Workspace(NamedTuple):
    """One thread's memory. None of it grows with the replicas or the examples."""

    examples: np.ndarray
    """By block."""
    students: np.ndarray
    """By program and block."""
    scratch: np.ndarray
    """By block."""
    registers: np.ndarray
    modulation: np.ndarray
    counted: np.ndarray
    """1 in the lanes that hold a wanted replica, and 0 in the rest of a last block."""
    costs: np.ndarray
    kept: np.ndarray = np.empty((0, 0), np.float32)
    """By block, the examples of whole lives, if they have been drawn beforehand."""

    @classmethod
    def of(cls, world: World, programs: int, registers: int, replicas: int) -> "Workspace":
        """Room for one or two blocks at a time. The sums are the same bits for either."""
        width = WIDEST if replicas > BLOCK else BLOCK
        blocks, ages = width // BLOCK, min(world.examples, AGES_AT_ONCE)
        examples, students, scratch, inputs, modulation, counted = aligned_tables(
            (blocks, ages * world.stride),
            (programs, blocks, world.units * STUDENT_ROWS),
            (blocks, step.SCRATCH_ROWS),
            (registers * width,),
            (width,),
            (width,),
        )
        costs = np.empty((programs, blocks, BLOCK))
        return cls(examples, students, scratch, inputs, modulation, counted, costs)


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
    students, costs, scratch = space.students, space.costs, space.scratch
    for start in range(first, first + count, len(space.counted)):
        lanes = min(len(space.counted), first + count - start)
        blocks = (lanes + BLOCK - 1) // BLOCK
        for lane in range(len(space.counted)):
            space.counted[lane] = lane < lanes
        for block in range(blocks):
            newborn = students[0, block]
            draw_student(world, key, start + block * BLOCK, newborn, scratch[0])
            for program in range(len(spans)):
                for i in range(0, len(newborn), BLOCK):
                    store(students[program, block], i, load(newborn, i, BLOCK))
        for lived in range(0, world.examples, AGES_AT_ONCE):
            ages = min(AGES_AT_ONCE, world.examples - lived)
            for block in range(blocks):
                replica, rows = start + block * BLOCK, space.examples[block]
                if len(space.kept):
                    kept = space.kept[(replica - first) // BLOCK][lived * world.stride :]
                    for i in range(0, ages * world.stride, BLOCK):
                        store(rows, i, load(kept, i, BLOCK))
                else:
                    _draw_ages(world, key, replica, (lived, lived + ages), rows, scratch[0])
            for program in range(len(spans)):
                if simd.is_set(halt):
                    simd.restore_denormals(mode)
                    return
                code, curve = words[spans[program, 0] : spans[program, 1]], sums[program, CURVE:]
                live(world, code, (lived, lived + ages), students[program][:blocks], space, curve)
                for block in range(blocks):
                    for lane in range(BLOCK):
                        before = costs[program, block, lane] if lived else 0.0
                        costs[program, block, lane] = before + scratch[block, step.COST + lane]
        for program in range(len(spans)):
            for block in range(blocks):
                wanted = min(BLOCK, lanes - block * BLOCK)
                add_moments(costs[program, block], costs[0, block], wanted, sums[program])
    simd.restore_denormals(mode)


@kernel
def draw_lives(
    world: World, key: np.uint64, first: int, kept: np.ndarray, scratch: np.ndarray
) -> None:
    """Fill `Workspace.kept`."""
    mode = simd.flush_denormals()
    for block in range(len(kept)):
        _draw_ages(world, key, first + block * BLOCK, (0, world.examples), kept[block], scratch)
    simd.restore_denormals(mode)


@loop
def _draw_ages(
    world: World,
    key: np.uint64,
    first: int,
    ages: tuple[int, int],
    rows: np.ndarray,
    scratch: np.ndarray,
) -> None:
    for lived in range(ages[0], ages[1]):
        draw_example(
            world, key, first, lived + 1, rows[(lived - ages[0]) * world.stride :], scratch
        )


@loop
def live(
    world: World,
    code: np.ndarray,
    ages: tuple[int, int],
    students: np.ndarray,
    space: Workspace,
    curve: np.ndarray,
) -> None:
    """Take a program's blocks of students from one age to another. An empty curve is not kept."""
    if WIDEST == BLOCK or len(students) == 1:
        _live(world, code, ages, students, space, curve, BLOCK)
    else:
        _live(world, code, ages, students, space, curve, WIDEST)


@inline
def _live(
    world: World,
    code: np.ndarray,
    ages: tuple[int, int],
    students: np.ndarray,
    space: Workspace,
    curve: np.ndarray,
    width: int,
) -> None:
    blocks, instructions = width // BLOCK, code[1 + code[0] :]
    read = machine.inputs_read(instructions, INPUTS)
    machine.set_constants(code, space.registers, INPUTS, width)
    store(space.registers, SS * width, splat(world.dimension, width))
    for block in range(blocks):
        store(space.scratch[block], step.COST, splat(0, BLOCK))
    for lived in range(ages[0], ages[1]):
        now = (lived - ages[0]) * world.stride
        if read >> AGE_OVER_N & 1:
            time = splat(lived + 1, width) / (world.dimension * world.units)
            store(space.registers, AGE_OVER_N * width, time)
        for unit in range(world.units):
            for block in range(blocks):
                example = starting_at(space.examples[block], now)
                registers = starting_at(space.registers, block * BLOCK)
                student, scratch = students[block], space.scratch[block]
                step.meet(world, unit, student, example, read, registers, width, scratch)
            machine.execute(instructions, space.registers, space.modulation, width)
            for block in range(blocks):
                example = starting_at(space.examples[block], now)
                modulation = starting_at(space.modulation, block * BLOCK)
                step.learn(world, unit, students[block], example, modulation)
        weight = weight_of(world, lived + 1)
        # A pass of its own: one long chain of dependent steps would leave the CPU idle.
        for block in range(blocks):
            scratch = space.scratch[block]
            step.judge(world, students[block], weight, len(curve) > 0, scratch)
            if len(curve):
                error = load(scratch, step.ERROR, BLOCK)
                counted = error * load(space.counted, block * BLOCK, BLOCK)
                curve[lived] += total(counted)
                if len(curve) > world.examples:
                    curve[world.examples + lived] += total(counted * counted)
