"""Exact simplification. Each rewrite holds for the protected operators, up to rounding.

A defined atom stays as it is, while its arguments are simplified.
"""

import math
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

from gp_modulation.language.atoms import Atom, Memory, Operator, Vector
from gp_modulation.language.intervals import interval_of, is_sign, protection_matters
from gp_modulation.language.language import Language
from gp_modulation.language.lowering import Plane, lower
from gp_modulation.language.operators import (
    ABS,
    ADD,
    DIVIDE,
    DOT,
    EXP,
    LOG,
    MAX,
    MIN,
    MULTIPLY,
    SCALE,
    SQRT,
    SUBTRACT,
    TINY,
    VECTOR_ADD,
)
from gp_modulation.language.program import (
    MAX_DEPTH,
    Node,
    Program,
    arguments,
    branch_end,
    compute,
    depth,
    fold_trees,
    join,
    numbers,
)

_ZERO, _ONE = (0.0,), (1.0,)


class _VectorBranch(NamedTuple):
    """A branch that gives a vector, and the branches of a and b in its form aJ + bS."""

    nodes: Program
    pair: tuple[Program, Program]


class _Branches(NamedTuple):
    """Lowers to simplified branches."""

    plane: Plane

    def leaf(self, node: Any) -> Program:
        return (DOT, *self.plane.factors[node]) if node in self.plane.factors else (node,)

    def apply(self, operator: Operator, *terms: Program) -> Program:
        return _scalar(operator, *terms)


def tidy(program: Program, language: Language) -> Program:
    """A program with the same values that is no larger."""
    rewrite = partial(_rewrite, language.plane)
    while True:
        rewritten: Program = sum(fold_trees(program, rewrite), ())
        too_deep = len(rewritten) > MAX_DEPTH and depth(rewritten) > MAX_DEPTH
        if too_deep or len(rewritten) > len(program):
            return program
        if len(rewritten) == len(program):
            return rewritten
        program = rewritten


@lru_cache(2**14)  # relatives share most of their branches
def _rewrite(plane: Plane, node: Node, *parts: Any) -> Any:
    if not isinstance(node, Atom):
        return (node + 0.0,)  # never -0, which the cache would take for 0
    if node.result is Vector or node is DOT:
        return _on_vectors(plane, node, *parts)
    return _scalar(node, *parts) if isinstance(node, Operator) else join(node, *parts)


def _on_vectors(plane: Plane, atom: Atom, *parts: Any) -> Any:
    """The shorter of the branch as it stands and its lowered form."""
    plain = join(atom, *(p.nodes if isinstance(p, _VectorBranch) else p for p in parts))
    values = [p.pair if isinstance(p, _VectorBranch) else p for p in parts]
    lowered = lower(atom, values, _Branches(plane), plane)
    if atom is DOT:
        return _smallest(lowered, plain)
    a, b = lowered
    first = (plane.first,) if a == _ONE else (SCALE, *a, plane.first)
    second = (plane.second,) if b == _ONE else (SCALE, *b, plane.second)
    if b == _ZERO:
        combination = first
    elif a == _ZERO:
        combination = second
    else:
        combination = (VECTOR_ADD, *first, *second)
    return _VectorBranch(_smallest(combination, plain), lowered)


def _number(branch: Program) -> float | None:
    return None if isinstance(branch[0], Atom) else branch[0]


def _smallest(new: Program, plain: Program) -> Program:
    """The new form, unless it is longer or a number in it has overflowed."""
    if new == plain or len(new) > len(plain):
        return plain
    return new if all(map(math.isfinite, numbers(new))) else plain


def _scalar(operator: Operator, *parts: Program) -> Program:
    plain = join(operator, *parts)
    if isinstance(operator, Memory):
        return _memory(plain, *parts)
    if all(_number(part) is not None for part in parts):
        return _smallest((float(compute(plain, {})) + 0.0,), plain)
    if operator in (ADD, SUBTRACT):
        return _smallest(_sum(plain), plain)
    if operator is MULTIPLY:
        return _smallest(_product(*_factors(plain)), plain)
    if operator is DIVIDE:
        return _smallest(_quotient(*parts), plain)
    if operator.is_even:
        return _smallest(_even(operator, _unsigned(parts[0])), plain)
    if operator in (MIN, MAX):
        first, second = parts
        if interval_of(first)[1] <= interval_of(second)[0] or first == second:
            return first if operator is MIN else second
        if interval_of(second)[1] <= interval_of(first)[0]:
            return second if operator is MIN else first
    return plain


def _memory(plain: Program, x: Program, rate: Program | None = None) -> Program:
    """A memory may stay 0 for ever, or forget at once."""
    if x == _ZERO or (rate and interval_of(rate)[1] <= 0):
        return _ZERO
    return x if rate and interval_of(rate)[0] >= 1 else plain


def operands(branch: Program, operators: tuple[Operator, ...]) -> list[Any]:
    """A chain of these operators in prefix order, with each operand as one item.

    A chain may be thousands long, so it is walked, and not recursed into.
    """
    items, start = list[Any](), 0
    while start < len(branch):
        is_link = branch[start] in operators
        end = start + 1 if is_link else branch_end(branch, start)
        items.append(branch[start] if is_link else branch[start:end])
        start = end
    return items


@lru_cache(2**14)
def _factors(branch: Program) -> tuple[float, list[Program]]:
    """A product as its number and its other factors."""
    if branch[0] is not MULTIPLY:
        return (1.0, [branch]) if isinstance(branch[0], Atom) else (branch[0], [])
    products, factors = list[float](), []
    for item in reversed(operands(branch, (MULTIPLY,))):
        if item is MULTIPLY:
            products.append(products.pop() * products.pop())
        elif isinstance(item[0], Atom):
            products.append(1.0)
            factors.append(item)
        else:
            products.append(item[0])
    return products[0], factors[::-1]


@lru_cache(2**14)
def _rank(factor: Program) -> tuple[bool, int, str]:
    """Signs come first, and then the shorter factors."""
    return not is_sign(factor[0]), len(factor), str(factor)


def _product(number: float, factors: list[Program]) -> Program:
    """The factors in a fixed order, in which a pair of equal signs, roots or magnitudes cancels."""
    kept: list[Program] = []
    for factor in sorted(factors, key=_rank) if len(factors) > 1 else factors:
        root, inner = factor[0], factor[1:]
        is_repeated = bool(kept) and kept[-1] == factor
        if is_repeated and is_sign(root):
            kept.pop()
        elif is_repeated and root is SQRT:
            kept[-1] = _even(ABS, inner)
        elif is_repeated and root is ABS:
            kept[-1] = (MULTIPLY, *inner, *inner)
        else:
            kept.append(factor)
    if number == 0 or not kept:
        return (number + 0.0,)
    return reduce(partial(join, MULTIPLY), kept if number == 1 else [(number,), *kept])


def _quotient(top: Program, bottom: Program) -> Program:
    number, factors = _factors(bottom)
    if top == bottom or (not factors and abs(number) < TINY):
        return _ONE
    if all(is_sign(factor[0]) for factor in factors) and abs(number) >= TINY:
        above, others = _factors(top)
        return _product(above / number, others + factors)
    if top == _ZERO and not protection_matters(DIVIDE, top, bottom):
        return _ZERO
    return (DIVIDE, *top, *bottom)


@lru_cache(2**14)
def _term(branch: Program) -> tuple[float, Program]:
    """A product as its number and the product of the rest."""
    number, factors = _factors(branch)
    return number, _product(1.0, factors)


def _terms(branch: Program) -> dict[Program, float]:
    """A sum as the weight of each distinct term."""
    terms, signs = dict[Program, float](), [1.0]
    for item in operands(branch, (ADD, SUBTRACT)):
        sign = signs.pop()
        if isinstance(item, Operator):
            signs += [sign if item is ADD else -sign, sign]
        else:
            number, rest = _term(item)
            terms[rest] = terms.get(rest, 0.0) + sign * number
    return terms


def _sum(branch: Program) -> Program:
    """The sum with its like terms gathered."""
    terms = _terms(branch)
    # A term that is added comes first, so that a minus sign needs no node of its own.
    ordered = sorted(terms, key=lambda rest: (terms[rest] < 0, terms[rest] == -1 and rest != _ONE))
    total: Program = ()
    for rest in ordered:
        weight, factors = terms[rest], _factors(rest)[1]
        if weight and total:
            total = (ADD if weight > 0 else SUBTRACT, *total, *_product(abs(weight), factors))
        elif weight:
            total = _product(weight, factors)
    return total or _ZERO


def _unsigned(branch: Program) -> Program:
    """A branch of the same magnitude."""
    if branch[0] is DIVIDE:
        return join(DIVIDE, *map(_unsigned, arguments(branch)))
    if branch[0] is ABS:
        return branch[1:]
    number, factors = _factors(branch)
    if factors == [branch] and not is_sign(branch[0]):
        return branch
    return _product(abs(number), [_unsigned(f) for f in factors if not is_sign(f[0])])


def _even(operator: Operator, x: Program) -> Program:
    if _number(x) is not None:
        return (float(compute((operator, *x), {})),)
    if operator is ABS and interval_of(x)[0] >= 0:
        return x
    if operator is SQRT and x[0] is MULTIPLY and len(set(arguments(x))) == 1:
        return _even(ABS, arguments(x)[0])
    if operator is LOG and x[0] is EXP:
        low, high = interval_of(x[1:])
        if -27 < low <= high < 30:  # neither protection sets in
            return x[1:]
    return (operator, *x)
