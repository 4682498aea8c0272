"""The search needs only a language and a scorer. This one has two rules, and no learner at all."""

from typing import ClassVar

import numpy as np
import pytest

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import program_text
from gp_modulation.language.program import compute, trees
from gp_modulation.numerics.streams import derive_key
from gp_modulation.search.archive import ArchiveScheme
from gp_modulation.search.paper import PaperScheme
from gp_modulation.search.settings import SearchSettings

A, B, C = Input("a"), Input("B"), Input("b")
TOY = Language({"first": (A, B), "second": (B, C)})


class ToySettings(SearchSettings):
    experiment: str = "toy"
    learner_language: ClassVar = TOY


class Regression:
    """The first rule should be a·B, and the second B + b."""

    replicas, glance, steps = 8, 4, 0

    def curves(self, forest, key, replicas, first=0):
        a, big, small = np.random.default_rng(int(key)).normal(size=(first + replicas, 3))[first:].T
        inputs, losses = {"a": a, "B": big, "b": small}, []
        for program in forest:
            errors = zip(trees(program), (a * big, big + small), strict=True)
            losses.append([np.fmin(abs(compute(t, inputs) - y), 9).mean() for t, y in errors])
        costs = 0.01 + np.sum(losses, axis=1)
        return costs, np.column_stack((costs, costs))

    def scale_of(self, program):
        return None

    def costs(self, forest, key, replicas, first=0):
        return self.curves(forest, key, replicas, first)[0]


@pytest.mark.parametrize("scheme", [PaperScheme, ArchiveScheme])
def test_a_scheme_finds_both_rules_and_keeps_each_to_its_own_inputs(scheme):
    evolution = {"population": 150, "start_depths": [1, 2], "max_nodes": 24}
    settings = ToySettings(language={"operators": ["+", "-", "*"]}, evolution=evolution)
    settings.resolve_language()
    search, state = scheme(settings, Regression()), None
    for generation in range(12):
        state = search.unpack(
            search.step(state, generation, derive_key(1, "breed", generation)).pack()
        )
        for program in state.population.forest:
            assert parse_program(program_text(program, TOY), TOY) == program
    record = state.record(11)
    assert record.best_cost == pytest.approx(0.01)
    assert record.best_program.startswith("first = ") and ", second = " in record.best_program
