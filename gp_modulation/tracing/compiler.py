"""Compiles a trace to machine code, once. Programs are never compiled so: the machine runs them.

There are three routines. *Birth* makes the state. *World* does the part of a step that depends on
no rule, and *learn* does the rest, with a pause wherever a rule is called.

Code that is *wide* computes in float64. Its random numbers, its loss, and the inputs and values of
its rules are float32 even so.
"""

import logging
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gp_modulation.numerics.jit import cache_file, read_cached, source_digest, write_cached
from gp_modulation.numerics.native import (
    LoadedCode,
    NativeModule,
    RowLoop,
    Value,
    on_values,
    target_cpu,
)
from gp_modulation.numerics.target import vector_width
from gp_modulation.scoring.sums import BLOCK, SLICE
from gp_modulation.tracing.graph import (
    AGE,
    CONSTANT,
    DRAW,
    LARGE_TRACE,
    LOOKUP,
    NO_OPERAND,
    STATE,
    Graph,
    Trace,
)
from gp_modulation.tracing.operations import OPERATIONS
from gp_modulation.tracing.schedule import (
    ARRAYS,
    DRAWS,
    EXAMPLE,
    LEARNER,
    NUMBERS,
    SCRATCH,
    WORLD,
    Call,
    Piece,
    Row,
    Schedule,
)
from gp_modulation.tracing.split import split

LOSS_ROW = 0
"""Of the scratch."""
NO_CALL = Call(-1, 0, 0)
_CACHED_BYTES = 24 * 2**10
"""A learner that takes no more than this stays in any CPU's first cache."""

log = logging.getLogger(__name__)


class Routine(NamedTuple):
    """What the kernel needs to run one of the three."""

    pieces: np.ndarray
    """A row for each: its function's address, and the `Call` that follows it."""
    draws: np.ndarray
    numbers: np.ndarray


@dataclass(frozen=True)
class CompiledTrace:
    """A trace's routines, and the rows that their arrays need."""

    birth: Routine
    world: Routine
    learn: Routine
    lanes: int
    """The replicas in a row. It depends on the trace alone, so sums do not depend on the CPU."""
    rows: dict[int, int]
    """By array."""
    code: LoadedCode

    @property
    def uses(self) -> int:
        """The elements of all calls of rules in a step. Each has its own memories."""
        return int(self.learn.pieces[:, -1].sum())


class _Layout:
    """Decides where a trace's values are kept, and schedules its three routines."""

    def __init__(self, trace: Trace, is_wide: bool) -> None:
        self.is_wide = is_wide
        step, (live, learned) = trace.step, split(trace.step)
        self.rows = dict.fromkeys((WORLD, LEARNER, EXAMPLE), 0)
        state = {
            node: self._new_row(LEARNER if node in learned else WORLD)
            for node in step.of_kind(STATE).tolist()
            if node in live
        }
        following = {node: int(step.outputs[step.details[node]]) for node in state}
        changing = [node for node in state if following[node] != node]

        # The learner reads constants and the fixed state where they are, and the rest of the world
        # from the example.
        fixed = {node: state[node] for node in state if following[node] == node}
        at_hand = learned | set(fixed) | set(step.of_kind(CONSTANT).tolist())
        loss = int(step.outputs[-1])
        to_learn = [(following[node], state[node]) for node in changing if node in learned]
        read = {loss, *(node for node, _ in to_learn)}
        read |= set(step.operands[sorted(live & learned)].ravel().tolist()) - {NO_OPERAND}
        example = {node: self._new_row(EXAMPLE) for node in sorted(read - at_hand)}

        self.lanes = BLOCK
        while self.lanes > SLICE and 4 * self.lanes * self.rows[LEARNER] > _CACHED_BYTES:
            self.lanes //= 2

        birth = Schedule(trace.start, _drawn(trace.start), is_wide)
        newborn = [(int(trace.start.outputs[step.details[n]]), row) for n, row in state.items()]
        world = Schedule(step, _drawn(step) | state, is_wide)
        moved = [(following[node], state[node]) for node in changing if node not in learned]
        learn = Schedule(step, state | example, is_wide, scratch_rows=LOSS_ROW + 1)
        self.routines = [
            (birth, birth.pieces(newborn)),
            (world, world.pieces([*example.items(), *moved])),
            (learn, learn.pieces([*to_learn, (loss, Row(SCRATCH, LOSS_ROW))], BLOCK // self.lanes)),
        ]
        self.rows[SCRATCH] = max(schedule.scratch_rows for schedule, _ in self.routines)
        self.rows[DRAWS] = 1 + max(len(trace.start.draws), len(step.draws))

    def _new_row(self, array: int) -> Row:
        row = Row(array, self.rows[array], self.is_wide)
        self.rows[array] += row.size
        return row


def _drawn(graph: Graph) -> dict[int, Row]:
    rows = {node: Row(DRAWS, int(graph.details[node])) for node in graph.of_kind(DRAW).tolist()}
    return rows | dict.fromkeys(graph.of_kind(AGE).tolist(), Row(DRAWS, len(graph.draws)))


def _write(piece: Piece, schedule: Schedule, body: RowLoop) -> None:
    graph = schedule.graph
    values: dict[int, Value] = {}

    def value(node: int) -> Value:
        if node not in values and schedule.kinds[node] == CONSTANT:
            values[node] = body.constant(graph.numbers[graph.details[node]])
        elif node not in values:
            values[node] = body.load(*schedule.rows[node])
        return values[node]

    for node, row in piece.actions:
        if row:
            body.store(value(node), *row)
            continue
        kind, operands = schedule.kinds[node], map(value, schedule.operands[node])
        if kind == LOOKUP:
            values[node] = body.gather(
                NUMBERS, int(graph.details[node]), len(graph.numbers) - 1, *operands
            )
        else:
            values[node] = on_values(OPERATIONS[kind].formula(schedule.is_wide))(*operands)


def _machine_code(layout: _Layout, width: int) -> bytes:
    module = NativeModule(ARRAYS, layout.lanes, width, layout.is_wide)
    for schedule, pieces in layout.routines:
        for piece in pieces:
            with module.function() as body:
                _write(piece, schedule, body)
    return module.machine_code()


_compiled: dict[tuple[str, bool, int], CompiledTrace] = {}
_MOST_KEPT = 16


def compile_trace(trace: Trace, is_wide: bool = False) -> CompiledTrace:
    """The code is kept in this process and on disk."""
    width = vector_width() // (64 if is_wide else 32)  # the lanes of a CPU vector
    key = trace.digest(), is_wide, width
    if key not in _compiled:
        if len(_compiled) == _MOST_KEPT:
            del _compiled[next(iter(_compiled))]
        _compiled[key] = _compile(trace, *key)
    return _compiled[key]


def _compile(trace: Trace, digest: str, is_wide: bool, width: int) -> CompiledTrace:
    trace.check()
    source = source_digest(Path(__file__))
    path = cache_file("problem", source, digest, is_wide, width, target_cpu())
    machine_code = read_cached(path)
    if not machine_code and trace.instructions > LARGE_TRACE:
        log.info("Compiling the problem, which can take a minute; this happens once.")
    layout = _Layout(trace, is_wide)
    if not machine_code:
        machine_code = _machine_code(layout, width)
        write_cached(path, machine_code)
    code, functions, routines = LoadedCode(machine_code), count(), []
    for schedule, pieces in layout.routines:
        rows = [(code.address(next(functions)), *(piece.call or NO_CALL)) for piece in pieces]
        with np.errstate(over="ignore"):
            numbers = schedule.graph.numbers.astype(float if is_wide else np.float32)
        draws = np.ascontiguousarray(schedule.graph.draws, np.int64)
        routines.append(Routine(np.array(rows, np.int64), draws, numbers.view(np.float32)))
    birth, world, learn = routines
    return CompiledTrace(birth, world, learn, layout.lanes, layout.rows, code)
