"""A normal form: every formula is a term, which is a number times powers of sums and calls.

A factor keeps its magnitude and its sign apart, as |base|^power · sign(base). So x, |x|, √|x| and
x / √|x| are all factors of one base, and multiply by adding their powers.

The arithmetic here assumes that no divisor is 0 and that no exp is clamped.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from gp_modulation.common.caching import cached_property
from gp_modulation.language.atoms import Atom, Memory
from gp_modulation.language.intervals import is_sign
from gp_modulation.language.operators import CDF, DOT, EXP, MAX, MILLS, MIN, POWER, SIGN, STEP

DIGITS = 12
"""Numbers that agree to so many digits are equal."""

_ROUNDING = 1e-11
_LARGEST = 1e30  # the machine computes in float32


@dataclass(frozen=True, eq=False)
class Call:
    """An atom on its arguments. An input is a call without any."""

    atom: Atom
    arguments: tuple["Term", ...] = ()

    @cached_property
    def key(self) -> str:
        """Equal for equal forms. It also gives them an order that is the same in every process."""
        return f"{self.atom.name}({','.join(term.key for term in self.arguments)})"

    @cached_property
    def is_nonnegative(self) -> bool:
        if self.atom is DOT:
            return self.arguments[0].key == self.arguments[1].key
        if isinstance(self.atom, Memory):
            return self.arguments[0].is_nonnegative
        if self.atom in (MIN, MAX):
            enough = any if self.atom is MAX else all
            return enough(term.is_nonnegative for term in self.arguments)
        return self.atom in (EXP, POWER, STEP, CDF, MILLS)


@dataclass(frozen=True, eq=False)
class Sum:
    """Two or more unlike terms."""

    terms: tuple["Term", ...]

    @cached_property
    def key(self) -> str:
        return f"[{'+'.join(term.key for term in self.terms)}]"

    @cached_property
    def is_nonnegative(self) -> bool:
        return all(term.is_nonnegative for term in self.terms)


Base = Call | Sum


class Factor(NamedTuple):
    """|base|^power, times the sign of the base if it is signed."""

    base: Base
    power: float
    is_signed: bool

    @property
    def atom(self) -> Atom | None:
        return self.base.atom if isinstance(self.base, Call) else None

    @property
    def is_sign_input(self) -> bool:
        """Whether its base is an input that is always +1 or −1. Then its power is 0."""
        return isinstance(self.base, Call) and is_sign(self.base.atom)

    @property
    def is_whole(self) -> bool:
        """Whether it is what multiplying or dividing by the base itself, some times over, gives."""
        return self.power.is_integer() and self.is_signed == keeps_sign(self.base, self.power)

    @property
    def is_plain(self) -> bool:
        """Whether it is just its base."""
        return self.power == 1 and self.is_whole


@dataclass(frozen=True, eq=False)
class Term:
    """A number times factors. A number that float32 might not hold raises an OverflowError."""

    number: float
    factors: tuple[Factor, ...] = ()

    def __post_init__(self) -> None:
        if self.number and not 1 / _LARGEST < abs(self.number) < _LARGEST:
            raise OverflowError(self.number)

    @cached_property
    def shape(self) -> str:
        """Equal for terms that differ only in their numbers."""
        return "".join(
            f"*{base.key}^{power:.{DIGITS}g}{'s' * is_signed}"
            for base, power, is_signed in self.factors
        )

    @cached_property
    def key(self) -> str:
        return f"{self.number:.{DIGITS}g}{self.shape}"

    @property
    def is_nonnegative(self) -> bool:
        return self.number >= 0 and not any(factor.is_signed for factor in self.factors)

    @property
    def signs(self) -> tuple[Factor, ...]:
        return tuple(factor for factor in self.factors if factor.is_sign_input)

    @property
    def coefficient(self) -> "Term":
        """Its number, times those of its inputs that are only signs."""
        return Term(self.number, self.signs)

    def without(self, factor: Factor) -> "Term":
        return Term(self.number, tuple(other for other in self.factors if other is not factor))


ZERO, ONE = Term(0.0), Term(1.0)


def keeps_sign(base: Base, power: float) -> bool:
    """Whether a whole power of the base can be negative."""
    return power % 2 == 1 and not base.is_nonnegative


def term_of(base: Base) -> Term:
    is_only_a_sign = isinstance(base, Call) and is_sign(base.atom)
    return Term(1.0, (Factor(base, 0.0 if is_only_a_sign else 1.0, not base.is_nonnegative),))


def call(atom: Atom, *arguments: Term) -> Term:
    return term_of(Call(atom, arguments))


def _snapped(value: float) -> float:
    """The whole number that the value misses only by rounding, or else the value."""
    whole = float(round(value))
    return whole if abs(value - whole) <= _ROUNDING * min(abs(whole), 1) else value


def _total(first: float, second: float) -> float:
    total = first + second
    return 0.0 if abs(total) < _ROUNDING * abs(first) else _snapped(total)


def scaled(term: Term, number: float) -> Term:
    return _term(term.number * number, term.factors)


def _term(number: float, factors: tuple[Factor, ...]) -> Term:
    return Term(_snapped(number), factors) if number else ZERO


def multiply(*terms: Term) -> Term:
    """The product, with one factor for each base, and at most one exp."""
    number = math.prod(term.number for term in terms)
    factors = [factor for term in terms for factor in term.factors]
    if not factors:
        return _term(number, ())
    exponentials = [factor for factor in factors if factor.atom is EXP]
    if len(exponentials) > 1 or any(factor.power != 1 for factor in exponentials):
        merged = exp_of(add(*map(exponent_of, exponentials)))
        factors = [factor for factor in factors if factor.atom is not EXP] + [*merged.factors]
        number *= merged.number
    return _term(number, _gathered(factors))


def exp_of(exponent: Term) -> Term:
    return call(EXP, exponent) if exponent.factors else Term(math.exp(exponent.number))


def exponent_of(exponential: Factor) -> Term:
    assert isinstance(exponential.base, Call)
    return scaled(exponential.base.arguments[0], exponential.power)


def _gathered(factors: list[Factor]) -> tuple[Factor, ...]:
    by_base: dict[str, Factor] = {}
    for factor in factors:
        if earlier := by_base.get(factor.base.key):
            power = _total(earlier.power, factor.power)
            factor = Factor(factor.base, power, earlier.is_signed != factor.is_signed)
        by_base[factor.base.key] = factor
    for factor in [factor for factor in by_base.values() if factor.atom is SIGN]:
        _merge_sign(factor, by_base)
    in_order = (by_base[key] for key in sorted(by_base))
    return tuple(factor for factor in in_order if factor.power or factor.is_signed)


def _merge_sign(sign: Factor, by_base: dict[str, Factor]) -> None:
    """sign(x) joins a power of x. Alone it stays a call, since its square is not 1 where x is 0."""
    assert isinstance(sign.base, Call)
    (argument,) = sign.base.arguments
    if argument.number != 1 or len(argument.factors) != 1:
        return
    partner = by_base.get(argument.factors[0].base.key)
    if partner and partner.power:
        flips = sign.is_signed and argument.factors[0].is_signed
        by_base[partner.base.key] = partner._replace(is_signed=partner.is_signed != flips)
        del by_base[sign.base.key]


def raised(term: Term, power: float, is_signed: bool = False) -> Term:
    """|term|^power, times the term's sign if asked."""
    number = math.copysign(abs(term.number) ** power, term.number if is_signed else 1)
    if term.number and not number:
        raise OverflowError(term.number)
    factors = tuple(
        Factor(factor.base, _snapped(factor.power * power), factor.is_signed and is_signed)
        for factor in term.factors
    )
    return multiply(Term(number, factors))


def divide(top: Term, bottom: Term) -> Term:
    return multiply(top, raised(bottom, -1.0, is_signed=True))


def summands(term: Term) -> Sequence[Term]:
    """The terms of a sum, with its coefficient multiplied in. Any other term is its own."""
    others = [factor for factor in term.factors if not factor.is_sign_input]
    if len(others) == 1 and others[0].is_plain and isinstance(others[0].base, Sum):
        return times(others[0].base.terms, term.coefficient)
    return [term]


def times(terms: Iterable[Term], multiplier: Term) -> tuple[Term, ...]:
    if multiplier.factors:
        return tuple(multiply(term, multiplier) for term in terms)
    return tuple(scaled(term, multiplier.number) for term in terms)


def add(*terms: Term) -> Term:
    """The sum, with like terms gathered. Common factors and the first number are taken out."""
    by_shape: dict[str, Term] = {}
    for summand in chain.from_iterable(map(summands, terms)):
        earlier = by_shape.get(summand.shape, ZERO)
        by_shape[summand.shape] = Term(_total(earlier.number, summand.number), summand.factors)
    unlike = [by_shape[shape] for shape in sorted(by_shape) if by_shape[shape].number]
    if len(unlike) < 2:
        return unlike[0] if unlike else ZERO
    if common := _common_factors(unlike):
        return multiply(Term(1.0, common), add(*(_taken_out(common, term) for term in unlike)))
    first = unlike[0].number
    return scaled(term_of(Sum(times(unlike, Term(1 / first)))), first)


def _common_factors(terms: list[Term]) -> tuple[Factor, ...]:
    """What every term holds. Signs are left to the writer, as they may be part of a shorthand."""
    common = []
    for first in terms[0].factors:
        shared = [one for term in terms for one in term.factors if one.base.key == first.base.key]
        if len(shared) < len(terms) or first.is_sign_input:
            continue
        are_equal = len({(one.power, one.is_signed) for one in shared}) == 1
        if are_equal or all(one.is_whole and one.power * first.power > 0 for one in shared):
            common.append(min(shared, key=lambda one: abs(one.power)))
    return tuple(common)


def _taken_out(common: tuple[Factor, ...], term: Term) -> Term:
    inverses = [factor._replace(power=-factor.power) for factor in common]
    return Term(term.number, _gathered([*term.factors, *inverses]))
