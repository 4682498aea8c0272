"""How well a tree reads: by its size, by its poles, and then by how natural its order is.

A *pole* is a division by, or a logarithm or negative power of, something that is 0 whenever some
input is 0. It counts once for each such input.
"""

from collections.abc import Iterable
from typing import NamedTuple

from gp_modulation.language.atoms import Atom, Definition, Input, Memory
from gp_modulation.language.operators import (
    ABS,
    ADD,
    DIVIDE,
    DOT,
    EXP,
    LOG,
    MAX,
    MIN,
    MULTIPLY,
    POWER,
    SCALE,
    SQRT,
    STEP,
    SUBTRACT,
    VECTOR_ADD,
    VECTOR_SUBTRACT,
)
from gp_modulation.language.program import Node, Program, fold_body
from gp_modulation.language.rewriting.identities import ODD

NODES_PER_POLE = 2
"""So many more nodes are accepted to lose a pole."""

SUMS, PRODUCTS = (ADD, SUBTRACT), (MULTIPLY, DIVIDE)
_ARITHMETIC = frozenset((*SUMS, *PRODUCTS))
_ZERO_IF_ANY_IS = frozenset((MULTIPLY, DOT, SCALE))
_ZERO_IF_ALL_ARE = frozenset((*SUMS, VECTOR_ADD, VECTOR_SUBTRACT, MIN, MAX, ABS, SQRT, STEP, *ODD))


class Spelling(NamedTuple):
    """A tree, with its measures."""

    nodes: Program
    zeros: frozenset[Atom] = frozenset()
    """The inputs that make it 0 by being 0."""
    poles: int = 0
    awkwardness: int = 0
    """A point for each negative number, input and defined atom, and those of its operators."""

    @property
    def rank(self) -> tuple[int, int, int]:
        """The lower, the better it reads."""
        return len(self.nodes) + NODES_PER_POLE * self.poles, self.poles, self.awkwardness


def best(spellings: Iterable[Spelling]) -> Spelling:
    """The first of those that read best."""
    return min(spellings, key=lambda spelling: spelling.rank)


def spelt(node: Node, *parts: Spelling) -> Spelling:
    """The tree with this root and these branches."""
    if not isinstance(node, Atom):
        return Spelling((node,), awkwardness=int(node < 0))
    if isinstance(node, Input):
        return Spelling((node,), frozenset(() if node.is_sign else (node,)), awkwardness=1)
    nodes: Program = (node,)
    poles, awkwardness = 0, _awkwardness(node, parts)
    for part in parts:
        nodes += part.nodes
        poles += part.poles
        awkwardness += part.awkwardness
    if isinstance(node, Definition):
        body = fold_body(node, [part._replace(poles=0) for part in parts], spelt)
        return Spelling(nodes, body.zeros, poles + body.poles, awkwardness + 1)
    if node is DIVIDE or node is LOG:
        poles += len(parts[-1].zeros)
    elif node is POWER and _is_negative_number(parts[1]):
        poles += len(parts[0].zeros)
    return Spelling(nodes, _zeros(node, parts), poles, awkwardness)


def _is_number(part: Spelling) -> bool:
    return not isinstance(part.nodes[0], Atom)


def _is_negative_number(part: Spelling) -> bool:
    root = part.nodes[0]
    return not isinstance(root, Atom) and root < 0


def _zeros(operator: Atom, parts: tuple[Spelling, ...]) -> frozenset[Atom]:
    if operator in _ZERO_IF_ANY_IS:
        return parts[0].zeros | parts[-1].zeros
    if operator in _ZERO_IF_ALL_ARE:
        return parts[0].zeros & parts[-1].zeros
    is_positive_power = operator is POWER and not _is_negative_number(parts[1])
    if operator is DIVIDE or is_positive_power or isinstance(operator, Memory):
        return parts[0].zeros
    return frozenset()


def _awkwardness(operator: Atom, parts: tuple[Spelling, ...]) -> int:
    """Points against brackets, fractions, roots of roots, and numbers that are not in front."""
    if operator in SUMS:
        return (parts[1].nodes[0] in SUMS) + _is_negative_number(parts[1])
    if operator is MULTIPLY:
        left, right = (part.nodes for part in parts)
        is_square = len(right) == 3 and right[1] is right[2]
        is_bracketed = right[0] in _ARITHMETIC and not is_square
        return _is_number(parts[1]) + is_bracketed + (left[0] in (*SUMS, DIVIDE))
    if operator is DIVIDE:
        top, divisor = (part.nodes[0] for part in parts)
        if not isinstance(divisor, Atom) and float(divisor).is_integer():
            return int(top in SUMS)  # h / 3 reads better than 0.333·h
        return 2 + (top is DIVIDE) + (divisor is DIVIDE)
    if operator is SQRT or operator is ABS:
        return (parts[0].nodes[0] is SQRT) + _begins_with_number(parts[0])
    if operator is EXP:  # a minus is at home at its start, and costs nothing there
        first = next(node for node in parts[0].nodes if node not in _ARITHMETIC)
        return -int(not isinstance(first, Atom) and first < 0)
    return 0


def _begins_with_number(product: Spelling) -> bool:
    return not isinstance(next(node for node in product.nodes if node not in PRODUCTS), Atom)
