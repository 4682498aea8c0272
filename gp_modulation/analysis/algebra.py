"""Exact simplification. Each rewrite holds for the protected operators, up to rounding."""

import math
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from gp_modulation.language.atoms import TINY, Vector
from gp_modulation.language.bounds import SIGNS, bounds, protection_matters
from gp_modulation.language.program import (
    MAX_DEPTH,
    Node,
    Program,
    arguments,
    compute,
    depth,
    fold,
    kind,
    numbers,
)

_ZERO, _ONE = (0.0,), (1.0,)


class _Vector(NamedTuple):
    """A vector branch, and the same as aJ + bS."""

    nodes: Program
    a: Program
    b: Program


def tidy(program: Program) -> Program:
    """A program with the same values that is no larger."""
    while True:
        rewritten = fold(program, _rewrite)
        too_deep = len(rewritten) > MAX_DEPTH and depth(rewritten) > MAX_DEPTH
        if too_deep or len(rewritten) > len(program):
            return program
        if len(rewritten) == len(program):
            return rewritten
        program = rewritten


@lru_cache(2**14)  # relatives share most of their branches
def _rewrite(node: Node, *parts: Any) -> Any:
    if kind(node) is Vector:
        return _vector(str(node), *parts)
    if node == "dot":
        return _dot(*parts)
    if not isinstance(node, str):
        return (node + 0.0,)  # never -0, which the cache would take for 0
    return _scalar(node, *parts) if parts else (node,)


def _number(branch: Program) -> float | None:
    return None if isinstance(branch[0], str) else branch[0]


def _smallest(new: Program, plain: Program) -> Program:
    """The new form, unless it is longer or a number in it has overflowed."""
    if new == plain or len(new) > len(plain):
        return plain
    return new if all(map(math.isfinite, numbers(new))) else plain


def _scalar(name: str, *parts: Program) -> Program:
    plain = sum(parts, (name,))
    if all(_number(part) is not None for part in parts):
        return _smallest((float(compute(plain, {})) + 0.0,), plain)
    if name in ("+", "-"):
        return _smallest(_sum(plain), plain)
    if name == "*":
        return _smallest(_product(*_factors(plain)), plain)
    if name == "/":
        return _smallest(_quotient(*parts), plain)
    if name in ("abs", "sqrt", "log"):
        return _smallest(_even(name, _unsigned(parts[0])), plain)
    if name in ("min", "max"):
        first, second = bounds(parts[0]), bounds(parts[1])
        if parts[0] == parts[1] or first[1] <= second[0] or second[1] <= first[0]:
            return parts[(first[1] <= second[0]) == (name == "max")]
    return plain


@lru_cache(2**14)
def _factors(branch: Program) -> tuple[float, list[Program]]:
    """A product as its number and its other factors."""
    if (number := _number(branch)) is not None:
        return number, []
    if branch[0] != "*":
        return 1.0, [branch]
    (first, left), (second, right) = map(_factors, arguments(branch))
    return first * second, left + right


def _product(number: float, factors: list[Program]) -> Program:
    kept: list[Program] = []
    for factor in sorted(factors, key=lambda f: (f[0] not in SIGNS, len(f), str(f))):
        if kept[-1:] == [factor] and factor[0] in (*SIGNS, "sqrt", "abs"):
            kept.pop()
            if factor[0] not in SIGNS:
                inner = factor[1:]
                kept.append(_even("abs", inner) if factor[0] == "sqrt" else ("*", *inner, *inner))
        else:
            kept.append(factor)
    if number == 0 or not kept:
        return (number + 0.0,)
    return reduce(lambda a, b: ("*", *a, *b), kept if number == 1 else [(number,), *kept])


def _quotient(top: Program, bottom: Program) -> Program:
    number, factors = _factors(bottom)
    if top == bottom or (not factors and abs(number) < TINY):
        return _ONE
    if all(factor[0] in SIGNS for factor in factors) and abs(number) >= TINY:
        above, others = _factors(top)
        return _product(above / number, others + factors)
    if top == _ZERO and not protection_matters("/", top, bottom):
        return _ZERO
    return ("/", *top, *bottom)


def _terms(branch: Program, weight: float, terms: dict[Program, float]) -> None:
    if branch[0] in ("+", "-"):
        left, right = arguments(branch)
        _terms(left, weight, terms)
        _terms(right, weight if branch[0] == "+" else -weight, terms)
    else:
        number, factors = _factors(branch)
        rest = _product(1.0, factors)
        terms[rest] = terms.get(rest, 0.0) + weight * number


def _sum(branch: Program) -> Program:
    terms: dict[Program, float] = {}
    _terms(branch, 1.0, terms)
    # A term that is added comes first, so that a minus sign needs no node of its own.
    ordered = sorted(
        terms.items(), key=lambda term: (term[1] < 0, term[1] == -1 and term[0] != _ONE)
    )
    total: Program = ()
    for rest, weight in ordered:
        if weight:
            term = _product(abs(weight) if total else weight, _factors(rest)[1])
            total = ("+" if weight > 0 else "-", *total, *term) if total else term
    return total or _ZERO


def _unsigned(branch: Program) -> Program:
    """A branch of the same magnitude."""
    if branch[0] == "/":
        return sum(map(_unsigned, arguments(branch)), ("/",))
    if branch[0] == "abs":
        return branch[1:]
    number, factors = _factors(branch)
    if factors == [branch] and branch[0] not in SIGNS:
        return branch
    return _product(abs(number), [_unsigned(f) for f in factors if f[0] not in SIGNS])


def _even(name: str, x: Program) -> Program:
    if _number(x) is not None:
        return (float(compute((name, *x), {})),)
    if name == "abs" and bounds(x)[0] >= 0:
        return x
    if name == "sqrt" and x[0] == "*" and len(set(arguments(x))) == 1:
        return _even("abs", arguments(x)[0])
    if name == "log" and x[0] == "exp" and -27 < bounds(x[1:])[0] <= bounds(x[1:])[1] < 30:
        return x[1:]
    return (name, *x)


def _vector(name: str, *parts: Any) -> _Vector:
    if not parts:
        return _Vector((name,), *((_ONE, _ZERO) if name == "J" else (_ZERO, _ONE)))
    if name == "scale":
        factor, vector = parts
        a, b = _scalar("*", factor, vector.a), _scalar("*", factor, vector.b)
        plain = (name, *factor, *vector.nodes)
    else:
        sign = "+" if name == "vadd" else "-"
        a, b = _scalar(sign, parts[0].a, parts[1].a), _scalar(sign, parts[0].b, parts[1].b)
        plain = (name, *parts[0].nodes, *parts[1].nodes)
    j, s = ((axis,) if c == _ONE else ("scale", *c, axis) for c, axis in ((a, "J"), (b, "S")))
    return _Vector(
        _smallest(j if b == _ZERO else s if a == _ZERO else ("vadd", *j, *s), plain), a, b
    )


def _dot(u: _Vector, v: _Vector) -> Program:
    cross = _scalar("+", _scalar("*", u.a, v.b), _scalar("*", u.b, v.a))
    weights = _scalar("*", u.a, v.a), cross, _scalar("*", u.b, v.b)
    terms = (
        _scalar("*", w, ("dot", *pair)) for w, pair in zip(weights, ("JJ", "JS", "SS"), strict=True)
    )
    return _smallest(reduce(lambda a, b: _scalar("+", a, b), terms), ("dot", *u.nodes, *v.nodes))
