"""What each operator makes of terms. An atom that is not named here is opaque."""

import math

from gp_modulation.language.atoms import Atom, Memory, Operator
from gp_modulation.language.memory import PREVIOUS
from gp_modulation.language.operators import (
    ABS,
    ADD,
    CDF,
    COS,
    DIVIDE,
    ERF,
    EXP,
    LOG,
    MAX,
    MILLS,
    MIN,
    MULTIPLY,
    POWER,
    SIGN,
    SIN,
    SQRT,
    STEP,
    SUBTRACT,
    TANH,
    TINY,
)
from gp_modulation.language.program import compute
from gp_modulation.language.rewriting.terms import (
    ONE,
    Call,
    Factor,
    Sum,
    Term,
    add,
    call,
    divide,
    exp_of,
    exponent_of,
    multiply,
    raised,
    scaled,
    summands,
)

ODD = (TANH, SIN, ERF, SIGN)
_ARITHMETIC = (ADD, SUBTRACT, MULTIPLY, DIVIDE, ABS, SQRT, POWER)
PURE = (*_ARITHMETIC, EXP, LOG, MIN, MAX, STEP, CDF, MILLS, COS, *ODD)
"""The operators on numbers that are known to depend on nothing but their arguments."""

_LARGEST_SHIFT = 5.0
"""A larger number stays in its exp, where it may be what keeps the argument off the clamp."""


def apply(atom: Atom, *terms: Term) -> Term:
    """The normal form of an atom on these arguments."""
    if isinstance(atom, Memory):  # it is linear in what it remembers
        x, *rate = terms
        return scaled(call(atom, Term(1.0, x.factors), *rate), x.number)
    if not isinstance(atom, Operator) or atom not in PURE:
        return call(atom, *terms)
    if not any(term.factors for term in terms):
        return Term(float(compute((atom, *(term.number for term in terms)), {})) + 0.0)
    first, last = terms[0], terms[-1]
    if atom in (ADD, SUBTRACT):
        return add(first, last if atom is ADD else scaled(last, -1))
    if atom is MULTIPLY:
        return multiply(first, last)
    if atom is DIVIDE:
        return _quotient(first, last)
    if atom in (ABS, SQRT):
        return raised(first, 1.0 if atom is ABS else 0.5)
    if atom is POWER:
        return _power(first, last)
    if atom is EXP:
        return _exponential(first)
    if atom is LOG:
        return _logarithm(first)
    if atom in (MIN, MAX):
        return _extreme(atom, first, last)
    if atom in (STEP, SIGN) and all(factor.atom is EXP for factor in first.factors):
        return apply(atom, Term(first.number))
    if atom in (STEP, SIGN):
        return call(atom, Term(math.copysign(1, first.number), first.factors))
    return call(atom, raised(first, 1.0) if atom.is_even else first)


def _is_often_zero(term: Term) -> bool:
    """Whether it is like σ_B − σ_J or step(h). To divide by such a term is to use a protection."""
    for base, _, _ in term.factors:
        if isinstance(base, Sum):
            if all(summand.factors == summand.signs for summand in base.terms):
                return True
        elif base.atom in (MIN, MAX):
            if any(argument.number == 0 for argument in base.arguments):
                return True
        elif base.atom in (STEP, PREVIOUS):
            return True
    return False


def _quotient(top: Term, bottom: Term) -> Term:
    if top.key == bottom.key or (bottom.factors == bottom.signs and abs(bottom.number) < TINY):
        return ONE
    return call(DIVIDE, top, bottom) if _is_often_zero(bottom) else divide(top, bottom)


def _power(base: Term, exponent: Term) -> Term:
    is_protected = exponent.number < 0 and _is_often_zero(base)
    if not exponent.factors and not is_protected:
        return raised(base, exponent.number)
    if abs(base.number) >= TINY and all(factor.atom is EXP for factor in base.factors):
        return _exponential(multiply(_logarithm(base), exponent))
    return call(POWER, raised(base, 1.0), exponent)


def _exponential(exponent: Term) -> Term:
    """Numbers come out of the exponent as factors, and logarithms as powers."""
    outside, inside = [], []
    for term in summands(exponent):
        if not term.factors and abs(term.number) <= _LARGEST_SHIFT:
            outside.append(Term(math.exp(term.number)))
        elif logarithm := next(filter(_is_plain_logarithm, term.factors), None):
            assert isinstance(logarithm.base, Call)
            outside.append(_power(logarithm.base.arguments[0], term.without(logarithm)))
        else:
            inside.append(term)
    return multiply(*outside, exp_of(add(*inside)))


def _is_plain_logarithm(factor: Factor) -> bool:
    if not (isinstance(factor.base, Call) and factor.atom is LOG and factor.is_plain):
        return False
    return not _is_often_zero(factor.base.arguments[0])


def _logarithm(argument: Term) -> Term:
    """An exp comes out of the argument as a summand, and a lone power as a factor."""
    argument = raised(argument, 1.0)
    if not argument.factors:
        return apply(LOG, argument)
    if _is_often_zero(argument):
        return call(LOG, argument)
    for factor in argument.factors:
        if factor.atom is EXP:
            return add(exponent_of(factor), _logarithm(argument.without(factor)))
    power = argument.factors[0].power
    if abs(power) >= 0.25 and all(factor.power == power for factor in argument.factors):
        return scaled(call(LOG, raised(argument, 1 / power)), power)
    return call(LOG, argument)


def _extreme(operator: Operator, first: Term, second: Term) -> Term:
    for high, low in (first, second), (second, first):
        if add(high, scaled(low, -1)).is_nonnegative:
            return high if operator is MAX else low
    return call(operator, *sorted((first, second), key=lambda term: (len(term.shape), term.key)))
