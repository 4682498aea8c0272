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


_ARITY: dict[Node, int] = {name: len(atom.arguments) for name, atom in ATOMS.items()}


def arity(node: Node) -> int:
    return _ARITY.get(node, 0)


def numbers(program: Program) -> list[float]:
    return [node for node in program if not isinstance(node, str)]


def kind(node: Node) -> type:
    """The type that the node returns."""
    return ATOMS[node].result if isinstance(node, str) else Scalar


def fold(program: Program, visit: Callable[..., Value]) -> Value:
    """`visit(node, *values of its arguments)` from the leaves up, without recursion."""
    stack: list[Value] = []
    for node in reversed(program):
        match _ARITY.get(node):
            case 2:
                stack.append(visit(node, stack.pop(), stack.pop()))
            case 1:
                stack.append(visit(node, stack.pop()))
            case _:
                stack.append(visit(node))
    return stack.pop()


def depth(program: Program) -> int:
    """The number of edges from the root to the farthest leaf."""
    return fold(program, lambda _, left=-1, right=-1: 1 + (left if left > right else right))


def branch_end(program: Program, start: int) -> int:
    """Where the branch that begins at `start` ends."""
    end, missing = start, 1
    while missing:
        missing += _ARITY.get(program[end], 0) - 1
        end += 1
    return end


def arguments(program: Program) -> list[Program]:
    """The branches just below the root."""
    if arity(program[0]) < 2:
        return [program[1:]] * arity(program[0])
    middle = branch_end(program, 1)
    return [program[1:middle], program[middle:]]


def parents(program: Program) -> list[int]:
    """The position of each node's parent; -1 for the root."""
    found, vacancies = [], [-1]
    for position, node in enumerate(program):
        found.append(vacancies.pop())
        vacancies += [position] * arity(node)
    return found


def rounded(program: Program, digits: int) -> Program:
    """The program with its numbers cut to so many significant digits."""
    return tuple(
        n if isinstance(n, str) or abs(n) > 1e300 else float(f"{n:.{digits}g}") for n in program
    )


def substitute(program: Program, replacements: Mapping[str, Program]) -> Program:
    """The program with some terminals replaced by branches."""
    return tuple(
        part
        for node in program
        for part in (replacements.get(node, (node,)) if isinstance(node, str) else (node,))
    )


def value_of(node: Node, values: tuple[Any, ...], terminals: Mapping[str, Any]) -> Any:
    """One node's float64 value, given those of its arguments."""
    if not isinstance(node, str):
        return node
    function = ATOMS[node].function
    return function(*values) if function else terminals[node]


def compute(program: Program, terminals: Mapping[str, Any]) -> Any:
    """The program's float64 value, given arrays for its terminals."""
    with np.errstate(all="ignore"):
        return fold(program, lambda node, *values: value_of(node, values, terminals))


def check_limits(nodes: int, levels: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"the rule has more than the limit of {MAX_NODES:,} nodes")
    if levels > MAX_DEPTH:
        raise InputError(f"the rule is deeper than the limit of {MAX_DEPTH} levels")
