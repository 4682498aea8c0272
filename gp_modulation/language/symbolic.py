"""A tree as a SymPy expression, with each protection written out where it can matter."""

from collections.abc import Callable
from typing import Any, NamedTuple

import sympy

from gp_modulation.language.atoms import Atom, Operator
from gp_modulation.language.intervals import protection_matters
from gp_modulation.language.language import Language
from gp_modulation.language.lowering import Plane, lower
from gp_modulation.language.operators import DOT, EXP_LIMIT, TINY
from gp_modulation.language.program import Program, expand, fold, join


def _max(a: Any, b: Any) -> Any:
    return sympy.Max(a, b, evaluate=a.is_number and b.is_number)  # comparing takes SymPy long


def _min(a: Any, b: Any) -> Any:
    return sympy.Min(a, b, evaluate=a.is_number and b.is_number)


def _cdf(a: Any) -> Any:
    return sympy.erfc(-a / sympy.sqrt(2), evaluate=False) / 2  # 2 − erfc would lose the tail


def _number(value: float) -> Any:
    is_whole = value.is_integer() and abs(value) < 1e15
    return sympy.Integer(int(value)) if is_whole else sympy.Float(value)


_PLAIN: dict[str, Callable[..., Any]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "abs": sympy.Abs,
    "min": _min,
    "max": _max,
    "step": lambda a: sympy.Heaviside(a, 0),
    "cdf": _cdf,
    "mills": lambda a: sympy.exp(-(a**2) / 2) / (sympy.sqrt(2 * sympy.pi) * _cdf(a)),
    "pow": lambda a, p: abs(a) ** p,
}
"""Any other operator is SymPy's function of the same name."""

_PROTECTED: dict[str, Callable[..., Any]] = {
    "/": lambda a, b: sympy.Piecewise((1, abs(b) < TINY), (a / b, True)),
    "sqrt": lambda a: sympy.sqrt(abs(a)),
    "exp": lambda a: sympy.exp(_min(_number(EXP_LIMIT), _max(_number(-EXP_LIMIT), a))),
    "log": lambda a: sympy.log(_max(abs(a), _number(TINY))),
    "pow": lambda a, p: sympy.Piecewise(
        (abs(a) ** p, p >= 0), (1, abs(a) < TINY), (abs(a) ** p, True)
    ),
}


class _Term(NamedTuple):
    """An expression, and the branch that it stands for."""

    expression: Any
    branch: Program


class _Expressions(NamedTuple):
    """Lowers to SymPy. Each dot product of the two vectors is a symbol."""

    plane: Plane | None

    def leaf(self, node: Any) -> _Term:
        if not isinstance(node, Atom):
            return _Term(_number(node), (node,))
        if self.plane and node in self.plane.factors:
            u, v = self.plane.factors[node]
            symbol = sympy.Symbol(f"dot({u.name}, {v.name})", real=True)
            return _Term(symbol, (DOT, u, v))
        return _Term(sympy.Symbol(node.name, real=True), (node,))

    def apply(self, operator: Operator, *terms: _Term) -> _Term:
        expressions, branches = zip(*terms, strict=True)
        if protection_matters(operator, *branches):
            function = _PROTECTED[operator.name]
        else:
            function = _PLAIN.get(operator.name) or getattr(sympy, operator.name)
        return _Term(function(*expressions), join(operator, *branches))


def to_expression(tree: Program, language: Language) -> Any:
    scalars = _Expressions(language.plane)
    found = fold(expand(tree), lambda node, *parts: lower(node, parts, scalars, language.plane))
    return found.expression
