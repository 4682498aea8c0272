"""The kernel that takes many programs through the lives of a compiled problem."""

from typing import Any, NamedTuple

import numpy as np

from gp_modulation.language import machine
from gp_modulation.language.compiler import Code
from gp_modulation.numerics import simd
from gp_modulation.numerics.jit import inline, kernel, loop
from gp_modulation.numerics.simd import (
    aligned_tables,
    call_native,
    load,
    minimum,
    splat,
    starting_at,
    store,
    total,
    where,
)
from gp_modulation.scoring.sums import BLOCK, CLIPPED, CURVE, NEGATIVE, SLICE, add_moments
from gp_modulation.tracing.compiler import LOSS_ROW, CompiledTrace, Routine
from gp_modulation.tracing.draws import draw_rows
from gp_modulation.tracing.losses import LARGEST_WORST
from gp_modulation.tracing.schedule import DRAWS, EXAMPLE, LEARNER, SCRATCH, WORLD

_EXAMPLE_BYTES, _FEWEST_AGES, _MOST_AGES = 2**17, 8, 128
"""Examples are made so many ages at a time, and all programs meet them while they are in cache."""
_SLICES = BLOCK // SLICE
_COST, _CLIPPED, _NEGATIVE, _OVERFLOWS, _TALLIES = range(5)
"""What is added up in each life: its weighted losses, and three counts of losses."""
_LARGEST_SQUARED = 1e18  # in float32


class Lives(NamedTuple):
    """A compiled problem and its task, in the plain types that a kernel takes."""

    birth: Routine
    world: Routine
    learn: Routine
    lanes: int
    active: int
    """How many of those learn: all, or just the first slice."""
    inputs: np.ndarray
    """The machine's register for each input of each rule, and then −1."""
    input_registers: int
    examples: int
    weighs_by_age: bool
    first_counted_age: int
    scale: float
    """Turns the weighted sum of losses into a cost."""
    least_loss: float
    """A loss from here up to 0 is negative only by rounding."""
    worst: float
    worst_cost: float
    """That of a life whose every loss is `worst`."""


class Workspace(NamedTuple):
    """One thread's memory. None of it grows with the replicas or the examples."""

    world: np.ndarray
    draws: np.ndarray
    examples: np.ndarray
    """By age."""
    learners: np.ndarray
    """By program."""
    memories: np.ndarray
    """By program. The numbers that its rules keep, in the order in which a step needs them."""
    scratch: np.ndarray
    registers: np.ndarray
    """By rule."""
    counted: np.ndarray
    """1 in the lanes that hold a wanted replica, and 0 in the rest."""
    recent: np.ndarray
    """One program's tallies by lane, over the ages whose examples are at hand."""
    tallies: np.ndarray
    """By program, tally and lane."""

    @property
    def costs(self) -> np.ndarray:
        return self.tallies[:, _COST]

    @classmethod
    def of(cls, compiled: CompiledTrace, rules: int, programs: int, code: Code) -> "Workspace":
        lanes = compiled.lanes
        kept = code.memories * compiled.uses * lanes
        floats = {array: lanes * max(1, rows) for array, rows in compiled.rows.items()}
        ages = min(max(_EXAMPLE_BYTES // (4 * floats[EXAMPLE]), _FEWEST_AGES), _MOST_AGES)
        tables = aligned_tables(
            (floats[WORLD],),
            (floats[DRAWS],),
            (ages, floats[EXAMPLE]),
            (programs, floats[LEARNER]),
            (programs, kept),
            (floats[SCRATCH],),
            (rules, code.registers * BLOCK),
            (lanes,),
            (_TALLIES, lanes),
        )
        return cls._make([*tables, np.zeros((programs, _TALLIES, lanes))])


@kernel
def simulate_lives(
    lives: Lives,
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
    tallies = space.tallies
    for start in range(first, first + count, lives.lanes):
        wanted = min(lives.lanes, first + count - start)
        for lane in range(lives.lanes):
            space.counted[lane] = lane < wanted
        draw(lives.birth, lives.lanes, key, start, 0, space)
        give_birth(lives, space)
        for lived in range(0, lives.examples, len(space.examples)):
            ages = min(len(space.examples), lives.examples - lived)
            for age in range(ages):
                draw(lives.world, lives.lanes, key, start, lived + age + 1, space)
                run_without_rules(lives.world, space, age)
            for program in range(len(spans)):
                if simd.is_set(halt):
                    simd.restore_denormals(mode)
                    return
                curve = sums[program, CURVE:]
                _live(lives, words, spans[program], lived, ages, program, space, curve)
                for tally in range(_TALLIES):
                    for lane in range(lives.lanes):
                        before = tallies[program, tally, lane] if lived else 0.0
                        tallies[program, tally, lane] = before + space.recent[tally, lane]
        for program in range(len(spans)):
            _settle(lives, tallies[program], wanted, sums[program])
            add_moments(tallies[program, _COST], tallies[0, _COST], wanted, sums[program])
    simd.restore_denormals(mode)


@loop
def _settle(lives: Lives, tallies: np.ndarray, wanted: int, sums: np.ndarray) -> None:
    """Turn the sums of losses into costs. A life that overflows keeps no gain from below 0."""
    for lane in range(lives.lanes):
        tallies[_COST, lane] *= lives.scale
        if tallies[_OVERFLOWS, lane] and tallies[_NEGATIVE, lane]:
            tallies[_COST, lane], tallies[_CLIPPED, lane] = lives.worst_cost, lives.examples
        if lane < wanted:
            sums[CLIPPED] += tallies[_CLIPPED, lane]
            sums[NEGATIVE] += tallies[_NEGATIVE, lane]


@loop
def draw(
    routine: Routine, lanes: int, key: np.uint64, first: int, age: int, space: Workspace
) -> None:
    """The routine's random numbers, and then the age."""
    draw_rows(routine.draws, key, first, lanes, age, space.draws)
    for lane in range(lanes):
        space.draws[len(routine.draws) * lanes + lane] = age


@loop
def give_birth(lives: Lives, space: Workspace) -> None:
    """All programs get the same state, and empty memories."""
    learners = space.learners
    run_without_rules(lives.birth, space, 0)
    for program in range(len(learners)):
        for i in range(0, learners.shape[1], SLICE):
            store(learners[program], i, load(learners[0], i, SLICE))
        for i in range(0, space.memories.shape[1], SLICE):
            store(space.memories[program], i, splat(0, SLICE))


@loop
def run_without_rules(routine: Routine, space: Workspace, slot: int) -> None:
    """Birth, which fills the first program's state; or the world's step, which fills an example."""
    example, learner = space.examples[slot], space.learners[0]
    for piece in range(len(routine.pieces)):
        arrays = space.world, space.draws, example, learner, space.scratch, routine.numbers
        call_native(routine.pieces[piece, 0], arrays, len(space.counted))


@loop
def _live(
    lives: Lives,
    words: np.ndarray,
    span: np.ndarray,
    lived: int,
    ages: int,
    program: int,
    space: Workspace,
    curve: np.ndarray,
) -> None:
    """Take one program through the examples at hand. An empty curve is not kept."""
    learner, memory = space.learners[program], space.memories[program]
    set_constants(lives, words, span, space)
    for tally in range(_TALLIES):
        for lane in range(lives.lanes):
            space.recent[tally, lane] = 0
    for slot in range(ages):
        take_step(lives, words, span, space.examples[slot], learner, memory, space)
        _count_loss(lives, lived + slot + 1, space, curve)


@inline
def set_constants(lives: Lives, words: np.ndarray, span: np.ndarray, space: Workspace) -> None:
    for rule in range(len(space.registers)):
        code = words[span[2 * rule] :]
        machine.set_constants(code, space.registers[rule], lives.input_registers, BLOCK, BLOCK)


@inline
def take_step(
    lives: Lives,
    words: np.ndarray,
    span: np.ndarray,
    example: np.ndarray,
    learner: np.ndarray,
    memory: np.ndarray,
    space: Workspace,
) -> None:
    """One program learns from one example. Its loss is then in the scratch."""
    pieces, scratch, recalled = lives.learn.pieces, space.scratch, 0
    for piece in range(len(pieces)):
        arrays = space.world, space.draws, example, learner, scratch, lives.learn.numbers
        call_native(pieces[piece, 0], arrays, lives.active)
        rule, first_row, elements = pieces[piece, 1], pieces[piece, 2], pieces[piece, 3]
        if rule >= 0:
            start, end = span[2 * rule], span[2 * rule + 1]
            recalled += _call_rule(
                words[start + 1 + words[start] : end],
                lives.inputs[rule],
                space.registers[rule],
                starting_at(scratch, first_row * lives.lanes),
                (elements, lives.lanes, lives.active),
                starting_at(memory, recalled),
            )


@inline
def _call_rule(
    instructions: np.ndarray,
    inputs: np.ndarray,
    registers: np.ndarray,
    rows: np.ndarray,
    shape: tuple[int, int, int],
    memory: np.ndarray,
) -> int:
    """`rows` holds a row for each element of each input, and then has room for the results.

    The shape is the elements, the lanes of a row, and how many of those are active. The machine
    takes the active lanes of several elements at once. Returns how much of the memory is this
    call's.
    """
    memories = machine.count_memories(instructions)
    end = len(instructions) - 2 * memories
    arithmetic, pairs = instructions[:end], instructions[end:]
    elements, lanes, active = shape
    size, stride = elements * lanes, SLICE if active == lanes else lanes  # from slice to slice
    for offset in range(0, size, _SLICES * stride):
        place, kept, last = 0, starting_at(memory, memories * offset), size - offset - stride
        while inputs[place] >= 0:
            source = starting_at(rows, place * size + offset)
            for part in range(_SLICES):
                values = load(source, min(part * stride, last), SLICE)
                store(registers, inputs[place] * BLOCK + part * SLICE, values)
            place += 1
        results = starting_at(rows, place * size + offset)
        machine.recall(pairs, kept, registers, BLOCK)
        machine.execute(arithmetic, registers, results, BLOCK, BLOCK)
        machine.keep(pairs, kept, registers, BLOCK)
        if stride > SLICE:
            for part in range(_SLICES - 1, 0, -1):
                if part * stride <= last:
                    store(results, part * stride, load(results, part * SLICE, SLICE))
    return memories * size


@inline
def _add(row: np.ndarray, lane: int, amounts: Any) -> None:
    store(row, lane, load(row, lane, SLICE) + amounts)


@inline
def _count_loss(lives: Lives, age: int, space: Workspace, curve: np.ndarray) -> None:
    weight = age if lives.weighs_by_age else int(age >= lives.first_counted_age)
    wanted = squares = nothing = splat(0, SLICE)
    for i in range(0, lives.active, SLICE):
        loss = load(space.scratch, LOSS_ROW * lives.lanes + i, SLICE)
        is_sound = (loss >= -LARGEST_WORST) & (loss <= lives.worst)
        _add(space.recent[_CLIPPED], i, where(is_sound, nothing, 1))
        _add(space.recent[_NEGATIVE], i, where(is_sound & (loss < lives.least_loss), 1, nothing))
        _add(space.recent[_OVERFLOWS], i, where(abs(loss) <= LARGEST_WORST, nothing, 1))
        loss = where(is_sound, loss, lives.worst)
        _add(space.recent[_COST], i, loss * weight)
        if len(curve):
            counted = loss * load(space.counted, i, SLICE)
            size = minimum(abs(counted), _LARGEST_SQUARED)
            wanted, squares = wanted + counted, squares + size * size
    if len(curve):
        curve[age - 1] += total(wanted)
    if len(curve) > lives.examples:
        curve[lives.examples + age - 1] += total(squares)
