"""How the archive scheme makes a child: one small edit of one parent.

Most edits replace a branch by a template, written in prefix order, with these holes:

    X  the branch itself               T  a small branch, new or reused from the archive
    Y  a branch of X                   D  any branch of the mate
    k  a number near 1                 c  a number near 0           r  a random number
    U  an operator on one scalar       B  an operator on two
    a  the rate of an average          e  a tiny number, which keeps a divisor from 0
"""

from typing import NamedTuple

import numpy as np

from gp_modulation.language.forest import NUMBER, Forest, number_in, number_node, place_of
from gp_modulation.language.language import Language
from gp_modulation.language.memory import AVERAGE
from gp_modulation.language.operators import MULTIPLY
from gp_modulation.numerics.jit import inline, kernel, loop
from gp_modulation.numerics.streams import below, open_stream, uniform
from gp_modulation.search.grammar import BINARY, NUMBERS, OF_TYPE, SCALAR, UNARY, USABLE, Grammar
from gp_modulation.search.population import Offspring
from gp_modulation.search.trees import (
    append,
    change_atom,
    end_at,
    is_allowed,
    random_node,
    random_point,
    random_tree,
    rule_at,
    splice,
)
from gp_modulation.search.units import Units

EDITS = {
    "retune": 8,
    "atom": 5,
    "D": 7,
    "T": 5,
    "Y": 10,
    "r": 2,
    "U X": 7,
    "B X T": 3,
    "B T X": 2,
    "* X k": 5,
    "+ X c": 6,
    "* X exp * c T": 10,
    "+ X * c T": 8,
    "/ X + k T": 4,
    "/ X + k * c T": 4,
    # What a search would otherwise spell with x/0 or log 0: an `if`, a guarded divisor, a power.
    "* X + k * c T": 5,
    "* X step T": 1,
    "/ X + k abs T": 6,
    "pow X k": 3,
    "* sign X pow X k": 3,
    # A memory and its use, of which neither would help alone.
    "average X a": 5,
    "- X average X a": 5,
    "/ X + e average abs X a": 2,
    "/ X + e sqrt average * X X a": 2,
    "/ X + k average abs T a": 2,
    "+ X * c average T a": 4,
    "* X + k * c average T a": 3,
    # An average that moves only at some steps, as the value of an option does when it is chosen.
    "average X * a T": 3,
    "+ X * c average T * a T": 2,
    "* X + k * c average T * a T": 2,
    "previous X": 4,
    "+ X * c previous T": 3,
    "leap": 6,
}
"""The edits and their weights. A search has those whose operators it may use.

`retune` scales some numbers a little, and `atom` changes one atom. `leap` scales one number by up
to 8, as the rate of an average needs."""

_HOLES = "X Y T D k c r a e U B retune leap atom".split()
_X, _Y, _T, _D, _K, _C, _R, _A, _E, _U, _B, _RETUNE, _LEAP, _ATOM, _END = range(len(_HOLES) + 1)
_LONGEST_TEMPLATE = 12
_SMALL = 7  # nodes
_ATTEMPTS = 8


class Editor(NamedTuple):
    """The edits that a grammar allows."""

    grammar: Grammar
    templates: np.ndarray
    """A row for each unit of weight, of atoms as nodes and of holes."""
    branch: np.ndarray
    """Room for a filled template."""
    units: np.ndarray
    """By place, the factor that a new branch gives to an input."""
    times: int
    """The node of ×."""

    @classmethod
    def of(cls, grammar: Grammar, language: Language) -> "Editor":
        sets = np.logical_and.reduce(grammar.sets)  # what the tree of any rule may hold
        meanings = {hole: number for number, hole in enumerate(_HOLES)}
        if not sets[UNARY].any():
            del meanings["U"]
        if not sets[BINARY].any():
            del meanings["B"]
        for operator in language.operators:
            if sets[USABLE + SCALAR, language.places[operator]]:
                meanings[operator.name] = ~language.places[operator]
        if AVERAGE.name not in meanings:
            del meanings["leap"]
        rows = []
        for template, weight in EDITS.items():
            if "pow" not in meanings:  # a finalist is written with it all the same
                template = template.replace("pow X k", "exp * k log X")
            if all(word in meanings for word in template.split()):
                row = [meanings[word] for word in template.split()]
                rows += [row + [_END] * (_LONGEST_TEMPLATE - len(row))] * weight
        room, units = np.zeros(4 * grammar.max_nodes + 16, np.int64), np.ones(len(grammar.arities))
        return cls(grammar, np.array(rows), room, units, ~language.places[MULTIPLY])

    def in_units(self, units: Units, language: Language) -> "Editor":
        factors = units.input_factors(language)
        return self._replace(units=np.array([*(factors.get(a, 1.0) for a in language.atoms), 1.0]))

    def breed(
        self, key: np.uint64, pool: Forest, costs: np.ndarray, count: int
    ) -> tuple[Forest, np.ndarray]:
        """Children and their parents. A third come from the best of the pool, as most gains do.
        The other parents are each the better of two draws.

        Only the first of the pool have costs. The others lend small branches, but do not breed.
        """
        offspring = Offspring.room_for(count, self.grammar)
        own = self._replace(grammar=self.grammar.for_a_thread(), branch=self.branch.copy())
        _breed(key, own, pool.nodes, pool.starts, costs, offspring)
        return offspring.born(pool.language)


@loop
def _small_number(stream: np.ndarray) -> float:
    """Of either sign, and of any order of size from 1/50 to 2."""
    return (1 + uniform(stream)) / (1 << below(stream, 6)) * (1 - 2 * below(stream, 2))


@loop
def _factor(stream: np.ndarray) -> float:
    change = _small_number(stream) / 2
    return 1 + change if change > 0 else 1 / (1 - change)


@loop
def _fraction(stream: np.ndarray, octaves: int) -> float:
    """Below 1, and about as likely in each of so many halvings."""
    return (1 + uniform(stream)) / (2 << below(stream, octaves))


@loop
def _leap(stream: np.ndarray) -> float:
    return _fraction(stream, 3) if below(stream, 2) else 1 / _fraction(stream, 3)


@loop
def _retune(
    stream: np.ndarray, grammar: Grammar, program: np.ndarray, leaps: bool, out: np.ndarray
) -> int:
    length = append(out, 0, program)
    for _ in range(1 if leaps else 1 + below(stream, 3)):
        point = random_point(stream, program, grammar.sets[0, NUMBERS])
        if point < 0:
            return 0
        factor = _leap(stream) if leaps else _factor(stream)
        out[point] = number_node(number_in(out[point]) * factor)
    return length


@inline
def _scalar_point(stream: np.ndarray, grammar: Grammar, program: np.ndarray) -> int:
    return random_point(stream, program, grammar.sets[0, OF_TYPE + SCALAR])


@loop
def _copy_branch(
    stream: np.ndarray, grammar: Grammar, program: np.ndarray, most: int, out: np.ndarray
) -> int:
    """A random scalar branch, or nothing if it has over `most` nodes."""
    point = _scalar_point(stream, grammar, program)
    branch = program[point : end_at(grammar, program, point)]
    return append(out, 0, branch) if len(branch) <= most else 0


@loop
def _small_branch(
    stream: np.ndarray, editor: Editor, rule: int, lender: np.ndarray, out: np.ndarray
) -> int:
    grammar = editor.grammar
    length = _copy_branch(stream, grammar, lender, _SMALL, out) if below(stream, 2) else 0
    if length and place_of(out[0]) != NUMBER:
        return length
    length = random_tree(stream, grammar, rule, (0, 1 + below(stream, 2)), grammar.max_nodes, out)
    return _put_in_units(editor, out, length)


@loop
def _put_in_units(editor: Editor, branch: np.ndarray, length: int) -> int:
    """Puts its factor before each input that has one, and returns the new length."""
    for position in range(length - 1, -1, -1):
        factor = editor.units[place_of(branch[position])]
        if factor != 1:
            for later in range(length - 1, position - 1, -1):
                branch[later + 2] = branch[later]
            branch[position], branch[position + 1] = editor.times, number_node(factor)
            length += 2
    return length


@loop
def _edit(
    stream: np.ndarray,
    editor: Editor,
    program: np.ndarray,
    mate: np.ndarray,
    lender: np.ndarray,
    out: np.ndarray,
) -> int:
    grammar, template = editor.grammar, editor.templates[below(stream, len(editor.templates))]
    if template[0] == _RETUNE or template[0] == _LEAP:
        return _retune(stream, grammar, program, template[0] == _LEAP, out)
    if template[0] == _ATOM:
        return change_atom(stream, grammar, program, out)
    point, length = _scalar_point(stream, grammar, program), 0
    old, rule = program[point : end_at(grammar, program, point)], rule_at(grammar, program, point)
    for hole in template:
        rest = editor.branch[length:]
        if hole == _END:
            break
        if hole == _X:
            length += append(rest, 0, old)
        elif hole == _Y or hole == _D:
            source = old if hole == _Y else mate
            length += _copy_branch(stream, grammar, source, grammar.max_nodes, rest)
        elif hole == _T:
            length += _small_branch(stream, editor, rule, lender, rest)
        else:
            rest[0] = _single_node(stream, grammar, rule, hole)
            length += 1
    return splice(grammar, program, point, editor.branch[:length], out)


@loop
def _single_node(stream: np.ndarray, grammar: Grammar, rule: int, hole: int) -> int:
    if hole == _K or hole == _C:
        return number_node(_factor(stream) if hole == _K else _small_number(stream))
    if hole == _A or hole == _E:
        return number_node(_fraction(stream, 6) if hole == _A else 1e-4 * _fraction(stream, 12))
    if hole == _R:
        return random_node(stream, grammar, grammar.sets[rule, NUMBERS])
    if hole == _U or hole == _B:
        return random_node(stream, grammar, grammar.sets[rule, UNARY if hole == _U else BINARY])
    return hole


@loop
def _differs(first: np.ndarray, second: np.ndarray) -> bool:
    for position in range(min(len(first), len(second))):
        if first[position] != second[position]:
            return True
    return False


@kernel
def _breed(
    key: np.uint64,
    editor: Editor,
    pool: np.ndarray,
    pool_starts: np.ndarray,
    costs: np.ndarray,
    offspring: Offspring,
) -> None:
    nodes, starts, parents = offspring

    def member(index: int) -> np.ndarray:
        return pool[pool_starts[index] : pool_starts[index + 1]]

    best = 0
    for place in range(len(costs)):
        if costs[place] < costs[best]:
            best = place
    for slot in range(len(parents)):
        stream, out = open_stream(key, slot), nodes[starts[slot] :]
        first, second = below(stream, len(costs)), below(stream, len(costs))
        parent = first if costs[first] <= costs[second] else second
        if not below(stream, 3):
            parent = best
        mate = below(stream, len(costs))
        tree, lender, length = member(parent), member(below(stream, len(pool_starts) - 1)), 0
        for _ in range(_ATTEMPTS):
            length = _edit(stream, editor, tree, member(mate), lender, out)
            if length and is_allowed(editor.grammar, out[:length]) and _differs(tree, out[:length]):
                break
            length = 0
        starts[slot + 1] = starts[slot] + (length or append(out, 0, tree))
        parents[slot, 0], parents[slot, 1] = parent, mate
