"""A rule with memory as several formulas without: one for each memory, and one for the rule.

Each memory gets a symbol, which the formulas read as if it were an input. People, exported code and
the float64 reference all meet a rule with memory in this form.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain, count
from typing import NamedTuple, cast

from gp_modulation.language.atoms import Definition, Input, Memory, Operator
from gp_modulation.language.intervals import interval_of
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PREVIOUS, memories_in, remembers
from gp_modulation.language.operators import MAX, MIN
from gp_modulation.language.program import (
    Node,
    Program,
    arguments,
    atoms_in,
    fold,
    join,
    trees,
    write_out,
)


class Kept(NamedTuple):
    """One memory of a rule."""

    symbol: Input
    """It stands for the memory's value."""
    operator: Memory
    arguments: list[Program]
    """In terms of the symbols of earlier memories."""
    branch: Program
    """As it stands in the tree."""

    @property
    def update(self) -> Program:
        """The next number, in terms of the symbol."""
        return self.operator.update(_Trees(), (self.symbol,), *self.arguments)


class Unrolled(NamedTuple):
    """One rule."""

    memories: list[Kept]
    """Each comes after those that it reads."""
    tree: Program


class _Trees:
    """The `Scalars` whose terms are trees. They leave out a bound that cannot be passed."""

    def leaf(self, node: Node) -> Program:
        return (node,)

    def apply(self, operator: Operator, *terms: Program) -> Program:
        first, last = interval_of(terms[0]), interval_of(terms[-1])
        if (operator is MAX and first[1] <= last[0]) or (operator is MIN and last[1] <= first[0]):
            return terms[-1]
        return join(operator, *terms)


def with_memories_shown(program: Program) -> Program:
    """The program with those of its defined atoms written out that remember."""
    defined = {atom for atom in atoms_in(program) if isinstance(atom, Definition)}
    return write_out(program, set(filter(remembers, defined)))


def unrolled(tree: Program, taken: Collection[str] = ()) -> Unrolled:
    """No symbol gets one of the names that are taken, or that of an atom in the tree."""
    tree, memories = with_memories_shown(tree), list[Kept]()
    names, symbols = {*taken, *(atom.name for atom in atoms_in(tree))}, dict[Program, Program]()
    for branch in memories_in(tree):
        operator = cast(Memory, branch[0])
        name = next(name for name in _names(operator) if name not in names)
        latex = f"{name[0]}_{{{name[1:]}}}" if name[1:] else name
        symbol = Input(name, latex=latex, interval=interval_of(branch))
        own = [with_branches(part, symbols) for part in arguments(branch)]
        memories.append(Kept(symbol, operator, own, branch))
        names.add(name)
        symbols[branch] = (symbol,)
    return Unrolled(memories, with_branches(tree, symbols))


def unrolled_rules(program: Program, language: Language) -> dict[str, Unrolled]:
    """By rule. No two symbols are alike, even in different rules."""
    taken, found = {*language.rules, *(atom.name for atom in language.atoms)}, {}
    for rule, tree in zip(language.rules, trees(program), strict=True):
        found[rule] = unrolled(tree, taken)
        taken |= {kept.symbol.name for kept in found[rule].memories}
    return found


def _names(operator: Memory) -> Iterator[str]:
    letters = "pq" if operator is PREVIOUS else "mvus"
    return chain(letters, (f"{letters[0]}{number}" for number in count(2)))


def with_branches(tree: Program, replacements: Mapping[Program, Program]) -> Program:
    """The tree with some of its branches replaced, wherever they stand. The outermost wins."""

    def visit(node: Node, *parts: tuple[Program, Program]) -> tuple[Program, Program]:
        old, new = (join(node, *(part[side] for part in parts)) for side in (0, 1))
        return old, replacements.get(old, new)

    return fold(tree, visit)[1] if replacements else tree
