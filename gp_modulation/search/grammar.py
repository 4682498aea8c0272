"""Which programs the search may make, as tables for the kernels that breed them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.language.atoms import Atom, Scalar, Vector
from gp_modulation.language.definitions import MAX_PARAMETERS
from gp_modulation.language.forest import NUMBER, arities_of
from gp_modulation.language.language import Language
from gp_modulation.language.memory import numbers_kept_by
from gp_modulation.search.settings import SearchSettings

SCALAR, VECTOR = 0, 1
"""The types, as kernels know them."""

# The rows of `Grammar.sets`. To those that come in pairs, add a type.
NUMBERS, UNARY, BINARY, CHANGEABLE, VISIBLE = range(5)
OF_TYPE, USABLE, USABLE_LEAVES, USABLE_OPERATORS = range(5, 13, 2)
ALTERNATIVES = 14
"""Add a place to this, for the usable atoms that can stand in for the atom there."""

# The columns of `Grammar.atoms`. To the last two, add the number of an argument.
RETURNS, OWN_NODES, OWN_DEPTH, KEEPS, TAKES = range(5)
COPIES = TAKES + MAX_PARAMETERS


class Grammar(NamedTuple):
    """A language's atoms by place, with the search's choice among them and its limits."""

    arities: np.ndarray
    atoms: np.ndarray
    """Each atom's types, `Expansion` and kept numbers, with the shape (places, columns)."""
    sets: np.ndarray
    """Whether an atom is in a set, with the shape (rules, rows, places)."""
    constant_range: float
    max_depth: int
    max_nodes: int
    max_memory: int
    widest: int
    """The most arguments that a usable operator takes, and at least 2."""
    scratch: np.ndarray
    """Three stacks, for walking a tree."""

    @classmethod
    def of(cls, settings: SearchSettings) -> "Grammar":
        language, usable, limits = settings.run_language, settings.usable_atoms, settings.evolution
        atoms = [*language.atoms, _A_NUMBER]
        sets = [_sets(language, rule, atoms, usable | {_A_NUMBER}) for rule in language.rules]
        for one in sets:  # a point is drawn before its rule is known
            sets[0][CHANGEABLE] |= one[CHANGEABLE]
        return cls(
            arities_of(language),
            np.array([_columns(atom) for atom in atoms]),
            np.array(sets),
            settings.language.constant_range,
            limits.max_depth,
            limits.max_nodes,
            settings.max_memory,
            max(2, *(len(atom.arguments) for atom in usable)),
            np.zeros((3, limits.max_nodes + MAX_PARAMETERS), np.int64),
        )

    def for_a_thread(self) -> "Grammar":
        return self._replace(scratch=self.scratch.copy())


_A_NUMBER = Atom("number")


def _type_of(kind: type) -> int:
    return VECTOR if kind is Vector else SCALAR


def _columns(atom: Atom) -> list[int]:
    padding = [0] * (MAX_PARAMETERS - len(atom.arguments))
    nodes, copies, depth = atom.expansion
    takes = map(_type_of, atom.arguments)
    own = [_type_of(atom.result), nodes, depth, numbers_kept_by(atom)]
    return [*own, *takes, *padding, *copies, *padding]


def _sets(language: Language, rule: str, atoms: list[Atom], listed: set[Atom]) -> np.ndarray:
    """The sets of atoms for the tree of one rule."""

    def where(holds: Callable[[Atom], Any]) -> np.ndarray:
        return np.array([bool(holds(atom)) for atom in atoms])

    sets = np.zeros((ALTERNATIVES + len(atoms) - 1, len(atoms)), bool)
    sets[NUMBERS, NUMBER] = True
    sets[VISIBLE] = where(lambda atom: atom is _A_NUMBER or atom in language.visible[rule])
    usable = sets[VISIBLE] & where(lambda atom: atom in listed)
    is_leaf = where(lambda atom: not atom.arguments)
    for kind in (Scalar, Vector):
        row, of_type = _type_of(kind), np.array([atom.result is kind for atom in atoms])
        sets[OF_TYPE + row] = of_type
        sets[USABLE + row] = of_type & usable
        sets[USABLE_LEAVES + row] = of_type & usable & is_leaf
        sets[USABLE_OPERATORS + row] = of_type & usable & ~is_leaf
    signatures = [(atom.result, *atom.arguments) for atom in atoms]

    def usable_with(signature: tuple[type, ...]) -> np.ndarray:
        return usable & np.array([own == signature for own in signatures])

    sets[UNARY], sets[BINARY] = usable_with((Scalar,) * 2), usable_with((Scalar,) * 3)
    for place in range(len(language.atoms)):
        sets[ALTERNATIVES + place] = usable_with(signatures[place])
        sets[ALTERNATIVES + place, place] = False
    sets[ALTERNATIVES + NUMBER] = usable_with((Scalar,))  # another number will do too
    for place in range(NUMBER, len(language.atoms)):
        sets[CHANGEABLE, place] = sets[ALTERNATIVES + place].any()
    return sets
