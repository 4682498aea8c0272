"""The fast evaluator's kernel: one precompiled machine that runs any program on many replicas.

A glance needs only one slice of replicas. Four programs then *share* a block: each of its slices
holds the same replicas, and learns by another program.
"""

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
from gp_modulation.scoring.sums import BLOCK, CURVE, SLICE, add_moments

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
    sharing = BLOCK // SLICE if count <= SLICE and sums.shape[1] == CURVE else 1
    for start in range(first, first + count, len(space.counted)):
        lanes = min(len(space.counted), first + count - start)
        blocks = (lanes + BLOCK - 1) // BLOCK
        for lane in range(len(space.counted)):
            space.counted[lane] = lane < lanes
        for block in range(blocks):
            newborn = students[0, block]
            draw_student(world, key, start + block * BLOCK, newborn, scratch[0])
            if sharing > 1:
                _repeat_first_slice(newborn)
            for program in range(0, len(spans), sharing):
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
                if sharing > 1:
                    _repeat_first_slice(rows)
            for leader in range(0, len(spans), sharing):
                if simd.is_set(halt):
                    simd.restore_denormals(mode)
                    return
                group, own = spans[leader : leader + sharing], students[leader][:blocks]
                live(world, words, group, (lived, lived + ages), own, space, sums[leader, CURVE:])
                for part in range(len(group)):
                    _add_costs(scratch[:blocks], part * SLICE, lived > 0, costs[leader + part])
        for program in range(len(spans)):
            for block in range(blocks):
                wanted = min(BLOCK, lanes - block * BLOCK)
                add_moments(costs[program, block], costs[0, block], wanted, sums[program])
    simd.restore_denormals(mode)


@loop
def _repeat_first_slice(rows: np.ndarray) -> None:
    for i in range(0, len(rows), SLICE):
        store(rows, i, load(rows, i - i % BLOCK, SLICE))


@loop
def _add_costs(scratch: np.ndarray, first_lane: int, has_lived: bool, costs: np.ndarray) -> None:
    """Add the costs of the ages at hand to one program's, by block and lane."""
    for block in range(len(scratch)):
        for lane in range(BLOCK - first_lane):
            before = costs[block, lane] if has_lived else 0.0
            costs[block, lane] = before + scratch[block, step.COST + first_lane + lane]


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
    words: np.ndarray,
    spans: np.ndarray,
    ages: tuple[int, int],
    students: np.ndarray,
    space: Workspace,
    curve: np.ndarray,
) -> None:
    """Take blocks of students from one age to another. An empty curve is not kept.

    They are those of one program, or of the few that share a block.
    """
    if WIDEST == BLOCK or len(students) == 1:
        _live(world, words, spans, ages, students, space, curve, BLOCK)
    else:
        _live(world, words, spans, ages, students, space, curve, WIDEST)


@inline
def _live(
    world: World,
    words: np.ndarray,
    spans: np.ndarray,
    ages: tuple[int, int],
    students: np.ndarray,
    space: Workspace,
    curve: np.ndarray,
    width: int,
) -> None:
    blocks, read = width // BLOCK, 0
    for part in range(width // SLICE):
        program = min(part, len(spans) - 1)
        code = words[spans[program, 0] : spans[program, 1]]
        registers = starting_at(space.registers, part * SLICE)
        machine.set_constants(code, registers, INPUTS, width, SLICE)
        read |= machine.inputs_read(code[1 + code[0] :], INPUTS)
    instructions = words[spans[0, 0] + 1 + words[spans[0, 0]] : spans[0, 1]]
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
            if width == BLOCK and len(spans) > 1:
                _execute_shared(words, spans, space)
            else:
                machine.execute(instructions, space.registers, space.modulation, width, width)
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


@inline
def _execute_shared(words: np.ndarray, spans: np.ndarray, space: Workspace) -> None:
    for part in range(len(spans)):
        registers = starting_at(space.registers, part * SLICE)
        modulation = starting_at(space.modulation, part * SLICE)
        start, end = spans[part, 0], spans[part, 1]
        machine.execute(words[start + 1 + words[start] : end], registers, modulation, BLOCK, SLICE)
