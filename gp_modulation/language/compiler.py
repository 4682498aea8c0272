"""The compiler's second half: graphs to code for the accumulator machine.

A rule's code is a run of int32 words: the number of its constants, their float32 bits, and then
its instructions. The machine's registers hold the inputs, then those constants, and then
temporary values. Code depends on the live part of the graph alone, so programs that differ only
in dead branches share it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.language.definitions import MAX_PARAMETERS
from gp_modulation.language.forest import Forest, place_of
from gp_modulation.language.graph import Graph, build, new_graph
from gp_modulation.language.opcodes import EFFORT, IS_UNARY, LOAD, REGISTER_STRIDE, STORE, SWAPPED
from gp_modulation.language.recipes import (
    ARITY,
    CONSTANT,
    FIRST_STEP,
    INPUT,
    LAST_STEP,
    Recipes,
    recipes_of,
)
from gp_modulation.numerics.jit import inline, kernel, loop

_LEARNING_EFFORT = 20  # of the step around a rule
_SPARE_VALUES = 2 + 2 * MAX_PARAMETERS  # the constants 0 and 1, and the slots of arguments
_UNSEEN, _LISTED = -2, -1


@dataclass(frozen=True)
class Code:
    """Compiled programs, with equal ones held once."""

    words: np.ndarray
    spans: np.ndarray
    """For each distinct program, where its first rule starts and ends in `words`, and so on."""
    effort: np.ndarray
    """How long each distinct program takes, roughly and in relative terms."""
    distinct: np.ndarray
    """The distinct program that each of the forest's programs became."""
    registers: int
    """The most that any rule needs."""


class _Plan(NamedTuple):
    """What is worked out about a graph's values on the way to code."""

    order: np.ndarray
    """The live operations, each after its operands."""
    register: np.ndarray
    """Where each value is kept."""
    readers: np.ndarray
    """How many operations have still to read each value."""
    free: np.ndarray
    """A stack of temporary registers that can be used again."""


def compile_forest(forest: Forest) -> Code:
    recipes, rules = recipes_of(forest.language), len(forest.language.rules)
    edges, capacities = np.zeros((2, rules * len(forest) + 1), np.int64)
    _find_trees(recipes, forest.nodes, edges, capacities)
    capacity = int(capacities.max())
    graph, plan = new_graph(capacity, recipes), _Plan(*np.empty((4, capacity), np.int64))
    starts, effort = np.zeros((2, len(edges)), np.int64)
    words = np.empty(3 * int(capacities.sum()), np.int32)  # at most a store, a load and itself
    trees = forest.nodes, edges, capacities
    registers = _compile(recipes, trees, graph, plan, words, starts, effort)

    first_twins = np.array(_first_twins(words, starts, rules))
    kept = np.flatnonzero(first_twins == np.arange(len(forest)))
    spans = np.column_stack((starts[:-1], starts[1:])).reshape(len(forest), -1)
    effort = effort[:-1].reshape(len(forest), -1).sum(axis=1)
    return Code(words, spans[kept], effort[kept], np.searchsorted(kept, first_twins), registers)


def _first_twins(words: np.ndarray, starts: np.ndarray, rules: int) -> list[int]:
    """For each program, the first one with the same code."""
    content = words[: starts[-1]].tobytes()
    codes = [content[start:end] for start, end in pairwise((4 * starts).tolist())]
    programs: Iterable[Any] = codes
    if rules > 1:
        programs = zip(*(codes[rule::rules] for rule in range(rules)), strict=True)
    seen: dict[Any, int] = {}
    return [seen.setdefault(program, index) for index, program in enumerate(programs)]


@kernel
def _find_trees(
    recipes: Recipes, nodes: np.ndarray, edges: np.ndarray, capacities: np.ndarray
) -> None:
    """Note where each tree starts, and the most values that its graph can have."""
    atoms, position = recipes.atoms, 0
    for tree in range(len(edges) - 1):
        missing, capacity = 1, len(recipes.is_sign) + _SPARE_VALUES
        while missing:
            place = place_of(nodes[position])
            missing += atoms[place, ARITY] - 1
            capacity += max(1, atoms[place, LAST_STEP] - atoms[place, FIRST_STEP])
            position += 1
        edges[tree + 1], capacities[tree] = position, capacity


@kernel
def _compile(
    recipes: Recipes,
    trees: tuple[np.ndarray, np.ndarray, np.ndarray],
    graph: Graph,
    plan: _Plan,
    words: np.ndarray,
    starts: np.ndarray,
    effort: np.ndarray,
) -> int:
    """Fill words, starts and effort, tree by tree. Returns the registers that are needed."""
    nodes, edges, capacities = trees
    registers = 0
    for tree in range(len(edges) - 1):
        root = build(graph, recipes, nodes[edges[tree] : edges[tree + 1]], capacities[tree])
        code = words[starts[tree] :]
        operations = _schedule(graph, root, plan, code)
        length, needed = _emit(graph, root, operations, plan, code)
        starts[tree + 1] = starts[tree] + length
        registers = max(registers, needed)
        effort[tree] = _LEARNING_EFFORT
        for position in range(1 + code[0], length):
            effort[tree] += EFFORT[code[position] % REGISTER_STRIDE]
    return registers


@loop
def _schedule(graph: Graph, root: int, plan: _Plan, code: np.ndarray) -> int:
    """Order the live operations, count their readers, and write the constants.

    Returns the number of operations.
    """
    register, readers = plan.register, plan.readers
    for value in range(graph.used[0]):
        register[value] = value if graph.operation[value] == INPUT else _UNSEEN
        readers[value] = 0
    path, top, operations, constants = graph.stack, 0, 0, 0
    path[0] = root
    while top >= 0:
        value = path[top]
        left, right = graph.left[value], graph.right[value]
        if graph.operation[value] == CONSTANT:
            register[value] = len(graph.is_sign) + constants
            constants += 1
            code[constants] = left
        elif graph.operation[value] != INPUT:
            if register[right] == _UNSEEN or register[left] == _UNSEEN:
                top += 1
                path[top] = right if register[right] == _UNSEEN else left
                continue
            readers[left] += 1
            readers[right] += 1
            register[value], plan.order[operations] = _LISTED, value
            operations += 1
        top -= 1
    code[0] = constants
    return operations


@inline
def _write(code: np.ndarray, length: int, opcode: int, register: int) -> int:
    code[length] = opcode + REGISTER_STRIDE * register
    return length + 1


@loop
def _emit(
    graph: Graph, root: int, operations: int, plan: _Plan, code: np.ndarray
) -> tuple[int, int]:
    """Write the instructions. Returns the code's length and the registers that it needs."""
    register, readers = plan.register, plan.readers
    length, first_temporary = 1 + code[0], len(graph.is_sign) + code[0]
    registers, freed, accumulator = first_temporary, 0, -1
    for value in plan.order[:operations]:
        opcode, a, b = graph.operation[value], graph.left[value], graph.right[value]
        if b == accumulator and a != accumulator:
            opcode, a, b = SWAPPED[opcode], b, a
        # The accumulator's value needs a register, unless its last readers take it from there.
        taken_directly = 0
        if a == accumulator:
            taken_directly = 2 if IS_UNARY[opcode] else 1
        if accumulator >= 0 and readers[accumulator] > taken_directly:
            if freed:
                freed -= 1
                register[accumulator] = plan.free[freed]
            else:
                register[accumulator] = registers
                registers += 1
            length = _write(code, length, STORE, register[accumulator])
        if a != accumulator:
            length = _write(code, length, LOAD, register[a])
        length = _write(code, length, opcode, 0 if IS_UNARY[opcode] else register[b])
        for operand in (a, b):
            readers[operand] -= 1
            if readers[operand] == 0 and register[operand] >= first_temporary:
                plan.free[freed] = register[operand]
                freed += 1
        accumulator = value
    if operations == 0:
        length = _write(code, length, LOAD, register[root])
    return length, registers
