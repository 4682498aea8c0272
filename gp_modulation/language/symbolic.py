"""A tree as a SymPy expression that has the tree's values, and whose text reads back as a rule."""

from collections.abc import Callable
from functools import partial
from operator import add, mul, sub, truediv
from typing import Any, NamedTuple

import sympy

from gp_modulation.language.atoms import Atom, Memory, Operator
from gp_modulation.language.intervals import interval_of, is_sign
from gp_modulation.language.language import Language
from gp_modulation.language.lowering import Plane, lower
from gp_modulation.language.operators import (
    DIVIDE,
    DOT,
    EXP,
    EXP_LIMIT,
    LOG,
    POWER,
    SQRT,
    TINY,
    magnitude,
)
from gp_modulation.language.program import Program, expand, fold, join
from gp_modulation.language.sympy_functions import FUNCTIONS, MEMORY_FUNCTIONS, number, number_of

_MERGED = 6
"""SymPy merges factors, as in exp(a)·exp(a) = exp(2a). Read back as a rule, the result may meet a
protection that no factor met. So a protection is left out only if so many factors would miss it."""


def _abs(a: Any) -> Any:
    return sympy.Abs(a, evaluate=bool(a.is_real))  # or SymPy brings in imaginary parts


_PLAIN: dict[str, Callable[..., Any]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": truediv,
    "abs": _abs,
    "min": partial(sympy.Min, evaluate=False),  # comparing takes SymPy long
    "max": partial(sympy.Max, evaluate=False),
    "pow": lambda a, p: _abs(a) ** p,
}
"""Any other operator is SymPy's function of the same name."""


def _is_plain(operator: Operator, branches: tuple[Program, ...]) -> bool:
    """Whether SymPy's own function will do for an operator that has one in `FUNCTIONS`."""
    low, high = interval_of(branches[-1])
    least, most = magnitude((low, high))
    if operator is DIVIDE:
        return is_sign(branches[1][0]) or least > TINY ** (1 / _MERGED)
    if operator is EXP:
        return most < EXP_LIMIT / _MERGED
    if operator is POWER:
        return 0 <= low == high < _MERGED
    return operator is LOG and low > TINY


class _Term(NamedTuple):
    """An expression, and the branch that it stands for."""

    expression: Any
    branch: Program


class _Expressions(NamedTuple):
    """Lowers to SymPy. Each dot product of the two vectors is a symbol."""

    plane: Plane | None

    def leaf(self, node: Any) -> _Term:
        if not isinstance(node, Atom):
            return _Term(number(node), (node,))
        if self.plane and node in self.plane.factors:
            u, v = self.plane.factors[node]
            symbol = sympy.Symbol(f"dot({u.name}, {v.name})", real=True)
            return _Term(symbol, (DOT, u, v))
        return _Term(sympy.Symbol(node.name, real=True), (node,))

    def apply(self, operator: Operator, *terms: _Term) -> _Term:
        expressions, branches = zip(*terms, strict=True)
        return _Term(_applied(operator, expressions, branches), join(operator, *branches))


def _applied(operator: Operator, arguments: tuple[Any, ...], branches: tuple[Program, ...]) -> Any:
    if isinstance(operator, Memory):
        return MEMORY_FUNCTIONS[operator](*arguments)
    # Only arithmetic stays exact. SymPy's exact tanh(20) is under 1, where the intervals have 1.
    if not operator.symbol and (value := number_of(operator, *arguments)) is not None:
        return value
    if sympy.nan in arguments and operator not in FUNCTIONS:  # Min and Max would raise an error
        return sympy.nan
    if operator in FUNCTIONS and not _is_plain(operator, branches):
        return FUNCTIONS[operator](*arguments)
    if operator is SQRT and interval_of(branches[0])[0] < 0:
        return sympy.sqrt(_abs(*arguments))
    return (_PLAIN.get(operator.name) or getattr(sympy, operator.name))(*arguments)


def to_expression(tree: Program, language: Language) -> Any:
    scalars = _Expressions(language.plane)
    found = fold(expand(tree), lambda node, *parts: lower(node, parts, scalars, language.plane))
    return found.expression
