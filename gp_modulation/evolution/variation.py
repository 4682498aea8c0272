"""Random trees, and the cuts and changes that make one tree from others.

Trees are node arrays as in `language.forest`. A function that makes one writes it to the start
of `out` and returns its length. A set of atoms is an integer with a bit for each place.
"""

from typing import NamedTuple

import numpy as np

from gp_modulation.evolution.settings import ModulationSettings
from gp_modulation.language.atoms import ATOMS, Scalar, Vector
from gp_modulation.language.forest import ARITY, IS_VECTOR, NUMBER, PLACE, atom_of, branch_end
from gp_modulation.numerics.jit import inline, loop
from gp_modulation.numerics.streams import below, uniform

_SIGNATURES = [(atom.result, *atom.arguments) for atom in ATOMS.values()] + [(Scalar,)]


def _atoms_where(flags: list[bool] | np.ndarray) -> int:
    return sum(1 << place for place, flag in enumerate(flags) if flag)


LEAVES = _atoms_where(ARITY == 0)
RETURNING = np.array([_atoms_where(IS_VECTOR == 0), _atoms_where(IS_VECTOR == 1)])
ALIKE = np.array([_atoms_where([s == other for other in _SIGNATURES]) for s in _SIGNATURES])
TAKES_VECTOR = np.array([[int(s[i : i + 1] == (Vector,)) for i in (1, 2)] for s in _SIGNATURES])


class Grammar(NamedTuple):
    atoms: int
    constant_range: float
    max_depth: int
    max_nodes: int
    pending: np.ndarray
    """Room for walking a tree."""

    @classmethod
    def of(cls, settings: ModulationSettings) -> "Grammar":
        language, evolution = settings.language, settings.evolution
        atoms = sum(1 << PLACE[name] for name in language.usable) | 1 << NUMBER
        limits = evolution.max_depth, evolution.max_nodes
        return cls(atoms, language.constant_range, *limits, np.zeros(2 * sum(limits), np.int64))


@loop
def count(atoms: int) -> int:
    found = 0
    while atoms:
        atoms, found = atoms & (atoms - 1), found + 1
    return found


@inline
def number_node(value: float) -> np.int64:
    return np.float64(value).view(np.int64)


@loop
def random_node(stream: np.ndarray, grammar: Grammar, atoms: int) -> int:
    """One of the atoms, each as likely as the next. A number is drawn afresh."""
    for _ in range(below(stream, count(atoms))):
        atoms &= atoms - 1
    place = count((atoms & -atoms) - 1)
    if place == NUMBER:
        return number_node((2 * uniform(stream) - 1) * grammar.constant_range)
    return ~place


@loop
def random_tree(
    stream: np.ndarray, grammar: Grammar, vector: int, full_to: int, depth: int, out: np.ndarray
) -> int:
    """A tree of at most this depth, with no leaf above `full_to` that could be avoided."""
    pending, waiting, length = grammar.pending, 1, 0
    pending[0] = vector
    while waiting:
        waiting -= 1
        level, atoms = pending[waiting] // 2, grammar.atoms & RETURNING[pending[waiting] % 2]
        if level >= min(depth, grammar.max_depth) or length + waiting + 3 > grammar.max_nodes:
            atoms &= LEAVES
        elif level < full_to and atoms & ~LEAVES:
            atoms &= ~LEAVES
        out[length] = random_node(stream, grammar, atoms)
        atom, length = atom_of(out[length]), length + 1
        for argument in range(ARITY[atom] - 1, -1, -1):
            pending[waiting] = 2 * (level + 1) + TAKES_VECTOR[atom, argument]
            waiting += 1
    return length


@loop
def ramped_tree(
    stream: np.ndarray, grammar: Grammar, least: int, most: int, out: np.ndarray
) -> int:
    """Ramped half-and-half: a random depth, and then a full tree or a freely grown one."""
    depth = least + below(stream, most - least + 1)
    return random_tree(stream, grammar, 0, depth if below(stream, 2) else least, depth, out)


@loop
def fits(grammar: Grammar, tree: np.ndarray) -> bool:
    if len(tree) > grammar.max_nodes:
        return False
    heights, top = grammar.pending, 0
    for position in range(len(tree) - 1, -1, -1):
        height = 0
        for _ in range(ARITY[atom_of(tree[position])]):
            top -= 1
            height = max(height, heights[top] + 1)
        heights[top] = height
        top += 1
    return heights[0] <= grammar.max_depth


@loop
def append(out: np.ndarray, length: int, nodes: np.ndarray) -> int:
    for position in range(len(nodes)):
        out[length + position] = nodes[position]
    return length + len(nodes)


@loop
def splice(tree: np.ndarray, point: int, donor: np.ndarray, source: int, out: np.ndarray) -> int:
    """The tree with its branch at the point replaced by the donor's branch at the source."""
    length = append(out, append(out, 0, tree[:point]), donor[source : branch_end(donor, source)])
    return append(out, length, tree[branch_end(tree, point) :])


@loop
def random_point(stream: np.ndarray, tree: np.ndarray, atoms: int) -> int:
    """The position of a random node among those that are one of the atoms, or -1 if none is."""
    found = 0
    for node in tree:
        found += atoms >> atom_of(node) & 1
    wanted = below(stream, found)
    for position in range(len(tree)):
        wanted -= atoms >> atom_of(tree[position]) & 1
        if wanted < 0:
            return position
    return -1


@inline
def _others(grammar: Grammar, atom: int) -> int:
    return grammar.atoms & ALIKE[atom] & ~((atom != NUMBER) << atom)


@loop
def change_atom(stream: np.ndarray, grammar: Grammar, tree: np.ndarray, out: np.ndarray) -> int:
    """The tree with one atom changed to another of its signature, if any has another."""
    changeable = 0
    for atom in range(NUMBER + 1):
        changeable |= (_others(grammar, atom) != 0) << atom
    length, point = append(out, 0, tree), random_point(stream, tree, changeable)
    if point >= 0:
        out[point] = random_node(stream, grammar, _others(grammar, atom_of(tree[point])))
    return length


@loop
def cut_points(stream: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[int, int]:
    """A random point of the first tree, and one of its type in the second, or -1."""
    point = below(stream, len(first))
    return point, random_point(stream, second, RETURNING[IS_VECTOR[atom_of(first[point])]])
