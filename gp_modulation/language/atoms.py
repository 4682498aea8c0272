"""What trees are made of, besides numbers: inputs, operators and defined atoms.

An atom is equal only to itself, so two languages may give one name different meanings.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from gp_modulation.common.caching import cached_property

Interval = tuple[float, float]
ANY_VALUE = (-math.inf, math.inf)


class Scalar:
    """The type of a number. Beside vectors, an array of numbers has the shape (..., 1)."""


class Vector:
    """The type of a vector, which as an array has the shape (..., N)."""


@dataclass(frozen=True, eq=False, repr=False)
class Atom:
    """A node's name, with the types that it returns and takes."""

    name: str
    result: type = Scalar
    arguments: tuple[type, ...] = ()

    def __repr__(self) -> str:
        return repr(self.name)

    @cached_property
    def arity(self) -> int:
        return len(self.arguments)

    @cached_property
    def expansion(self) -> "Expansion":
        return Expansion(1, (1,) * len(self.arguments), 1 if self.arguments else 0)


class Expansion(NamedTuple):
    """At most how large an atom is when all definitions are written out."""

    nodes: int
    """Apart from its arguments."""
    copies: tuple[int, ...]
    """How often each argument appears."""
    depth: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Input(Atom):
    """Something that a learner shows to its rule."""

    is_sign: bool = False
    """Whether it is always +1 or −1."""
    interval: Interval = ANY_VALUE
    """Its values lie in this."""
    symbol: str = ""
    """What a formula for people shows in place of its name."""
    latex: str = ""
    """By default it is made from the name."""
    meaning: str = ""
    """A line that defines it, for beneath a formula."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Operator(Atom):
    """A built-in function. Its entry in `operators.py` holds all that there is to know of it."""

    float64: Callable[..., Any]
    """What it means, on NumPy arrays."""
    float32: Any = None
    """The same on vector lanes, for the CPU and the GPU. Operators on vectors have none."""
    effort: int = 1
    """Its rough time beside that of an addition, for sharing out work."""
    commutes: bool = False
    interval: Callable[..., Interval] = lambda *_: ANY_VALUE
    """Its values lie in this, given an interval for each argument."""
    is_even: bool = False
    """Whether it ignores its argument's sign."""
    is_protected_on: Callable[..., bool] = lambda *_: False
    """Whether, on these intervals, it can differ from the mathematical function."""
    identifier: str = ""
    """Its name in Python and DEAP, where `name` is not an identifier."""
    symbol: str = ""
    """What stands between its arguments in infix. Without one it is written as a call."""
    latex: str = ""
    """With %s for each argument."""
    protected_latex: str = ""
    """The form for where its protection matters."""
    meaning: str = ""
    """A line that defines it beneath a formula, unless every reader knows it."""
    guard: str = ""
    """A line on its protection, if a formula cannot show that."""
    numpy: str = ""
    """Source that defines it in an exported module, unless its symbol serves."""

    @property
    def python_name(self) -> str:
        return self.identifier or self.name


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Memory(Operator):
    """An operator that keeps a number from one step to the next, which is 0 at birth.

    Its `float64` takes whole sequences, with the steps along the first axis.
    """

    update: Callable[..., Any]
    """The next number, given a `lowering.Scalars`, the kept number and the arguments."""
    gives_old: bool = False
    """Whether its value is the number before that update, and not the one after it."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Definition(Atom):
    """A name for a formula. It is one node to the search, and its body to all that computes."""

    parameters: tuple[Input, ...]
    body: tuple[Atom | float, ...]
    """In prefix order, with any other definitions already written out."""
    body_depth: int
    text: str
    """As it was given."""
    built_in: bool = False
    """Whether it belongs to the learner, so that every run of that learner knows it."""

    @cached_property
    def inputs(self) -> frozenset[Input]:
        """The learner's inputs that it reads."""
        return frozenset(node for node in self.body if isinstance(node, Input)) - {*self.parameters}

    @cached_property
    def expansion(self) -> Expansion:
        copies = [self.body.count(parameter) for parameter in self.parameters]
        nodes, depth = len(self.body) - sum(copies), self.body_depth
        if not self.parameters:
            return Expansion(nodes, (), depth)
        return Expansion(max(1, nodes), tuple(max(1, count) for count in copies), max(1, depth))
