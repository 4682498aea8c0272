import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import compute
from gp_modulation.language.protections import (
    OTHER_PROTECTIONS,
    guarded,
    poles,
    reprotected,
    roughly_reprotected,
)
from tests.support import forest_of, programs, random_programs, random_terminals

G, W = Input("g"), Input("w")
LANGUAGE = Language({"dw": (G, W)}, PROBLEM_OPERATORS)


def read(text):
    return parse_program(text, LANGUAGE)


@pytest.mark.parametrize("text", ["3 / g", "log(g)", "pow(g, -0.5)", "pow(g, w - 3)"])
@pytest.mark.parametrize("other", OTHER_PROTECTIONS)
def test_other_protections_change_a_value_at_zero_and_nowhere_else(text, other):
    inputs = {"g": np.array([0, 1e-6, -0.3, 7]), "w": 1.0}
    same = compute(read(text), inputs) == compute(reprotected(read(text), other), inputs)
    assert same.tolist() == [False, True, True, True]


@given(programs(st.floats(0.1, 3)))
def test_a_program_stays_well_formed_under_other_protections(program):
    inputs = random_terminals()
    assert np.shape(compute(reprotected(program), inputs)) == np.shape(compute(program, inputs))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("g / sqrt(g)", [G]),
        ("sign(g) * sqrt(g)", []),
        ("g * log(g)", []),
        ("exp(0.1 * log(g))", [G]),
        ("pow(g, 0.1)", []),
        ("1 / (g * w)", [G, W]),
        ("g / (1 + w * w)", []),
        ("g / sqrt(average(g * g, 0.1))", [G]),
        ("g / (1e-8 + sqrt(average(g * g, 0.1)))", []),
    ],
)
def test_a_pole_is_where_a_protection_decides_the_value(text, expected):
    assert poles(read(text), LANGUAGE) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("w / sqrt(g) + g / (w - 1)", "w / (0.5 + sqrt(g)) + g / (w - 1)"),
        ("log(g) / w", "log(0.5 + abs(g)) / w"),
        ("g / sqrt(average(g * g, 0.1))", "g / (0.5 + sqrt(average(g * g, 0.1)))"),
    ],
)
def test_a_guard_goes_only_where_the_input_makes_a_zero(text, expected):
    assert guarded(read(text), [G], 0.5) == read(expected)


def test_a_forest_is_reprotected_like_its_programs():
    programs = random_programs(50, seed=1)
    expected = list(map(reprotected, programs))
    assert list(roughly_reprotected(forest_of(programs))) == expected != programs
