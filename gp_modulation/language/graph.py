"""The compiler's first half: a tree to a graph of operations on numbers.

Constants fold, and equal subexpressions become one value. The rewrites hold for all finite values
under the protected operators: x/x is 1, but 0/x is not 0.
"""

from typing import NamedTuple

import numpy as np

from gp_modulation.language import operators
from gp_modulation.language.forest import NUMBER, number_in, place_of
from gp_modulation.language.opcodes import OPCODES, operate
from gp_modulation.language.recipes import (
    ARITY,
    CONSTANT,
    FIRST_STEP,
    INPUT,
    KEPT,
    LAST_STEP,
    RESULT,
    UPDATE,
    Recipes,
)
from gp_modulation.numerics.jit import inline, loop
from gp_modulation.numerics.simd import Simd, splat, total

_ADD, _SUBTRACT = OPCODES[operators.ADD], OPCODES[operators.SUBTRACT]
_MULTIPLY, _DIVIDE = OPCODES[operators.MULTIPLY], OPCODES[operators.DIVIDE]
_ABS, _SQRT, _EXP = OPCODES[operators.ABS], OPCODES[operators.SQRT], OPCODES[operators.EXP]
_NAN_BITS = 0x7FC00000


class Graph(NamedTuple):
    """Value v is operation[v] on the values left[v] and right[v]; a constant's left is its bits.

    The first values are the inputs, and then come the constants 0 and 1.
    """

    operation: np.ndarray
    left: np.ndarray
    right: np.ndarray
    following: np.ndarray
    """For a number that a memory keeps, the value that it has in the next step."""
    table: np.ndarray
    """A hash table, with open addressing, from (operation, left, right) to its value."""
    used: np.ndarray
    """The number of values, and the number of the table's entries less one."""
    stack: np.ndarray
    slots: np.ndarray
    """The values in the slots of the recipe that is being followed."""
    is_sign: np.ndarray
    """For each input."""


def new_graph(capacity: int, recipes: Recipes) -> Graph:
    """Room for this many values."""
    operation, left, right, following, slots = np.empty((5, capacity), np.int64)
    table, stack = np.empty(4 * capacity, np.int64), np.empty(2 * capacity, np.int64)
    used = np.empty(2, np.int64)
    return Graph(operation, left, right, following, table, used, stack, slots, recipes.is_sign)


@inline
def _intern(graph: Graph, operation: int, left: int, right: int) -> int:
    """The value of this operation, which is added unless the graph already has it."""
    mixed = ((left * 40503 + right) * 64 + operation) * 0x2545F4914F6CDD1D
    entry = (mixed >> 40) & graph.used[1]
    while graph.table[entry] >= 0:
        value = graph.table[entry]
        same = graph.left[value] == left and graph.right[value] == right
        if same and graph.operation[value] == operation:
            return value
        entry = (entry + 1) & graph.used[1]
    value = graph.table[entry] = graph.used[0]
    graph.operation[value], graph.left[value], graph.right[value] = operation, left, right
    graph.used[0] += 1
    return value


@loop
def _constant(graph: Graph, number: np.float32) -> int:
    # One zero and one NaN, whose sign bit would otherwise depend on the CPU.
    bits = np.float32(number + np.float32(0)).view(np.int32) if number == number else _NAN_BITS
    return _intern(graph, CONSTANT, np.int64(bits), 0)


@inline
def _lane(graph: Graph, value: int) -> Simd:
    """A constant, as a vector of one lane."""
    return splat(np.int32(graph.left[value]).view(np.float32), 1)


@loop
def _apply(graph: Graph, operation: int, a: int, b: int) -> int:
    """The value of an operation; b is a where it has one operand."""
    zero, one = len(graph.is_sign), len(graph.is_sign) + 1
    if graph.operation[a] == CONSTANT and graph.operation[b] == CONSTANT:
        return _constant(graph, total(operate(operation, _lane(graph, a), _lane(graph, b))))
    if operation == _ADD:
        if a == zero or b == zero:
            return b if a == zero else a
    elif operation == _SUBTRACT:
        if a == b or b == zero:
            return zero if a == b else a
    elif operation == _MULTIPLY:
        if a == zero or b == zero:
            return zero
        if a == one or b == one:
            return b if a == one else a
        if a == b and graph.operation[a] == INPUT and graph.is_sign[a]:
            return one
    elif operation == _DIVIDE:
        if a == b or b == zero or b == one:
            return a if b == one else one
    elif operation == _ABS:
        inner = graph.operation[a]
        if inner == _ABS or inner == _SQRT or inner == _EXP:
            return a
    if (operation == _ADD or operation == _MULTIPLY) and a > b:
        a, b = b, a
    return _intern(graph, operation, a, b)


@loop
def _clear(graph: Graph, capacity: int) -> None:
    entries = 16
    while entries < 2 * capacity:
        entries *= 2
    for entry in range(entries):
        graph.table[entry] = -1
    for register in range(len(graph.is_sign)):
        graph.operation[register] = INPUT
    graph.used[0], graph.used[1] = len(graph.is_sign), entries - 1
    _constant(graph, np.float32(0))
    _constant(graph, np.float32(1))


@loop
def build(graph: Graph, recipes: Recipes, tree: np.ndarray, capacity: int) -> int:
    """Refill the graph from a tree, and return the value that is its result."""
    _clear(graph, capacity)
    stack, top = graph.stack, 0  # two entries for each operand, since a vector is a pair
    atoms, steps, slots = recipes.atoms, recipes.steps, graph.slots
    for position in range(len(tree) - 1, -1, -1):
        place = place_of(tree[position])
        filled = 0
        if place == NUMBER:
            slots[0] = _constant(graph, np.float32(number_in(tree[position])))
        for _ in range(atoms[place, ARITY]):
            top -= 2
            slots[filled], slots[filled + 1] = stack[top], stack[top + 1]
            filled += 2
        for step in range(atoms[place, FIRST_STEP], atoms[place, LAST_STEP]):
            operation, a, b = steps[step, 0], steps[step, 1], steps[step, 2]
            if operation == INPUT:
                slots[filled] = a
            elif operation == CONSTANT:
                slots[filled] = _constant(graph, np.int32(a).view(np.float32))
            elif operation == UPDATE:
                slots[filled] = graph.following[slots[a]] = slots[b]
            elif operation <= KEPT:
                slots[filled] = _intern(graph, operation, slots[a], slots[b])
            else:
                slots[filled] = _apply(graph, operation, slots[a], slots[b])
            filled += 1
        stack[top], stack[top + 1] = slots[atoms[place, RESULT]], slots[atoms[place, RESULT + 1]]
        top += 2
    return stack[0]
