"""What is left of a formula without its numbers, so that the rules of two runs can be matched.

A *shape* is the formula multiplied out and sorted, in which each term keeps only its sign. So
`-0.4 * e * (x - 2 * y)` and `y * e - 3 * x * e` have one shape, with the terms −e·x and e·y.
"""

import math
from functools import partial, reduce
from itertools import product
from typing import NamedTuple

from gp_modulation.language.atoms import Atom, Input, Memory, Operator
from gp_modulation.language.operators import ADD, DIVIDE, MULTIPLY, POWER, SIGN, SUBTRACT, TANH
from gp_modulation.language.printers import lisp
from gp_modulation.language.program import Node, Program, expand, fold, join

ANY_NUMBER = Input("#", interval=(0.0, math.inf))
"""It stands for a positive number that is no factor of a term."""
_MOST_NODES = 200  # multiplying out a larger product could take for ever


class _Term(NamedTuple):
    """The shapes of the factors above and below the line."""

    above: tuple[Program, ...] = ()
    below: tuple[Program, ...] = ()

    @property
    def tree(self) -> Program:
        times = partial(join, MULTIPLY)
        top = reduce(times, self.above) if self.above else (ANY_NUMBER,)
        return join(DIVIDE, top, reduce(times, self.below)) if self.below else top


_Sum = dict[_Term, float]
"""The weight of each term."""


def shape(tree: Program) -> Program:
    return _shape(fold(expand(tree), _multiplied_out))


def shapes_of_terms(tree: Program) -> list[Program]:
    return _signed_terms(fold(expand(tree), _multiplied_out))


def _in_order(terms: _Sum) -> list[_Term]:
    return sorted(terms, key=lambda term: lisp(term.tree))


def _signed_terms(terms: _Sum) -> list[Program]:
    return [
        term.tree if terms[term] > 0 else (MULTIPLY, -1.0, *term.tree) for term in _in_order(terms)
    ]


def _shape(terms: _Sum) -> Program:
    return reduce(partial(join, ADD), _signed_terms(terms)) if terms else (0.0,)


def _multiplied_out(node: Node, *parts: _Sum) -> _Sum:
    if not isinstance(node, Atom):
        return {_Term(): node} if node else {}
    if node in (ADD, SUBTRACT):
        second = _scaled(parts[1], 1 if node is ADD else -1)
        return _gathered([*parts[0].items(), *second.items()])
    if node is MULTIPLY:
        return _product(*parts)
    if node is DIVIDE:
        term, weight = _as_one_term(parts[1])
        return _product(parts[0], {_Term(term.below, term.above): 1 / weight})
    if node is POWER and parts[1] == {_Term(): 2}:
        return _product(parts[0], parts[0])
    # A sign is taken out of the argument where it can be, so that −f(x) and f(−x) have one shape.
    sign, is_odd = 1.0, isinstance(node, Memory) or node in (SIGN, TANH)
    if is_odd or (isinstance(node, Operator) and node.is_even):
        sign = _leading_sign(parts[0])
        parts = (_scaled(parts[0], sign), *parts[1:])
    return {_Term((join(node, *map(_shape, parts)),)): sign if is_odd else 1.0}


def _scaled(terms: _Sum, factor: float) -> _Sum:
    return {term: factor * weight for term, weight in terms.items()}


def _gathered(weighted: list[tuple[_Term, float]]) -> _Sum:
    terms: _Sum = {}
    for term, weight in weighted:
        terms[term] = terms.get(term, 0.0) + weight
    return {term: weight for term, weight in terms.items() if weight}


def _leading_sign(terms: _Sum) -> float:
    return math.copysign(1, terms[_in_order(terms)[0]]) if terms else 1.0


def _as_one_term(terms: _Sum) -> tuple[_Term, float]:
    if len(terms) == 1:
        return next(iter(terms.items()))
    sign = _leading_sign(terms)
    return _Term((_shape(_scaled(terms, sign)),)), sign


def _product(first: _Sum, second: _Sum) -> _Sum:
    pairs = list(product(first.items(), second.items()))
    if sum(len(a.tree) + len(b.tree) for (a, _), (b, _) in pairs) > _MOST_NODES:
        pairs = [(_as_one_term(first), _as_one_term(second))]

    def factors(*sides: tuple[Program, ...]) -> tuple[Program, ...]:
        return tuple(sorted(sum(sides, ()), key=lisp))

    return _gathered(
        [
            (_Term(factors(a.above, b.above), factors(a.below, b.below)), x * y)
            for (a, x), (b, y) in pairs
        ]
    )
