"""Reads a tree into normal form from the leaves up, and has each branch rewritten on the way."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gp_modulation.language.atoms import Atom, Definition, Operator, Vector
from gp_modulation.language.language import Language
from gp_modulation.language.lowering import Plane, lower
from gp_modulation.language.operators import DOT
from gp_modulation.language.program import Node, Program, fold
from gp_modulation.language.rewriting.identities import apply
from gp_modulation.language.rewriting.spellings import PRODUCTS, SUMS, Spelling, spelt
from gp_modulation.language.rewriting.terms import Term, call
from gp_modulation.language.rewriting.writer import Writer


class _Terms(NamedTuple):
    """Lowers to terms."""

    plane: Plane | None

    def leaf(self, node: Any) -> Term:
        if self.plane and node in self.plane.factors:
            return call(DOT, *map(call, self.plane.factors[node]))
        return call(node) if isinstance(node, Atom) else Term(float(node))

    def apply(self, operator: Operator, *terms: Term) -> Term:
        return apply(operator, *terms)

    def lowered(self, node: Node, *values: Any) -> Any:
        return lower(node, values, self, self.plane)


class _Branch(NamedTuple):
    """What has been read so far."""

    spelling: Spelling
    term: Term
    lowered: Any
    """The term again, or for a vector aJ + bS the terms of a and b."""


def rewritten(tree: Program, language: Language, definitions: Sequence[Definition]) -> Program:
    """The tree with each branch as it stands or as the writer has it, whichever reads better.

    A number that float32 might not hold raises an OverflowError.
    """
    terms = _Terms(language.plane)
    writer = Writer(_shorthands(definitions, terms), language.places)

    def finished(branch: _Branch, parent: Node | None = None) -> Spelling:
        """The links of a chain of sums or products are rewritten together, at its top."""
        root = branch.spelling.nodes[0]
        if any(root in chain and parent in chain for chain in (SUMS, PRODUCTS)):
            return branch.spelling
        return writer.offer(branch.term, branch.spelling)

    def visit(node: Node, *parts: _Branch) -> _Branch:
        spelling = spelt(node, *(finished(part, node) for part in parts))
        if isinstance(node, Definition) and not node.built_in:  # the user wants to see it
            opaque = call(node, *(part.term for part in parts))
            return _Branch(spelling, opaque, opaque)
        lowered = terms.lowered(node, *(part.lowered for part in parts))
        if isinstance(node, Atom) and node.result is Vector:
            return _Branch(spelling, call(node, *(part.term for part in parts)), lowered)
        if node is DOT and writer.write(lowered).rank > spelling.rank:
            lowered = call(DOT, *(part.term for part in parts))
        return _Branch(spelling, lowered, lowered)

    return finished(fold(tree, visit)).nodes


def _shorthands(definitions: Sequence[Definition], terms: _Terms) -> dict[Atom, Term]:
    """The meaning of each defined atom that has no parameters."""
    meanings: dict[Atom, Term] = {}
    for atom in definitions:
        if not atom.parameters:
            with suppress(OverflowError):
                meanings[atom] = terms.lowered(atom)
    return meanings
