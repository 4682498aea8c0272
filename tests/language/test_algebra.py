from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gp_modulation.language import algebra
from gp_modulation.language.intervals import interval_of
from gp_modulation.language.printers import infix, lisp
from gp_modulation.language.program import compute
from gp_modulation.perceptron.language import PERCEPTRON, perceptron_rule
from tests.support import OPERATORS, agreement, programs, random_programs, random_terminals

TERMINALS = random_terminals()
tidy = partial(algebra.tidy, language=PERCEPTRON)
NUMBERS = st.sampled_from([0.0, 1.0, -1.0, 0.5, -2.0, 40.0])


@settings(max_examples=400)
@given(programs(NUMBERS, depth=3))
def test_tidying_keeps_the_values_and_bounds_hold_them(program):
    values, (low, high) = compute(program, TERMINALS), interval_of(program)
    assert agreement(compute(tidy(program), TERMINALS), values, 1e-7) == 1
    assert low <= np.min(values) and np.max(values) <= high


@given(programs())
def test_any_numbers_tidy_into_a_valid_program_that_is_no_larger(program):
    short = tidy(program)
    assert len(short) <= len(program) and perceptron_rule(lisp(short)) == short


def test_large_random_programs_keep_their_values():
    trees = random_programs(400, 4) + random_programs(200, 5, OPERATORS)
    shares = [agreement(compute(tidy(p), TERMINALS), compute(p, TERMINALS), 1e-5) for p in trees]
    # A few programs amplify rounding, as in the root of a difference that should be 0.
    assert np.mean(np.array(shares) >= 0.9) > 0.99


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("h / h + 2 * 3", "7"),
        ("h + sigma_B - h + h * 0", "sigma_B"),
        ("sigma_B * h / sigma_B", "h"),
        ("abs(abs(exp(h)))", "exp(h)"),
        ("sqrt(abs(-1 * sigma_J * h))", "sqrt(h)"),
        ("sqrt(h) * sqrt(h)", "abs(h)"),
        ("dot(J + S - S, J + J)", "2 * dot(J, J)"),
        ("h / 1e-13", "1"),
        ("cos(-sigma_B * h) + abs(Q) * sign(2)", "cos(h) + Q"),
        ("max(abs(h), -1)", "abs(h)"),
        ("log(exp(sigma_B))", "sigma_B"),
    ],
)
def test_what_can_go_goes(text, short):
    assert infix(tidy(perceptron_rule(text))) == short


@pytest.mark.parametrize("text", ["exp(log(h))", "log(exp(h))", "0 / h", "exp(h) * exp(dot(J, S))"])
def test_what_a_protection_keeps_apart_stays(text):
    assert tidy(perceptron_rule(text)) == perceptron_rule(text)
