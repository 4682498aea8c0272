from typing import ClassVar

import numpy as np
import pytest

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS, numbers_kept
from gp_modulation.language.operators import ADD, MULTIPLY, SUBTRACT
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import program_text
from gp_modulation.language.program import compute
from gp_modulation.search.listing import shapes
from tests.search.test_any_learner import ToySettings

X, Y, W = map(Input, "xyw")
OJA = Language({"dw": (X, Y, W)})
POINTS = dict(zip("xyw", np.random.default_rng(0).normal(size=(3, 20)), strict=True))


class OneRule(ToySettings):
    learner_language: ClassVar = OJA


class Remembering(ToySettings):
    learner_language: ClassVar = Language({"dw": (X, Y, W)}, PROBLEM_OPERATORS)


def listed(kind=OneRule, language=None, **evolution):
    settings = kind(language=language or {}, evolution={"list_nodes": 7} | evolution)
    settings.resolve_language()
    return shapes(settings, 3000), settings.run_language


def all_trees(nodes):
    if nodes == 1:
        return [(X,), (Y,), (W,), (1.0,), (0.0,)]
    pairs = [
        (a, b)
        for n in range(1, nodes - 1, 2)
        for a in all_trees(n)
        for b in all_trees(nodes - 1 - n)
    ]
    return [(operator, *a, *b) for operator in (ADD, SUBTRACT, MULTIPLY) for a, b in pairs]


def shape(tree):
    values = compute(tree, POINTS) + np.zeros(20)
    return tuple(np.round(values / (abs(values).max().round(12) or 1), 9) + 0.0)


def test_every_shape_is_listed_once_and_with_either_sign():
    programs, _ = listed(language={"operators": ["+", "-", "*"]}, list_nodes=5)
    trees = [tree for nodes in (1, 3, 5) for tree in all_trees(nodes)]
    wanted = {shape(form) for tree in trees for form in (tree, (SUBTRACT, 0.0, *tree))}
    assert set(map(shape, programs)) == wanted and len(programs) == len(wanted)


def test_the_default_list_reaches_ojas_rule_in_any_convention():
    programs, language = listed()
    found = set(map(shape, programs))
    for text in ("y * (x - y * w)", "y * (y * w - x)", "-y * (x + y * w)", "x / y", "-exp(w)"):
        assert shape(parse_program(text, language)) in found


def test_several_rules_are_listed_together():
    programs, language = listed(ToySettings)
    assert len(set(programs)) == len(programs) == 3000
    for program in programs:
        assert parse_program(program_text(program, language), language) == program


@pytest.mark.parametrize("memory", [0, 1, 2])
def test_a_baseline_times_a_trace_is_listed_if_the_rule_may_keep_two_numbers(memory):
    programs, language = listed(Remembering, {"memory": memory})
    three_factors = parse_program("(w - average(w, 0.1)) * average(x * y, 0.3)", language)
    assert (three_factors in programs) == (memory == 2)
    assert max(map(numbers_kept, programs)) == memory


def test_nothing_is_listed_unless_it_is_asked_for():
    assert listed(list_nodes=0)[0] == []
