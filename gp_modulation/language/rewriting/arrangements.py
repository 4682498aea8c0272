"""Other arrangements of a term or a sum. They have its value, but are not in normal form."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from gp_modulation.language.rewriting.identities import ODD
from gp_modulation.language.rewriting.terms import (
    DIGITS,
    ONE,
    Call,
    Factor,
    Sum,
    Term,
    add,
    divide,
    multiply,
    raised,
    scaled,
    times,
)

_MOST_TRIED = 3
"""Of the coefficients of one sum, of its shared factors, and of the factors of one product."""


def numbers_in(total: Sum) -> list[Term]:
    """The numbers that may be worth taking out of a sum: the commonest before its factors."""
    counts = Counter(_text(term.number) for term in total.terms if term.factors)
    exact = {_text(term.number): abs(term.number) for term in total.terms}
    return [Term(exact[text]) for text, _ in counts.most_common(_MOST_TRIED)]


def signs_in(total: Sum) -> list[Term]:
    """Likewise the products of inputs that are only signs, and 1 for none of them."""
    signs = [ONE, *(Term(1.0, term.signs) for term in total.terms)]
    return list({sign.key: sign for sign in signs}.values())[:_MOST_TRIED]


def _text(number: float) -> str:
    return f"{abs(number):.{DIGITS}g}"


def taken_out(term: Term, factor: Factor, coefficient: Term) -> Term:
    """The term, with a coefficient moved out of the sum that is one of its factors."""
    assert isinstance(factor.base, Sum)
    if coefficient.key == ONE.key:
        return term
    inner = Sum(times(factor.base.terms, divide(ONE, coefficient)))
    is_signed = factor.is_signed or (factor.is_whole and factor.power % 2 == 1)
    moved = Factor(inner, factor.power, is_signed and not inner.is_nonnegative)
    outside = raised(coefficient, factor.power, is_signed)
    return multiply(term.without(factor), outside, Term(1.0, (moved,)))


def takers(term: Term) -> list[Factor]:
    """The factors that a sign can move into."""
    return [one for one in term.factors if isinstance(one.base, Sum) or one.atom in ODD]


def multiplied_in(term: Term) -> Iterator[Term]:
    """The term with its number, its signs or both moved into one of its sums or odd functions."""
    minus = math.copysign(1, term.number)
    signs = {one.key: one for one in (ONE, Term(minus), Term(minus, term.signs))}.values()
    for factor, sign in product(takers(term)[:_MOST_TRIED], signs):
        if sign.key != ONE.key:
            yield _with_sign_inside(term, factor, sign)
        if isinstance(factor.base, Sum) and factor.power and abs(term.number) != 1:
            with suppress(OverflowError):
                yield taken_out(term, factor, scaled(sign, abs(term.number) ** (-1 / factor.power)))


def _with_sign_inside(term: Term, factor: Factor, sign: Term) -> Term:
    if isinstance(factor.base, Sum):
        return taken_out(term, factor, sign)
    inner = Call(factor.base.atom, times(factor.base.arguments, sign))
    outside = sign if factor.is_signed else ONE
    return multiply(term.without(factor), outside, Term(1.0, (factor._replace(base=inner),)))


def with_flat_fractions(term: Term) -> Term:
    """The term with one of its sums over a common divisor: 1 / (a + b / x) is x / (a·x + b)."""
    for factor in term.factors:
        if isinstance(factor.base, Sum) and (divisors := _divisors(factor.base)):
            divisor = divide(ONE, Term(1.0, divisors))
            flat = divide(add(*times(factor.base.terms, divisor)), divisor)
            return multiply(term.without(factor), raised(flat, factor.power, factor.is_signed))
    return term


def _divisors(total: Sum) -> tuple[Factor, ...]:
    """The lowest negative power of each call in a sum."""
    factors = [factor for term in total.terms for factor in term.factors]
    below = [factor for factor in factors if factor.power < 0 and isinstance(factor.base, Call)]
    below.sort(key=lambda factor: -factor.power)
    return tuple({factor.base.key: factor for factor in below}.values())


def grouped(terms: Sequence[Term]) -> Iterator[tuple[Term, ...]]:
    """The sum, with some terms that share a factor or a number made into one."""
    sharers: dict[str, list[Term]] = defaultdict(list)
    for term in terms:
        for factor in term.factors:
            sharers[factor.base.key].append(term)
        if abs(term.number) != 1 and term.factors:
            sharers[_text(term.number)].append(term)
    shared = [key for key, group in sharers.items() if 1 < len(group) < len(terms)]
    shared.sort(key=lambda key: -(len(sharers[key]) - 1) * max(1, key.count("(")))
    for key in shared[:_MOST_TRIED]:
        others = [term for term in terms if term not in sharers[key]]
        group = add(*sharers[key])
        yield (*others, group) if group.number else tuple(others)
