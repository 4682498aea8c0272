"""Rules at which SymPy's own functions fail. `test_agreement.py` has random ones."""

import pickle

import numpy as np
import pytest
import sympy

import gp_modulation as gpm
from gp_modulation.language.program import compute
from gp_modulation.language.sympy_functions import FUNCTIONS
from gp_modulation.perceptron.language import perceptron_rule

h, t = sympy.symbols("h t", real=True)
H, T = (grid.ravel() for grid in np.meshgrid([-1e9, -40, -2, 0, 0.5, 20, 1600], [0, 3, 1590]))
HARD = [
    "2 / (h / t)",
    "2 / (1 / h)",
    "step(min(max(0, h), h / t))",
    "step(max(0.094*h - 149.6, 149.09 - 0.0942*t))",
    "mills(h)",
    "h + sqrt(log(tanh(20)))",
    "log(cdf(h * t / 20))",
    "exp(h) * exp(h)",
    "exp(20 * tanh(h)) * exp(20 * tanh(h))",
    "1 / (1e-7 + h^2) / (1e-7 + t^2)",
    "pow(0.01 + h^2, -8) + pow(tanh(h), 200)",
]


@pytest.mark.parametrize("rule", HARD)
def test_it_has_the_rules_values_and_reads_back(rule):
    expected = pytest.approx(compute(perceptron_rule(rule), {"h": H, "t": T}), rel=1e-9, abs=0)
    expression = gpm.to_sympy(rule)
    assert [float(expression.subs(h, a).subs(t, b)) for a, b in zip(H, T, strict=True)] == expected
    for modules in (None, "numpy"):
        assert sympy.lambdify((h, t), expression, modules)(H, T) == expected
    assert list(map(sympy.lambdify((h, t), expression, "math"), H, T)) == expected
    assert compute(perceptron_rule(gpm.render(expression)), {"h": H, "t": T}) == expected


def test_a_quotient_comes_back_as_it_was_and_keeps_fractions_exact():
    assert gpm.render(gpm.to_sympy("2 / (h / t)"), "infix") == "2 / (h / t)"
    assert gpm.to_sympy("2 / (h / t)").subs({h: 3, t: 1}) == sympy.Rational(2, 3)


def test_an_overflow_is_infinite_as_in_the_engine():
    assert gpm.to_sympy("min(h, pow(t, t)) + tanh(pow(t, t))").subs(t, 150.5).subs(h, 3) == 4
    assert gpm.to_sympy("max(h, sin(pow(150.5, 150.5)))") is sympy.nan


@pytest.mark.parametrize("function", FUNCTIONS.values())
def test_a_function_agrees_with_its_formula_and_its_slope(function):
    expression = function(*(h, t)[: function.operator.arity])
    plain = expression.rewrite(sympy.Piecewise)
    assert not plain.has(function) and pickle.loads(pickle.dumps(expression)) == expression
    for point in ({h: a, t: b} for a in (-35.0, -0.7, 0.0, 0.6, 35.0) for b in (-1.5, 0.0, 2.0)):
        assert float(plain.subs(point)) == pytest.approx(float(expression.subs(point)), rel=1e-9)
    rise = expression.subs({h: 0.600001, t: 2}) - expression.subs({h: 0.599999, t: 2})
    assert float(expression.diff(h).subs({h: 0.6, t: 2})) == pytest.approx(float(rise) / 2e-6)


def test_sympys_printers_know_the_functions():
    expression = gpm.to_sympy("exp(h)^2 / t")
    assert sympy.latex(expression) == r"\left[\frac{{\exp^{*}\left(h\right)}^{2}}{t}\right]^{*}"
    for printer in (sympy.ccode, sympy.julia_code, sympy.octave_code):
        assert "30" in printer(expression) and "div" not in printer(expression)


@pytest.mark.parametrize("rule", ["2 / (h / t)", "step(min(h, 1 / t))", "pow(h, 1 - t)"])
def test_the_form_in_sympys_own_functions_reads_back_too(rule):
    inputs, plain = {"h": H, "t": T / 1000}, gpm.to_sympy(rule).rewrite(sympy.Piecewise)
    expected = compute(perceptron_rule(rule), inputs)
    assert compute(perceptron_rule(str(plain)), inputs) == pytest.approx(expected)
