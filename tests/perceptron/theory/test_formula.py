import numpy as np

from gp_modulation.language.program import compute
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.theory.formula import LoweredRule
from tests.support import OPERATORS, random_programs


def test_scalars_alone_give_what_explicit_vectors_give():
    random = np.random.default_rng(1)
    J, S = random.standard_normal((2, 50, 7))
    scalars = {name: random.standard_normal((50, 1)) for name in ("h", "sigma_B", "sigma_J", "t")}
    pairs = {"J·J": J * J, "J·S": J * S, "S·S": S * S}
    products = {name: pair.sum(axis=1, keepdims=True) for name, pair in pairs.items()}

    def agreeing(products):
        with np.errstate(all="ignore"):
            return sum(
                np.allclose(
                    LoweredRule(p)(scalars | products), compute(p, scalars | {"J": J, "S": S})
                )
                for p in random_programs(200, 1, OPERATORS)
            )

    assert agreeing(products) >= 198  # a program may magnify rounding
    assert agreeing(products | {"S·S": 7.0}) < 190


def test_equal_branches_are_run_once():
    assert len(LoweredRule(perceptron_rule("exp(h) + exp(h)"))) == len(
        LoweredRule(perceptron_rule("abs(exp(h))"))
    )


def test_a_constant_rule_is_its_number():
    assert LoweredRule(perceptron_rule("2 * 3 + dot(J - J, S)"))({}) == 6
