"""Lists the small programs, so that generation 0 cannot miss one of them.

Often doing nothing beats nearly every random rule, and a good short rule has no good neighbours.
Edits would find it only by luck. The list holds each function once, in its simplest form: trees
count as the same if they agree at a few points.
"""

from collections.abc import Iterator
from itertools import combinations, islice, pairwise, product
from typing import NamedTuple

import numpy as np

from gp_modulation.language.atoms import Input, Vector
from gp_modulation.language.memory import remembers
from gp_modulation.language.operators import ADD, DOT, MULTIPLY, SUBTRACT
from gp_modulation.language.program import Program, compute, is_within_limits, join, value_of
from gp_modulation.numerics.streams import bits, derive_key
from gp_modulation.search.settings import SearchSettings

LISTED_GENERATIONS = 16
"""The list ends at this many times the population."""
_POINTS = 12
_SURCHARGE = 2
"""A tree's weight is its nodes, plus this for each operator other than +, − and ×."""
_SMALL_RATE = 0.1
"""A rule of the right shape can fail by being too strong, so each is also listed times this."""


class _Tree(NamedTuple):
    """A tree, and its values at the points."""

    nodes: Program
    values: np.ndarray


def small_programs(settings: SearchSettings) -> list[Program]:
    """Those of up to `evolution.list_nodes` nodes, from the lightest up, as far as they fit."""
    evolution, language = settings.evolution, settings.run_language
    if not evolution.list_nodes:
        return []
    rules = [_Listing(settings, rule) for rule in language.rules]
    most_nodes = min(evolution.max_nodes, settings.archive.max_nodes)
    programs = _combinations(rules, (1 + _SURCHARGE) * evolution.list_nodes * len(rules))
    with np.errstate(all="ignore"):
        return [
            program
            for program in islice(programs, LISTED_GENERATIONS * evolution.population)
            if len(program) <= most_nodes and is_within_limits(program, evolution.max_depth)
        ]


def _combinations(rules: list["_Listing"], heaviest: int) -> Iterator[Program]:
    for total in range(len(rules), heaviest + 1):
        for weights in _shares(total, len(rules)):
            first, *others = (
                rule.whole_rules(weight) for rule, weight in zip(rules, weights, strict=True)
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
        self._operators = [atom for atom in on_scalars if atom.arguments]
        self._leaves: list[Program] = [(atom,) for atom in on_scalars if not atom.arguments]
        self._leaves += [(1.0,), (0.0,)]
        if language.plane and DOT in atoms:
            pairs = language.plane.factors.values()
            self._leaves += [(DOT, u, v) for u, v in pairs if u in atoms and v in atoms]
        self._inputs = {atom.name: _points(atom) for atom in language.inputs}
        self._seen: set[bytes] = set()
        self._complete: dict[int, list[_Tree]] = {}

    def whole_rules(self, weight: int) -> Iterator[Program]:
        yield from (tree.nodes for tree in self._trees(weight))
        if MULTIPLY in self._operators and weight > 2:
            for tree in self._trees(weight - 2):
                if tree.nodes != (0.0,):
                    yield (
                        (_SMALL_RATE,)
                        if tree.nodes == (1.0,)
                        else (MULTIPLY, _SMALL_RATE, *tree.nodes)
                    )

    def _trees(self, weight: int) -> Iterator[_Tree]:
        if weight in self._complete:
            yield from self._complete[weight]
            return
        found = []
        for tree in self._candidates(weight):
            fingerprint = (np.round(tree.values, 6) + 0.0).astype(np.float32).tobytes()
            if fingerprint not in self._seen and np.isfinite(tree.values).all():
                self._seen.add(fingerprint)
                found.append(tree)
                yield tree
        self._complete[weight] = found

    def _candidates(self, weight: int) -> Iterator[_Tree]:
        for leaf in self._leaves:
            if len(leaf) == weight <= self._most_nodes:
                yield _Tree(leaf, compute(leaf, self._inputs) + np.zeros((_POINTS, 1)))
        for operator in self._operators:
            own = 1 if operator in (ADD, SUBTRACT, MULTIPLY) else 1 + _SURCHARGE
            for weights in _shares(weight - own, operator.arity) if weight > own else ():
                for parts in product(*(list(self._trees(share)) for share in weights)):
                    nodes = join(operator, *(part.nodes for part in parts))
                    if len(nodes) <= self._most_nodes:
                        values = value_of(operator, [part.values for part in parts], self._inputs)
                        yield _Tree(nodes, values + np.zeros((_POINTS, 1)))


def _points(atom: Input) -> np.ndarray:
    """Fixed values between ±2, which are the same for any seed."""
    columns = 3 if atom.result is Vector else 1
    words = bits.py_func(
        derive_key(0, "listing", *atom.name.encode()), np.arange(_POINTS * columns)
    )
    values = (words >> np.uint64(11)) * 2.0**-51 - 2
    return (np.sign(values) if atom.is_sign else values).reshape(_POINTS, columns)
