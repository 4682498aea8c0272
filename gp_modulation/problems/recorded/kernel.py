"""The kernel that takes many programs through recorded sessions, one to a lane."""

from typing import NamedTuple

import numpy as np

from gp_modulation.numerics import simd
from gp_modulation.numerics.jit import inline, kernel, loop
from gp_modulation.numerics.simd import load, splat, store, where
from gp_modulation.problems.recorded.sessions import Sessions
from gp_modulation.scoring.sums import BLOCK, SLICE
from gp_modulation.tracing.compiler import LOSS_ROW
from gp_modulation.tracing.kernel import (
    Lives,
    Workspace,
    draw,
    give_birth,
    run_without_rules,
    set_constants,
    take_step,
)
from gp_modulation.tracing.losses import LARGEST_WORST


class Replay(NamedTuple):
    """What goes in and out, besides the sessions."""

    dealt: tuple[int, int]
    """The draw that is the row of the recordings, at birth and in a step; or −1."""
    first_number: int
    """The register of the first personal number."""
    numbers: np.ndarray
    """By program, number and session."""
    counted: np.ndarray
    """Room for 1 where a trial is scored and 0 elsewhere, by age at hand and lane."""
    totals: np.ndarray
    """By program and session, the sum of the scored losses as they count. NaN if one overflows."""
    losses: np.ndarray
    """By program and entry of the sessions' rows, as the step gave them. Empty if not wanted."""


@kernel
def replay_sessions(
    lives: Lives,
    key: np.uint64,
    sessions: Sessions,
    words: np.ndarray,
    spans: np.ndarray,
    replay: Replay,
    space: Workspace,
    halt: np.ndarray,
) -> None:
    mode = simd.flush_denormals()
    for first in range(0, len(sessions.subjects), lives.lanes):
        draw(lives.birth, lives.lanes, key, first, 0, space)
        _deal(sessions, first, 1, replay.dealt[0], replay.counted[0], space)
        give_birth(lives, space)
        longest = sessions.starts[first + 1] - sessions.starts[first]
        for lived in range(0, longest, len(space.examples)):
            ages = min(len(space.examples), longest - lived)
            for slot in range(ages):
                age = lived + slot + 1
                draw(lives.world, lives.lanes, key, first, age, space)
                _deal(sessions, first, age, replay.dealt[1], replay.counted[slot], space)
                run_without_rules(lives.world, space, slot)
            for program in range(len(spans)):
                if simd.is_set(halt):
                    simd.restore_denormals(mode)
                    return
                _live(
                    lives,
                    sessions,
                    words,
                    spans[program],
                    (first, lived, ages),
                    program,
                    replay,
                    space,
                )
    simd.restore_denormals(mode)


@loop
def _deal(
    sessions: Sessions, first: int, age: int, dealt: int, counted: np.ndarray, space: Workspace
) -> None:
    """A lane whose session has ended, or that has none, repeats a trial that does not count."""
    for lane in range(len(counted)):
        session = min(first + lane, len(sessions.subjects) - 1)
        wanted = sessions.starts[session] + age - 1
        entry = min(wanted, sessions.starts[session + 1] - 1)
        counted[lane] = session == first + lane and entry == wanted and sessions.is_scored[entry]
        if dealt >= 0:
            space.draws[dealt * len(counted) + lane] = sessions.rows[entry]


@loop
def _live(
    lives: Lives,
    sessions: Sessions,
    words: np.ndarray,
    span: np.ndarray,
    stretch: tuple[int, int, int],
    program: int,
    replay: Replay,
    space: Workspace,
) -> None:
    """Take one program through the trials at hand, which lie in this stretch."""
    first, lived, ages = stretch
    lanes, sums = min(lives.lanes, len(sessions.subjects) - first), space.recent[0]
    learner, memory = space.learners[program], space.memories[program]
    set_constants(lives, words, span, space)
    for number in range(replay.numbers.shape[1]):
        row = (replay.first_number + number) * BLOCK
        for place in range(BLOCK):
            value = replay.numbers[program, number, first + min(place % lives.lanes, lanes - 1)]
            for rule in range(len(space.registers)):
                space.registers[rule, row + place] = value
    for lane in range(lives.lanes):
        sums[lane] = 0
    for slot in range(ages):
        take_step(lives, words, span, space.examples[slot], learner, memory, space)
        _count_losses(lives, replay.counted[slot], space.scratch, sums)
        for lane in range(lanes if replay.losses.size else 0):
            if replay.counted[slot, lane]:
                entry = sessions.starts[first + lane] + lived + slot
                replay.losses[program, entry] = space.scratch[LOSS_ROW * lives.lanes + lane]
    for lane in range(lanes):
        replay.totals[program, first + lane] += sums[lane]


@inline
def _count_losses(lives: Lives, counted: np.ndarray, scratch: np.ndarray, sums: np.ndarray) -> None:
    """An overflow leaves NaN in the sum."""
    for i in range(0, lives.lanes, SLICE):
        loss = load(scratch, LOSS_ROW * lives.lanes + i, SLICE)
        clipped = where(loss <= lives.worst, loss, lives.worst)
        loss = where(abs(loss) <= LARGEST_WORST, clipped, np.nan)
        scored = where(load(counted, i, SLICE) > 0, loss, splat(0, SLICE))
        store(sums, i, load(sums, i, SLICE) + scored)


@kernel
def add_slopes(
    differences: np.ndarray, subjects: np.ndarray, slopes: np.ndarray, products: np.ndarray
) -> None:
    """Add each trial's row of differences, and their products in pairs, to its subject's."""
    for entry in range(len(subjects)):
        own, subject = differences[entry], subjects[entry]
        for number in range(len(own)):
            slopes[subject, number] += own[number]
            for other in range(len(own)):
                products[subject, number, other] += own[number] * own[other]
