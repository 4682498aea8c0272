"""Programs as tuples of atoms and numbers.

A tree is its nodes in prefix order: an operator, and then its arguments. A program has one tree
for each rule of its language, one after the other. So a program of one rule is just a tree.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Atom, Definition, Memory, Operator, Scalar

Node = Atom | float
Program = tuple[Node, ...]
Value = TypeVar("Value")

MAX_NODES = 10_000
MAX_DEPTH = 150


def arity(node: Node) -> int:
    return getattr(node, "arity", 0)


def kind(node: Node) -> type:
    """The type that the node returns."""
    return node.result if isinstance(node, Atom) else Scalar


def numbers(program: Program) -> list[float]:
    return [node for node in program if not isinstance(node, Atom)]


def atoms_in(program: Program) -> set[Atom]:
    return {node for node in program if isinstance(node, Atom)}


def is_constant(branch: Program) -> bool:
    """Whether it reads no input and remembers nothing, so that it can be worked out at once."""
    return all(
        isinstance(atom, Operator) and not isinstance(atom, Memory) for atom in atoms_in(branch)
    )


def fold_trees(program: Program, visit: Callable[..., Value]) -> list[Value]:
    """Each tree's value, by `visit(node, *values of its arguments)` from the leaves up."""
    stack: list[Value] = []
    for node in reversed(program):
        match getattr(node, "arity", 0):
            case 0:
                stack.append(visit(node))
            case 1:
                stack.append(visit(node, stack.pop()))
            case 2:
                stack.append(visit(node, stack.pop(), stack.pop()))
            case count:
                stack.append(visit(node, *[stack.pop() for _ in range(count)]))
    return stack[::-1]


def fold(tree: Program, visit: Callable[..., Value]) -> Value:
    """Like `fold_trees`, for a single tree."""
    (value,) = fold_trees(tree, visit)
    return value


def fold_body(definition: Definition, values: Sequence[Any], visit: Callable[..., Any]) -> Any:
    """Fold a definition's body, in which the parameters have these values."""
    given: dict[Node, Any] = dict(zip(definition.parameters, values, strict=True))
    return fold(
        definition.body, lambda node, *parts: given[node] if node in given else visit(node, *parts)
    )


def join(node: Node, *branches: Program) -> Program:
    """The tree with this root and these branches."""
    return sum(branches, (node,))


def depth(program: Program) -> int:
    """The most edges between a root and a leaf."""
    deepest, levels = 0, list[int]()  # of the arguments that are still to come
    for node in program:
        level = levels.pop() if levels else 0
        if isinstance(node, Atom) and node.arity:
            levels += [level + 1] * node.arity
        elif level > deepest:
            deepest = level
    return deepest


def branch_end(program: Program, start: int) -> int:
    """Where the branch that begins at `start` ends."""
    end, missing = start, 1
    while missing:
        missing += getattr(program[end], "arity", 0) - 1
        end += 1
    return end


def trees(program: Program) -> list[Program]:
    """The tree of each rule."""
    found, start = [], 0
    while start < len(program):
        end = branch_end(program, start)
        found.append(program[start:end])
        start = end
    return found


def arguments(tree: Program) -> list[Program]:
    """The branches just below the root."""
    if arity(tree[0]) == 2:  # the usual case, in which the second needs no search
        middle = branch_end(tree, 1)
        return [tree[1:middle], tree[middle:]]
    return trees(tree[1:])


def parents(tree: Program) -> list[int]:
    """The position of each node's parent; -1 for the root."""
    found, vacancies = [], [-1]
    for position, node in enumerate(tree):
        found.append(vacancies.pop())
        vacancies += [position] * arity(node)
    return found


def rounded(program: Program, digits: int) -> Program:
    """The program with its numbers cut to so many significant digits."""

    def shorten(node: Node) -> Node:
        if isinstance(node, Atom) or abs(node) > 1e300:  # rounding up could overflow
            return node
        return float(f"{node:.{digits}g}")

    return tuple(map(shorten, program))


def expand(program: Program, keep_built_in: bool = False) -> Program:
    """The program with its defined atoms written out."""
    defined = {node for node in set(program) if isinstance(node, Definition)}
    return write_out(program, {atom for atom in defined if not (keep_built_in and atom.built_in)})


def write_out(program: Program, definitions: Collection[Definition]) -> Program:
    """The program with just these atoms written out."""

    def visit(node: Any, *branches: Program) -> Program:
        return fold_body(node, branches, join) if node in definitions else join(node, *branches)

    if any(atom.parameters for atom in definitions):
        return sum(fold_trees(program, visit), ())
    bodies: dict[Node, Program] = {atom: atom.body for atom in definitions}  # the quick way
    return spliced(program, bodies) if bodies else program


def spliced(program: Program, branches: Mapping[Any, Program]) -> Program:
    """The program with these branches in the place of some leaves."""
    return tuple(part for node in program for part in branches.get(node, (node,)))


def substitute(program: Program, replacements: Mapping[Any, Program]) -> Program:
    """The program with some inputs replaced by branches, inside its defined atoms too."""
    return spliced(expand(program), replacements)


def value_of(node: Node, values: Sequence[Any], inputs: Mapping[str, Any]) -> Any:
    """One node's float64 value, given those of its arguments and of the inputs, by name."""
    if isinstance(node, Memory):  # its arguments may be numbers, which know nothing of the steps
        return node.float64(*np.broadcast_arrays(*values, *inputs.values(), [0])[: node.arity])
    if isinstance(node, Operator):
        return node.float64(*values)
    if isinstance(node, Definition):
        return fold_body(node, values, lambda inner, *parts: value_of(inner, parts, inputs))
    return inputs[node.name] if isinstance(node, Atom) else node


def compute(tree: Program, inputs: Mapping[str, Any]) -> Any:
    """The tree's float64 value, given arrays for its inputs.

    To a tree that remembers, their first axis is the steps of a life, from birth on.
    """
    with np.errstate(all="ignore"):
        return fold(tree, lambda node, *values: value_of(node, values, inputs))


def is_within_limits(program: Program, max_depth: int) -> bool:
    """Whether it is no deeper than this, and legal with its defined atoms written out."""

    def measure(node: Node, *parts: tuple[int, int]) -> tuple[int, int]:
        size, copies, levels = node.expansion if isinstance(node, Atom) else (1, (), 0)
        size += sum(count * part[0] for count, part in zip(copies, parts, strict=True))
        return size, levels + max((part[1] for part in parts), default=0)

    if Definition in set(map(type, program)):
        sizes, depths = zip(*fold_trees(program, measure), strict=True)
        if sum(sizes) > MAX_NODES or max(depths) > MAX_DEPTH:
            return False
    return len(program) <= max_depth or depth(program) <= max_depth


def check_limits(nodes: int, levels: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"the rule has more than the limit of {MAX_NODES:,} nodes")
    if levels > MAX_DEPTH:
        raise InputError(f"the rule is deeper than the limit of {MAX_DEPTH} levels")
