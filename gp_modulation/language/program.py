"""A program as a tuple of atom names and numbers, in prefix order."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from gp_modulation.errors import InputError
from gp_modulation.language.atoms import ATOMS, Scalar

Node = str | float
Program = tuple[Node, ...]
Value = TypeVar("Value")

MAX_NODES = 10_000
MAX_DEPTH = 150


def arity(node: Node) -> int:
    return len(ATOMS[node].arguments) if isinstance(node, str) else 0


def kind(node: Node) -> type:
    """The type that the node returns."""
    return ATOMS[node].result if isinstance(node, str) else Scalar


def fold(program: Program, visit: Callable[..., Value]) -> Value:
    """`visit(node, *values of its arguments)` from the leaves up, without recursion."""
    stack: list[Value] = []
    for node in reversed(program):
        stack.append(visit(node, *[stack.pop() for _ in range(arity(node))]))
    return stack.pop()


def depth(program: Program) -> int:
    """The number of edges from the root to the farthest leaf."""
    return fold(program, lambda _, *below: 1 + max(below, default=-1))


def branch_end(program: Program, start: int) -> int:
    """Where the branch that begins at `start` ends."""
    end, missing = start, 1
    while missing:
        missing += arity(program[end]) - 1
        end += 1
    return end


def substitute(program: Program, replacements: Mapping[str, Program]) -> Program:
    """The program with some terminals replaced by branches."""
    return tuple(
        part
        for node in program
        for part in (replacements.get(node, (node,)) if isinstance(node, str) else (node,))
    )


def compute(program: Program, terminals: Mapping[str, Any]) -> Any:
    """The program's float64 value, given arrays for its terminals."""

    def visit(node: Node, *arguments: Any) -> Any:
        if not isinstance(node, str):
            return node
        function = ATOMS[node].function
        return function(*arguments) if function else terminals[node]

    with np.errstate(all="ignore"):
        return fold(program, visit)


def check_limits(nodes: int, levels: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"the rule has more than the limit of {MAX_NODES:,} nodes")
    if levels > MAX_DEPTH:
        raise InputError(f"the rule is deeper than the limit of {MAX_DEPTH} levels")
