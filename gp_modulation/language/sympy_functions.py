"""The operators that SymPy lacks, as functions of its own kind. Their names read back as rules.

They are not written out in SymPy's functions, because it rearranges a `Piecewise` or `Heaviside`
within another until it divides by 0 or never ends, and because a quotient of tails underflows.
"""

from typing import Any, ClassVar

import numpy as np
import sympy

from gp_modulation.language import memory, operators
from gp_modulation.language.atoms import Operator
from gp_modulation.language.operators import EXP_LIMIT, TINY


def number(value: float) -> Any:
    is_whole = value.is_integer() and abs(value) < 1e15
    return sympy.Integer(int(value)) if is_whole else sympy.Float(value)


def number_of(operator: Operator, *arguments: Any) -> Any:
    """The operator's value, or None unless all its arguments are numbers."""
    if not all(argument.is_number for argument in arguments):
        return None
    return number(float(_values(operator, *arguments)))


def _values(operator: Operator, *arguments: Any) -> Any:
    with np.errstate(all="ignore"):
        return operator.float64(*(np.asarray(argument, float) for argument in arguments))[()]


class _Function(sympy.Function):
    """Its numbers come from the operator itself, and all else from its formula."""

    operator: ClassVar[Operator]
    is_real = True

    @staticmethod
    def formula(*arguments: Any) -> Any:
        """In SymPy's own functions."""
        raise NotImplementedError

    @classmethod
    def _imp_(cls, *values: Any) -> Any:
        """What `lambdify` calls."""
        return _values(cls.operator, *values)

    @classmethod
    def eval(cls, *arguments: Any) -> Any:
        return number_of(cls.operator, *arguments)

    def fdiff(self, argindex: int = 1) -> Any:
        symbols = sympy.symbols(f"a:{len(self.args)}", cls=sympy.Dummy, real=True)
        slope = self.formula(*symbols).diff(symbols[argindex - 1])
        return slope.xreplace(dict(zip(symbols, self.args, strict=True)))

    def _eval_rewrite_as_Piecewise(self, *arguments: Any, **_: Any) -> Any:
        return self.formula(*arguments)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        template = self.operator.protected_latex or self.operator.latex
        text = template % tuple(map(printer._print, self.args))
        return text if exp is None else f"{{{text}}}^{{{exp}}}"

    def _as_code(self, printer: Any) -> str:
        return f"({printer._print(self.formula(*self.args))})"

    _ccode = _cxxcode = _fcode = _javascript = _julia = _mcode = _octave = _rcode = _as_code


class div(_Function):
    operator = operators.DIVIDE

    @staticmethod
    def formula(a: Any, b: Any) -> Any:
        return sympy.Piecewise((1, abs(b) < TINY), (a / b, True))

    @classmethod
    def eval(cls, a: Any, b: Any) -> Any:
        """A number as the divisor settles the matter, and fractions stay exact."""
        if b.is_number:
            return sympy.Integer(1) if abs(float(b)) < TINY else a / b
        return None


class safe_exp(_Function):
    operator = operators.EXP
    is_positive = True

    @staticmethod
    def formula(a: Any) -> Any:
        limit = number(EXP_LIMIT)
        return sympy.exp(sympy.Piecewise((-limit, a < -limit), (limit, a > limit), (a, True)))


class safe_log(_Function):
    operator = operators.LOG

    @staticmethod
    def formula(a: Any) -> Any:
        return sympy.Piecewise((sympy.log(TINY), abs(a) < TINY), (sympy.log(abs(a)), True))


class pow(_Function):
    operator = operators.POWER
    is_nonnegative = True

    @staticmethod
    def formula(a: Any, p: Any) -> Any:
        return sympy.Piecewise((1, (abs(a) < TINY) & (p < 0)), (abs(a) ** p, True))


class step(_Function):
    operator = operators.STEP
    is_nonnegative = True

    @staticmethod
    def formula(a: Any) -> Any:
        return sympy.Piecewise((1, a > 0), (0, True))


class cdf(_Function):
    operator = operators.CDF
    is_nonnegative = True

    @staticmethod
    def formula(a: Any) -> Any:
        return sympy.erfc(-a / sympy.sqrt(2), evaluate=False) / 2  # 2 − erfc would lose the tail


class mills(_Function):
    operator = operators.MILLS
    is_nonnegative = True

    @staticmethod
    def formula(a: Any) -> Any:
        return sympy.exp(-(a**2) / 2) / (sympy.sqrt(2 * sympy.pi) * cdf.formula(a))

    def fdiff(self, argindex: int = 1) -> Any:
        return -self * (self.args[0] + self)


class _Memory(sympy.Function):
    """It has no formula, and is no number even where its arguments are."""

    operator: ClassVar[Operator]
    is_real = True
    is_number = False

    @classmethod
    def _imp_(cls, *sequences: Any) -> Any:
        return _values(cls.operator, *sequences)

    def _eval_evalf(self, precision: int) -> None:
        return None


class average(_Memory):
    operator = memory.AVERAGE


class previous(_Memory):
    operator = memory.PREVIOUS


FUNCTIONS = {function.operator: function for function in _Function.__subclasses__()}
MEMORY_FUNCTIONS = {function.operator: function for function in _Memory.__subclasses__()}
