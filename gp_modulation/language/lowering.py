"""Lowering: from trees with vectors and defined atoms to operations on numbers alone.

A learner can show its rule two vectors, such as the perceptron's J and S. Adding and scaling
never leaves their plane, so every vector in a tree is aJ + bS, and can be carried as the pair
(a, b). A dot product is then arithmetic on the three numbers J·J, J·S and S·S.

The compiler, the algebra and the theory all lower in this way. They differ in what they make of
an operation on numbers, which each says with a `Scalars`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from gp_modulation.common.caching import cached_property
from gp_modulation.language.atoms import Definition, Input, Operator
from gp_modulation.language.operators import (
    ADD,
    DOT,
    MULTIPLY,
    SCALE,
    SUBTRACT,
    VECTOR_ADD,
    VECTOR_SUBTRACT,
)
from gp_modulation.language.program import Node, fold_body


@dataclass(frozen=True, eq=False)
class Plane:
    """Two vector inputs."""

    first: Input
    second: Input

    @cached_property
    def factors(self) -> dict[Input, tuple[Input, Input]]:
        """Each of their three dot products, as an input of its own, with its two factors."""
        pairs = (self.first, self.first), (self.first, self.second), (self.second, self.second)
        return {Input(f"{u.name}·{v.name}"): (u, v) for u, v in pairs}

    @property
    def products(self) -> tuple[Input, ...]:
        return tuple(self.factors)


class Scalars(Protocol):
    """Makes terms of some kind, each of which stands for one number."""

    def leaf(self, node: Node) -> Any:
        """The term of a number, a scalar input, or one of the plane's products."""

    def apply(self, operator: Operator, *terms: Any) -> Any:
        """The term of an operator on numbers."""


def lower(node: Node, values: Sequence[Any], scalars: Scalars, plane: Plane | None) -> Any:
    """A node's term, or for a vector its pair of terms, given the same for its arguments."""
    if isinstance(node, Definition):
        return fold_body(node, values, lambda inner, *parts: lower(inner, parts, scalars, plane))
    if plane and node is plane.first:
        return scalars.leaf(1.0), scalars.leaf(0.0)
    if plane and node is plane.second:
        return scalars.leaf(0.0), scalars.leaf(1.0)
    if not isinstance(node, Operator):
        return scalars.leaf(node)
    if node is SCALE:
        factor, (a, b) = values
        return scalars.apply(MULTIPLY, factor, a), scalars.apply(MULTIPLY, factor, b)
    if node is VECTOR_ADD or node is VECTOR_SUBTRACT:
        (a, b), (c, d) = values
        operator = ADD if node is VECTOR_ADD else SUBTRACT
        return scalars.apply(operator, a, c), scalars.apply(operator, b, d)
    if plane and node is DOT:
        return _dot(values[0], values[1], scalars, plane)
    return scalars.apply(node, *values)


def _dot(u: tuple[Any, Any], v: tuple[Any, Any], scalars: Scalars, plane: Plane) -> Any:
    """(aJ + bS)·(cJ + dS) = ac J·J + (ad + bc) J·S + bd S·S."""
    add, multiply = partial(scalars.apply, ADD), partial(scalars.apply, MULTIPLY)
    (a, b), (c, d) = u, v
    jj, js, ss = map(scalars.leaf, plane.products)
    cross = add(multiply(a, d), multiply(b, c))
    first = multiply(multiply(a, c), jj)
    last = multiply(multiply(b, d), ss)
    return add(add(first, multiply(cross, js)), last)
