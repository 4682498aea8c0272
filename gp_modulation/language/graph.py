"""The compiler's first half: a typed tree to a graph of scalar operations.

Every vector is aJ + bS, so it is carried as the pair (a, b), and `dot` becomes arithmetic on
J·J, J·S and S·S. Constants fold, and equal subexpressions become one value. The rewrites hold
for all finite values under the protected operators: x/x is 1, but 0/x is not 0.
"""

from typing import NamedTuple

import numpy as np

from gp_modulation.language import operations as op
from gp_modulation.language.forest import ARITY, NAMES, NUMBER, PLACE, atom_of
from gp_modulation.numerics.jit import inline, loop, routine
from gp_modulation.numerics.simd import splat, total

INPUT, CONSTANT = -1, -2
ZERO, ONE = op.INPUTS, op.INPUTS + 1
_VALUES_PER_NODE = 12  # a dot makes the most

_OPERATION = np.array([op.OPERATIONS.get(name, -1) for name in NAMES])
_REGISTER = np.array([op.REGISTERS.get(name, -1) for name in NAMES])
_S, _J, _DOT, _VADD, _VSUB, _SCALE = (PLACE[name] for name in "S J dot vadd vsub scale".split())


class Graph(NamedTuple):
    """Value v is operation[v] on the values left[v] and right[v]; a constant's left is its bits."""

    operation: np.ndarray
    left: np.ndarray
    right: np.ndarray
    table: np.ndarray
    """Open addressing from (operation, left, right) to its value."""
    used: np.ndarray
    """The number of values, and the number of table slots less one."""
    stack: np.ndarray


@inline
def capacity(nodes: int) -> int:
    """The most values that a program of this size can need."""
    return _VALUES_PER_NODE * nodes + ONE + 1


@routine
def integers(count: int) -> np.ndarray:
    return np.empty(count, np.int64)


@routine
def new_graph(nodes: int) -> Graph:
    size = capacity(nodes)
    columns = integers(size), integers(size), integers(size)
    return Graph(*columns, integers(2 * size), integers(2), integers(size))


@loop
def _intern(graph: Graph, operation: int, left: int, right: int) -> int:
    slot = ((left * 40503 + right) * 64 + operation) * 0x2545F4914F6CDD1D >> 40 & graph.used[1]
    while graph.table[slot] >= 0:
        value = graph.table[slot]
        same = graph.left[value] == left and graph.right[value] == right
        if same and graph.operation[value] == operation:
            return value
        slot = (slot + 1) & graph.used[1]
    value = graph.table[slot] = graph.used[0]
    graph.operation[value], graph.left[value], graph.right[value] = operation, left, right
    graph.used[0] += 1
    return value


@loop
def _constant(graph: Graph, number: np.float32) -> int:
    # One zero and one NaN, whose sign bit would otherwise depend on the CPU.
    bits = np.float32(number + np.float32(0)).view(np.int32) if number == number else 0x7FC00000
    return _intern(graph, CONSTANT, np.int64(bits), 0)


@inline
def _number(graph: Graph, value: int) -> np.float32:
    return splat(np.int32(graph.left[value]).view(np.float32), 1)


@loop
def _apply(graph: Graph, operation: int, a: int, b: int) -> int:
    """The value of an operation; b is a where it has one operand."""
    if graph.operation[a] == CONSTANT and graph.operation[b] == CONSTANT:
        return _constant(graph, total(op.operate(operation, _number(graph, a), _number(graph, b))))
    if operation == op.ADD and (a == ZERO or b == ZERO):
        return a + b - ZERO
    if operation == op.SUB and (a == b or b == ZERO):
        return ZERO if a == b else a
    if operation == op.MUL:
        if a == ZERO or b == ZERO or (a == b and op.SIGMA_B <= a <= op.SIGMA_J):
            return ONE if a == b else ZERO
        if a == ONE or b == ONE:
            return a + b - ONE
    if operation == op.DIV and (a == b or b == ZERO or b == ONE):
        return a if b == ONE else ONE
    if operation == op.ABS:
        inner = graph.operation[a]
        if inner == op.ABS or inner == op.SQRT or inner == op.EXP:
            return a
    if (operation == op.ADD or operation == op.MUL) and a > b:
        a, b = b, a
    return _intern(graph, operation, a, b)


@loop
def _dot(graph: Graph, a: int, b: int, c: int, d: int) -> int:
    """(aJ + bS)·(cJ + dS)."""
    cross = _apply(graph, op.ADD, _apply(graph, op.MUL, a, d), _apply(graph, op.MUL, b, c))
    jj = _apply(graph, op.MUL, _apply(graph, op.MUL, a, c), op.JJ)
    ss = _apply(graph, op.MUL, _apply(graph, op.MUL, b, d), op.SS)
    js = _apply(graph, op.MUL, cross, op.JS)
    return _apply(graph, op.ADD, _apply(graph, op.ADD, jj, js), ss)


@loop
def build(graph: Graph, nodes: np.ndarray) -> int:
    """Refill the graph from a program, and return the value that is its result."""
    slots = 16
    while slots < capacity(len(nodes)):
        slots *= 2
    for slot in range(slots):
        graph.table[slot] = -1
    for register in range(op.INPUTS):
        graph.operation[register] = INPUT
    graph.used[0], graph.used[1] = op.INPUTS, slots - 1
    _constant(graph, np.float32(0))
    _constant(graph, np.float32(1))

    stack, top = graph.stack, 0  # two entries an operand: its value, or a and b of aJ + bS
    for position in range(len(nodes) - 1, -1, -1):
        atom = atom_of(nodes[position])
        arity = ARITY[atom]
        first, top = max(0, top - 2), top - 2 * arity
        a, b, c, d = stack[first], stack[first + 1], stack[top], stack[top + 1]
        if atom == NUMBER:
            a = _constant(graph, np.float32(np.int64(nodes[position]).view(np.float64)))
        elif atom == _J or atom == _S:
            a, b = (ONE, ZERO) if atom == _J else (ZERO, ONE)
        elif arity == 0:
            a = _REGISTER[atom]
        elif atom == _DOT:
            a = _dot(graph, a, b, c, d)
        elif atom == _SCALE:
            a, b = _apply(graph, op.MUL, a, c), _apply(graph, op.MUL, a, d)
        elif atom == _VADD or atom == _VSUB:
            sign = op.ADD if atom == _VADD else op.SUB
            a, b = _apply(graph, sign, a, c), _apply(graph, sign, b, d)
        else:
            a = _apply(graph, _OPERATION[atom], a, c)
        stack[top], stack[top + 1] = a, b
        top += 2
    return stack[0]
