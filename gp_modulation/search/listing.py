"""Lists the small programs, so that generation 0 cannot miss one of them.

Often doing nothing beats nearly every random rule, and a good short rule has no good neighbours.
Edits would find it only by luck. The list holds each *shape* once, in its simplest form and with
either sign. Trees have the same shape if, at a few points, one is a positive multiple of the other.

Where rules may remember, the list also has the simplest trees with a memory around them, and the
products of two such. A memory counts as one node there, since half of one would be of no use.
"""

from collections.abc import Iterator
from itertools import chain, combinations, islice, pairwise, product
from typing import NamedTuple

import numpy as np

from gp_modulation.language.atoms import Vector
from gp_modulation.language.memory import numbers_kept, remembers
from gp_modulation.language.operators import ADD, DOT, MULTIPLY, SUBTRACT
from gp_modulation.language.points import POINTS, points_of
from gp_modulation.language.program import Program, arguments, compute, join, numbers, value_of
from gp_modulation.search.remembering import with_a_memory
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.units import times

_SURCHARGE = 2
"""A tree's weight is its nodes, plus this for each operator other than +, − and ×."""


class _Tree(NamedTuple):
    """A tree, and its values at the points."""

    nodes: Program
    values: np.ndarray


def shapes(settings: SearchSettings, most: int) -> list[Program]:
    """Those of up to `evolution.list_nodes` nodes a rule, from the lightest up."""
    nodes = settings.evolution.list_nodes
    if not nodes:
        return []
    rules = [_Listing(settings, rule) for rule in settings.run_language.rules]
    with np.errstate(all="ignore"):
        return list(islice(_combinations(rules, (1 + _SURCHARGE) * nodes * len(rules)), most))


def _combinations(rules: list["_Listing"], heaviest: int) -> Iterator[Program]:
    for total in range(len(rules), heaviest + 1):
        for weights in _shares(total, len(rules)):
            first, *others = (
                rule.shapes(weight) for rule, weight in zip(rules, weights, strict=True)
            )
            rest = list(map(list, others))
            for tree in first:  # it is made only as far as it is wanted
                yield from (sum(trees, tree) for trees in product(*rest))


def _shares(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    """All ways to write the total as a sum of so many positive parts."""
    for cuts in combinations(range(1, total), parts - 1):
        yield tuple(high - low for low, high in pairwise((0, *cuts, total)))


class _Listing:
    """The distinct trees of one rule, by weight. Each weight is made from the lighter ones."""

    def __init__(self, settings: SearchSettings, rule: str) -> None:
        language, self._most_nodes = settings.run_language, settings.evolution.list_nodes
        usable = settings.usable_atoms & language.visible[rule]
        atoms = [atom for atom in language.atoms if atom in usable and not remembers(atom)]
        on_scalars = [atom for atom in atoms if Vector not in (atom.result, *atom.arguments)]
        # Most learning rules are products, so those come first.
        operators = (atom for atom in on_scalars if atom.arguments)
        self._usable, self._memory = usable, settings.language.memory
        self._operators = sorted(operators, key=lambda atom: atom is not MULTIPLY)
        self._leaves: list[Program] = [(atom,) for atom in on_scalars if not atom.arguments]
        self._leaves += [(1.0,), (0.0,)]
        if language.plane and DOT in atoms:
            pairs = language.plane.factors.values()
            self._leaves += [(DOT, u, v) for u, v in pairs if u in atoms and v in atoms]
        self._inputs = points_of(language)
        self._seen: set[bytes] = set()
        self._complete: dict[int, list[_Tree]] = {}
        self._shapes_seen: set[bytes] = set()
        self._complete_shapes: dict[int, list[Program]] = {}

    def shapes(self, weight: int) -> Iterator[Program]:
        if weight in self._complete_shapes:
            yield from self._complete_shapes[weight]
            return
        found = []
        for nodes, values in self._with_either_sign(weight):
            fingerprint = _fingerprint(values / (abs(values).max() or 1))
            if fingerprint not in self._shapes_seen:
                self._shapes_seen.add(fingerprint)
                found.append(nodes)
                yield nodes
        self._complete_shapes[weight] = found

    def _with_either_sign(self, weight: int) -> Iterator[_Tree]:
        for tree in chain(self._remembering(weight), self._trees(weight)):
            yield tree
            if tree.nodes[0] is SUBTRACT:
                yield _Tree(join(SUBTRACT, *arguments(tree.nodes)[::-1]), -tree.values)
            elif MULTIPLY in self._operators:
                yield _Tree(times(-1.0, tree.nodes), -tree.values)

    def _remembering(self, weight: int) -> Iterator[_Tree]:
        if not self._memory or weight > self._most_nodes:
            return
        forms = [form for core in self._cores(weight - 1) for form in self._uses(core)[1:]]
        if MULTIPLY in self._operators:
            for core, leaf in product(self._cores(weight - 2), self._cores(1)):
                pairs = product(self._uses(leaf), self._uses(core))
                forms += [join(MULTIPLY, *pair) for pair in pairs]
        for form in forms:
            if 0 < numbers_kept(form) <= self._memory:
                yield _Tree(form, compute(form, self._inputs))

    def _cores(self, weight: int) -> list[Program]:
        """What a listed memory may hold: an input, or a product or a difference of two."""
        found = (tree.nodes for tree in self._trees(weight)) if weight in (1, 3) else ()
        return [nodes for nodes in found if nodes[0] is not ADD and not numbers(nodes)]

    def _uses(self, core: Program) -> list[Program]:
        return [core, *with_a_memory(core, self._usable)]

    def _trees(self, weight: int) -> Iterator[_Tree]:
        if weight in self._complete:
            yield from self._complete[weight]
            return
        found = []
        for tree in self._candidates(weight):
            fingerprint = _fingerprint(tree.values)
            if fingerprint not in self._seen and np.isfinite(tree.values).all():
                self._seen.add(fingerprint)
                found.append(tree)
                yield tree
        self._complete[weight] = found

    def _candidates(self, weight: int) -> Iterator[_Tree]:
        for leaf in self._leaves:
            if len(leaf) == weight <= self._most_nodes:
                yield _Tree(leaf, compute(leaf, self._inputs) + np.zeros((POINTS, 1)))
        for operator in self._operators:
            own = 1 if operator in (ADD, SUBTRACT, MULTIPLY) else 1 + _SURCHARGE
            for weights in _shares(weight - own, operator.arity) if weight > own else ():
                for parts in product(*(list(self._trees(share)) for share in weights)):
                    nodes = join(operator, *(part.nodes for part in parts))
                    if len(nodes) <= self._most_nodes:
                        values = value_of(operator, [part.values for part in parts], self._inputs)
                        yield _Tree(nodes, values + np.zeros((POINTS, 1)))


def _fingerprint(values: np.ndarray) -> bytes:
    return (np.round(values, 6) + 0.0).astype(np.float32).tobytes()
