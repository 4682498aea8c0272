"""The compiler's second half: graphs to code for an accumulator machine.

A program's code is a run of int32 words: the number of its constants, their float32 bits, and
then its instructions. It depends on the live part of the graph alone, so programs that differ
in dead code share it.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gp_modulation.language import operations as op
from gp_modulation.language.forest import Forest
from gp_modulation.language.graph import CONSTANT, INPUT, Graph, build, capacity, new_graph
from gp_modulation.numerics.jit import inline, kernel, loop

_EFFORT = np.array([op.EFFORT.get(operation, 1) for operation in range(op.REGISTER_STRIDE)])
_STEP_EFFORT = 20  # the learning step around the program
_UNSEEN, _LISTED = -2, -1


@dataclass(frozen=True)
class Code:
    """Compiled programs, with equal ones held once."""

    words: np.ndarray
    spans: np.ndarray
    """Where each distinct program starts and ends in `words`, shape (distinct, 2)."""
    effort: np.ndarray
    """How long each distinct program takes, roughly and in relative terms."""
    distinct: np.ndarray
    """The distinct program that each of the forest's programs became."""
    registers: int


def compile_forest(forest: Forest) -> Code:
    largest = int(forest.sizes.max())
    starts, effort = np.zeros(len(forest) + 1, np.int64), np.zeros(len(forest), np.int64)
    room = 2 * len(forest.nodes)
    while True:
        words = np.empty(room + 3 * capacity.py_func(largest) + 1, np.int32)
        scratch = np.empty((4, capacity.py_func(largest)), np.int64)
        if registers := _compile(forest.nodes, forest.starts, words, starts, effort, scratch):
            break
        room *= 4
    content = words[: starts[-1]].tobytes()
    seen: dict[bytes, int] = {}
    twins = [
        seen.setdefault(content[start:end], index)
        for index, (start, end) in enumerate(pairwise((4 * starts).tolist()))
    ]
    firsts = np.array(list(seen.values()))
    spans = np.column_stack((starts[firsts], starts[firsts + 1]))
    return Code(words, spans, effort[firsts], np.searchsorted(firsts, twins), registers)


@kernel
def _compile(
    nodes: np.ndarray,
    node_starts: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    effort: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Fill words, starts and effort. Returns the registers needed, or 0 if words is too short."""
    largest = 0
    for index in range(len(effort)):
        largest = max(largest, node_starts[index + 1] - node_starts[index])
    graph, registers = new_graph(largest), 0
    order, home, reads, spare = scratch[0], scratch[1], scratch[2], scratch[3]
    for index in range(len(effort)):
        if starts[index] + 3 * len(order) + 1 > len(words):
            return 0
        root = build(graph, nodes[node_starts[index] : node_starts[index + 1]])
        code = words[starts[index] :]
        count = _schedule(graph, root, order, home, reads, code)
        length, needed = _emit(graph, root, order[:count], home, reads, spare, code)
        starts[index + 1] = starts[index] + length
        registers = max(registers, needed)
        effort[index] = _STEP_EFFORT
        for position in range(1 + code[0], length):
            effort[index] += _EFFORT[code[position] % op.REGISTER_STRIDE]
    return registers


@loop
def _schedule(
    graph: Graph,
    root: int,
    order: np.ndarray,
    home: np.ndarray,
    reads: np.ndarray,
    code: np.ndarray,
) -> int:
    """List the live operations, operands first; count their readers; write the constants."""
    for value in range(graph.used[0]):
        home[value], reads[value] = value if graph.operation[value] == INPUT else _UNSEEN, 0
    path, top, count = graph.stack, 0, 0
    path[0], code[0] = root, 0
    while top >= 0:
        value = path[top]
        left, right = graph.left[value], graph.right[value]
        if graph.operation[value] == CONSTANT:
            home[value] = op.INPUTS + code[0]
            code[0] += 1
            code[code[0]] = left
        elif graph.operation[value] != INPUT:
            if home[right] == _UNSEEN or home[left] == _UNSEEN:
                top += 1
                path[top] = right if home[right] == _UNSEEN else left
                continue
            reads[left] += 1
            reads[right] += 1
            home[value], order[count] = _LISTED, value
            count += 1
        top -= 1
    return count


@inline
def _write(code: np.ndarray, length: int, operation: int, register: int) -> int:
    code[length] = operation + op.REGISTER_STRIDE * register
    return length + 1


@loop
def _emit(
    graph: Graph,
    root: int,
    order: np.ndarray,
    home: np.ndarray,
    reads: np.ndarray,
    spare: np.ndarray,
    code: np.ndarray,
) -> tuple[int, int]:
    """Write the instructions. Returns the code's length and the registers that it needs."""
    length, temporaries = 1 + code[0], op.INPUTS + code[0]
    registers, spares, held = temporaries, 0, -1
    for value in order:
        operation, a, b = graph.operation[value], graph.left[value], graph.right[value]
        if b == held and a != held:
            a, b = b, a
            operation += operation == op.SUB or operation == op.DIV
        unary = operation == op.ABS or operation >= op.STEP
        # The accumulator's value needs a register unless its last readers take it from there.
        if held >= 0 and reads[held] > (a == held) * (1 + unary):
            if spares:
                spares -= 1
                home[held] = spare[spares]
            else:
                home[held], registers = registers, registers + 1
            length = _write(code, length, op.STORE, home[held])
        if a != held:
            length = _write(code, length, op.LOAD, home[a])
        length = _write(code, length, operation, 0 if unary else home[b])
        for operand in (a, b):
            reads[operand] -= 1
            if reads[operand] == 0 and home[operand] >= temporaries:
                spare[spares] = home[operand]
                spares += 1
        held = value
    if held < 0:
        length = _write(code, length, op.LOAD, home[root])
    return length, registers
