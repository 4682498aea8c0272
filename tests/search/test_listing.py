from typing import ClassVar

import numpy as np
import pytest

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.operators import ADD, MULTIPLY, SUBTRACT
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import program_text
from gp_modulation.language.program import compute, depth
from gp_modulation.numerics.streams import derive_key
from gp_modulation.search.archive import ArchiveScheme
from gp_modulation.search.listing import small_programs
from gp_modulation.search.paper import PaperScheme
from tests.search.test_any_learner import ToySettings

X, Y, W = map(Input, "xyw")
OJA = Language({"dw": (X, Y, W)})
POINTS = dict(zip("xyw", np.random.default_rng(0).normal(size=(3, 20)), strict=True))


class OneRule(ToySettings):
    learner_language: ClassVar = OJA


def listed(kind=OneRule, language=None, **evolution):
    settings = kind(language=language or {}, evolution={"list_nodes": 7} | evolution)
    settings.resolve_language()
    return small_programs(settings), settings.run_language


def fingerprint(tree):
    return tuple(np.round(compute(tree, POINTS) + np.zeros(20), 9) + 0.0)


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


def test_every_function_is_listed_once_in_a_shortest_form():
    programs, _ = listed(language={"operators": ["+", "-", "*"]}, list_nodes=5)
    plain = [program for program in programs if 0.1 not in program]
    shortest = {fingerprint(tree): len(tree) for nodes in (5, 3, 1) for tree in all_trees(nodes)}
    assert {fingerprint(tree): len(tree) for tree in plain} == shortest
    assert len(plain) == len(shortest)


def test_the_default_list_reaches_ojas_rule_and_holds_slower_rules_too():
    programs, language = listed()
    found = set(map(fingerprint, programs))
    for text in ("y * (x - y * w)", "0.1 * x * y", "x / y", "exp(w)", "-x"):
        assert fingerprint(parse_program(text, language)) in found
    assert len(programs) == 8000


def test_several_rules_are_listed_together_within_the_limits():
    define = {"define": ["big(u) = u^99"]}
    programs, language = listed(ToySettings, define, population=100, max_depth=2, max_nodes=8)
    assert len(set(programs)) == len(programs) > 1000
    for program in programs:
        assert parse_program(program_text(program, language), language) == program
        assert len(program) <= 8 and depth(program) <= 2


def test_nothing_is_listed_unless_it_is_asked_for():
    assert listed(list_nodes=0)[0] == []


@pytest.mark.parametrize("scheme", [PaperScheme, ArchiveScheme])
def test_generation_0_holds_a_listed_program_that_is_perfect(scheme):
    class Exact:
        replicas, steps = 1, 0

        def costs(self, forest, key, replicas, first=0):
            wanted = POINTS["y"] * (POINTS["x"] - POINTS["y"] * POINTS["w"])
            return np.array([1.0 - np.allclose(compute(tree, POINTS), wanted) for tree in forest])

        def scale_of(self, program):
            return None

        def curves(self, forest, key, replicas):
            return self.costs(forest, key, replicas), np.ones((len(forest), 2))

    settings = OneRule(
        language={"operators": ["-", "*"]}, evolution={"list_nodes": 7, "population": 100}
    )
    settings.resolve_language()
    search = scheme(settings, Exact())
    first = search.step(None, 0, derive_key(1, "breed", 0))
    assert first.record(0).best_cost == pytest.approx(0, abs=1e-20)
    with np.errstate(all="raise", under="ignore"):
        assert search.step(first, 1, derive_key(1, "breed", 1)).record(1).best_size == 7
