"""Interval arithmetic: what values a branch can take, whatever the learner meets."""

from functools import lru_cache

from gp_modulation.language.atoms import ANY_VALUE, Atom, Definition, Input, Interval, Operator
from gp_modulation.language.operators import DIVIDE, DOT, MULTIPLY, magnitude
from gp_modulation.language.program import Node, Program, expand, fold, join


def is_sign(node: Node) -> bool:
    return isinstance(node, Input) and node.is_sign


@lru_cache(2**14)
def interval_of(branch: Program) -> Interval:
    """An interval that holds every value of a scalar branch."""
    return fold(branch, _visit)[1]


@lru_cache(2**14)
def _visit(node: Node, *parts: tuple[Program, Interval]) -> tuple[Program, Interval]:
    """A branch and its interval."""
    branch = join(node, *(nodes for nodes, _ in parts))
    intervals = [interval for _, interval in parts]
    if not isinstance(node, Atom):
        return branch, (node, node)
    if isinstance(node, Definition):
        return branch, interval_of(expand(branch))
    if isinstance(node, Input):
        return branch, (-1.0, 1.0) if node.is_sign else node.interval
    if not isinstance(node, Operator):
        return branch, ANY_VALUE
    is_square = node in (MULTIPLY, DOT) and parts[0][0] == parts[1][0]
    if is_square:
        low, high = magnitude(intervals[0])
        return branch, (low * low, high * high)
    return branch, node.interval(*intervals)


def protection_matters(operator: Operator, *branches: Program) -> bool:
    """Whether the operator can differ from the mathematical one on these arguments."""
    if not operator.protected_latex or (operator is DIVIDE and is_sign(branches[1][0])):
        return False
    return operator.is_protected_on(*map(interval_of, branches))
