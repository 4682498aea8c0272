"""The compiler's second half: graphs to code for the accumulator machine.

A rule's code is a run of int32 words: the number of its constants, their float32 bits, and then
its instructions. The machine's registers hold the inputs, then those constants, and then
temporary values. Code depends on the live part of the graph alone, so programs that differ only
in dead branches share it.

A number that the rule remembers has the register of a constant, 0. The learner fills that before
the rule runs, and takes the next number from another register afterwards: see `opcodes.RECALL`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gp_modulation.language.definitions import MAX_PARAMETERS
from gp_modulation.language.forest import Forest, place_of
from gp_modulation.language.graph import Graph, build, new_graph
from gp_modulation.language.language import Language
from gp_modulation.language.opcodes import (
    EFFORT,
    IS_UNARY,
    KEEP,
    LOAD,
    RECALL,
    REGISTER_STRIDE,
    STORE,
    SWAPPED,
)
from gp_modulation.language.recipes import (
    ARITY,
    CONSTANT,
    FIRST_STEP,
    INPUT,
    KEPT,
    LAST_STEP,
    Recipes,
    recipes_of,
)
from gp_modulation.numerics.jit import brief_kernel, inline, kernel, loop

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
    memories: int
    """The most numbers that any rule keeps."""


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
    kept: np.ndarray
    """The live numbers that memories keep."""


class Compiled(NamedTuple):
    """The code of some programs, in arrays that ranks can exchange."""

    words: np.ndarray
    trees: np.ndarray
    """For each tree: the words that it takes, its effort, registers and memories, and a hash."""


_LENGTH, _EFFORT, _REGISTERS, _MEMORIES, _HASH, _COLUMNS = range(6)


def compile_forest(forest: Forest) -> Code:
    return distinct_code([compile_programs(forest, range(len(forest)))], forest.language)


def compile_programs(forest: Forest, slots: range) -> Compiled:
    recipes, trees = recipes_of(forest.language), len(forest.language.rules) * len(slots)
    nodes = forest.nodes[forest.starts[slots.start] :]
    edges, capacities = np.full((2, trees + 1), 0)
    capacity, total = _find_trees(recipes, nodes, edges, capacities)
    graph, plan = new_graph(capacity, recipes), _Plan(*np.empty((5, capacity), np.int64))
    words = np.empty(3 * total, np.int32)  # at most a store, a load and itself
    table = np.empty((trees, _COLUMNS), np.int64)
    length = _compile(recipes, (nodes, edges, capacities), graph, plan, words, table)
    return Compiled(words[:length], table)


def distinct_code(parts: Sequence[Sequence[np.ndarray]], language: Language) -> Code:
    """The programs of several `Compiled`, one after the other."""
    words, trees = map(np.concatenate, zip(*parts, strict=True))
    programs, rules = len(trees) // len(language.rules), len(language.rules)
    spans = np.empty((programs, 2 * rules), np.int64)
    effort, distinct = np.empty((2, programs), np.int64)
    table = np.full(2 << programs.bit_length(), -1)
    count = _drop_twins(words, trees.reshape(programs, rules, -1), table, spans, effort, distinct)
    registers, memories = int(trees[:, _REGISTERS].max()), int(trees[:, _MEMORIES].max())
    return Code(words, spans[:count], effort[:count], distinct, registers, memories)


@brief_kernel
def _drop_twins(
    words: np.ndarray,
    trees: np.ndarray,
    table: np.ndarray,
    spans: np.ndarray,
    effort: np.ndarray,
    distinct: np.ndarray,
) -> int:
    """Fill the arrays of `Code`, and count the distinct programs. `table` is for hashing."""
    count = end = 0
    for program in range(len(trees)):
        code_hash, effort[count] = 0, 0
        for rule in range(trees.shape[1]):
            spans[count, 2 * rule] = end
            end += trees[program, rule, _LENGTH]
            spans[count, 2 * rule + 1] = end
            effort[count] += trees[program, rule, _EFFORT]
            code_hash = 31 * code_hash + trees[program, rule, _HASH]
        slot = (code_hash ^ (code_hash >> 29)) & (len(table) - 1)
        while table[slot] >= 0 and not _are_twins(words, spans[table[slot]], spans[count]):
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = count
            count += 1
        distinct[program] = table[slot]
    return count


@loop
def _are_twins(words: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    shift = second[0] - first[0]
    for edge in range(len(first)):
        if second[edge] - first[edge] != shift:
            return False
    differences = 0
    for position in range(first[0], first[-1]):
        differences |= words[position] ^ words[position + shift]
    return differences == 0


@brief_kernel
def _find_trees(
    recipes: Recipes, nodes: np.ndarray, edges: np.ndarray, capacities: np.ndarray
) -> tuple[int, int]:
    """Note where each tree starts, and the most values that its graph can have.

    Returns the largest of those capacities, and their sum.
    """
    atoms, position, largest, total = recipes.atoms, 0, 0, 0
    for tree in range(len(edges) - 1):
        missing, capacity = 1, len(recipes.is_sign) + _SPARE_VALUES
        while missing:
            place = place_of(nodes[position])
            missing += atoms[place, ARITY] - 1
            capacity += max(1, atoms[place, LAST_STEP] - atoms[place, FIRST_STEP])
            position += 1
        edges[tree + 1], capacities[tree] = position, capacity
        largest, total = max(largest, capacity), total + capacity
    return largest, total


@kernel
def _compile(
    recipes: Recipes,
    trees: tuple[np.ndarray, np.ndarray, np.ndarray],
    graph: Graph,
    plan: _Plan,
    words: np.ndarray,
    table: np.ndarray,
) -> int:
    """Fill the arrays of `Compiled`, tree by tree. Returns the number of words."""
    nodes, edges, capacities = trees
    written = 0
    for tree in range(len(edges) - 1):
        root = build(graph, recipes, nodes[edges[tree] : edges[tree + 1]], capacities[tree])
        code = words[written:]
        operations, memories = _schedule(graph, root, plan, code)
        length, registers = _emit(graph, root, operations, plan, code)
        for kept in plan.kept[:memories]:
            length = _write(code, length, RECALL, plan.register[kept])
            length = _write(code, length, KEEP, plan.register[graph.following[kept]])
        written += length
        effort, code_hash = _LEARNING_EFFORT, 0
        for position in range(length):
            code_hash = (code_hash + code[position]) * 0x5851F42D4C957F2D
            effort += EFFORT[code[position] % REGISTER_STRIDE] * (position > code[0])
        row = table[tree]
        row[_LENGTH], row[_EFFORT], row[_HASH] = length, effort, code_hash
        row[_REGISTERS], row[_MEMORIES] = registers, memories
    return written


@loop
def _schedule(graph: Graph, root: int, plan: _Plan, code: np.ndarray) -> tuple[int, int]:
    """Order the live operations, count their readers, and write the constants.

    Returns the numbers of operations and of memories.
    """
    for value in range(graph.used[0]):
        plan.register[value] = value if graph.operation[value] == INPUT else _UNSEEN
        plan.readers[value] = 0
    code[0] = 0
    operations, memories = _schedule_value(graph, root, plan, code, 0, 0)
    for_root, updated = operations, 0
    while updated < memories:  # an update may read further memories
        new = graph.following[plan.kept[updated]]
        if plan.register[new] == _UNSEEN:
            operations, memories = _schedule_value(graph, new, plan, code, operations, memories)
        plan.readers[new] += 1
        updated += 1
    if operations > for_root:
        plan.readers[root] += 1
    return operations, memories


@loop
def _schedule_value(
    graph: Graph, wanted: int, plan: _Plan, code: np.ndarray, operations: int, memories: int
) -> tuple[int, int]:
    """Add what this value needs to so many operations and memories, and return the new counts."""
    register, readers = plan.register, plan.readers
    path, top = graph.stack, 0
    path[0] = wanted
    while top >= 0:
        value = path[top]
        operation, left, right = graph.operation[value], graph.left[value], graph.right[value]
        if operation == CONSTANT or operation <= KEPT:
            register[value] = len(graph.is_sign) + code[0]
            code[0] += 1
            code[code[0]] = left if operation == CONSTANT else 0
            if operation <= KEPT:
                plan.kept[memories] = value
                memories += 1
        elif operation != INPUT:
            if register[right] == _UNSEEN or register[left] == _UNSEEN:
                top += 1
                path[top] = right if register[right] == _UNSEEN else left
                continue
            readers[left] += 1
            readers[right] += 1
            register[value], plan.order[operations] = _LISTED, value
            operations += 1
        top -= 1
    return operations, memories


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
    if accumulator >= 0 and readers[accumulator]:  # a memory is to keep it
        register[accumulator] = registers
        length, registers = _write(code, length, STORE, registers), registers + 1
    if accumulator != root:
        length = _write(code, length, LOAD, register[root])
    return length, registers
