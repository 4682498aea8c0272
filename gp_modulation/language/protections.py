"""What a program owes to the values that the language gives to x/0 and log 0.

Those values are *protections*: they keep every formula defined, but mean nothing to a reader.
A rule has a *pole* at an input if its value rests on one when that input is exactly 0.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gp_modulation.language.atoms import Atom, Input
from gp_modulation.language.forest import Forest
from gp_modulation.language.intervals import interval_of
from gp_modulation.language.language import Language
from gp_modulation.language.operators import ABS, ADD, DIVIDE, LOG, MAX, MULTIPLY, POWER
from gp_modulation.language.points import points_of
from gp_modulation.language.program import (
    Node,
    Program,
    branch_end,
    compute,
    expand,
    fold,
    fold_trees,
    join,
    trees,
)
from gp_modulation.language.rewriting.spellings import spelt


class Protections(NamedTuple):
    """Other values for them."""

    quotient: float
    """What x/0 counts as. It is a power of two, so that no other quotient changes by a bit."""
    floor: float
    """What 0 counts as in a logarithm or a negative power."""


OTHER_PROTECTIONS = Protections(-4.0, 1e-10), Protections(1024.0, 1e-11)
_NEGLIGIBLE = 1e-3


def _may_be_negative(root: Node) -> bool:
    return isinstance(root, Atom) or root < 0


def reprotected(program: Program, other: Protections = OTHER_PROTECTIONS[0]) -> Program:
    """The program that has the same values, except where a protection sets in."""
    program, nodes = expand(program, keep_built_in=True), list[Node]()
    for place, node in enumerate(program):
        if node is DIVIDE:
            nodes += MULTIPLY, other.quotient, DIVIDE, MULTIPLY, 1 / other.quotient
        elif node is LOG or (
            node is POWER and _may_be_negative(program[branch_end(program, place + 1)])
        ):
            nodes += node, MAX, other.floor, ABS
        else:
            nodes.append(node)
    return tuple(nodes)


def roughly_reprotected(forest: Forest) -> Forest:
    """The same for many programs at once. It leaves powers and defined atoms as they are."""
    changes = {atom: reprotected((atom,)) for atom in (DIVIDE, LOG)}
    return forest.spliced(changes)


def poles(program: Program, language: Language) -> list[Input]:
    """The inputs at which some rule has one.

    A learner with vectors is left out. Its inputs depend on each other, and are 0 in the first step
    of every life, so its cost already shows what happens there.
    """
    if language.plane:
        return []
    points = points_of(language)

    def has_pole(tree: Program, atom: Input) -> bool:
        inputs = points | {atom.name: 0 * points[atom.name]}
        own = compute(tree, inputs)
        others = (compute(reprotected(tree, other), inputs) for other in OTHER_PROTECTIONS)
        negligible = _NEGLIGIBLE * np.median(np.abs(compute(tree, points)))
        return not all(np.allclose(own, one, _NEGLIGIBLE, negligible, True) for one in others)

    return [
        atom for atom in language.inputs if any(has_pole(tree, atom) for tree in trees(program))
    ]


def guarded(program: Program, inputs: Collection[Input], margin: float) -> Program:
    """With margin + |b| for each b that must not be 0, and yet is whenever one of the inputs is."""

    def away_from_zero(branch: Program) -> Program:
        if fold(branch, spelt).zeros.isdisjoint(inputs):
            return branch
        magnitude = branch if interval_of(branch)[0] >= 0 else (ABS, *branch)
        return ADD, margin, *magnitude

    def visit(node: Node, *parts: Program) -> Program:
        if node is DIVIDE:
            return join(node, parts[0], away_from_zero(parts[1]))
        if node is LOG or (node is POWER and _may_be_negative(parts[1][0])):
            return join(node, away_from_zero(parts[0]), *parts[1:])
        return join(node, *parts)

    return sum(fold_trees(program, visit), ())
