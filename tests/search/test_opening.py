"""The list finds a rule, whatever the signs and sizes of the learner's numbers."""

import numpy as np
import pytest

from gp_modulation.language.printers import infix
from gp_modulation.language.program import compute, numbers
from gp_modulation.numerics.streams import derive_key
from gp_modulation.search.archive import ArchiveScheme
from gp_modulation.search.entrants import Scene
from gp_modulation.search.opening import opening
from gp_modulation.search.paper import PaperScheme
from gp_modulation.search.starts import Prices, Progress, Start
from gp_modulation.search.units import Units
from tests.search.test_listing import POINTS, OneRule


class Regression:
    """The rule should be y·(x − w), where its value and its x have factors."""

    replicas, glance, steps = 1, 1, 0

    def __init__(self, of_value=1.0, of_x=1.0):
        self._of_value, self._inputs = of_value, POINTS | {"x": of_x * POINTS["x"]}

    def costs(self, forest, key, replicas, first=0):
        wanted = POINTS["y"] * (POINTS["x"] - POINTS["w"])
        errors = [self._of_value * compute(tree, self._inputs) - wanted for tree in forest]
        return 0.01 + np.fmin(np.abs(errors), 9).mean(axis=1)

    def curves(self, forest, key, replicas):
        return self.costs(forest, key, replicas), np.ones((len(forest), 2))

    def scale_of(self, program):
        return None

    def situations(self, program):
        return [self._inputs]


def settings_of(operators=("+", "-", "*")):
    evolution = {"list_nodes": 5, "population": 100}
    settings = OneRule(language={"operators": operators}, evolution=evolution)
    settings.resolve_language()
    return settings


@pytest.mark.parametrize("of_value", [1, -1, 100, -0.01])
@pytest.mark.parametrize("of_x", [1, -1, 100, 0.01])
def test_the_best_listed_program_is_the_wanted_one(of_value, of_x):
    scorer = Regression(of_value, of_x)
    programs, units = opening(settings_of(), scorer)
    assert scorer.costs(programs[:1], 0, 1) == pytest.approx(0.01), infix(programs[0])
    exponents = (-round(np.log10(abs(factor))) for factor in (of_x, of_value))
    assert units == Units((next(exponents), 0, 0), (next(exponents),))


def test_without_multiplication_nothing_is_scaled():
    programs, units = opening(settings_of(("+", "-")), Regression(100))
    assert units is None and {1.0, 0.0} >= set(numbers(sum(programs, ())))


@pytest.mark.parametrize("scheme", [PaperScheme, ArchiveScheme])
def test_generation_0_holds_the_best_listed_program(scheme):
    search = scheme(settings_of(), Regression(-100))
    first = search.step(None, 0, derive_key(1, "breed", 0))
    assert first.record(0).best_cost == pytest.approx(0.01)


def test_the_units_outlast_a_checkpoint_and_reach_new_branches():
    search = ArchiveScheme(settings_of(), Regression(of_x=100))
    state = search.unpack(search.step(None, 0, derive_key(1, "breed", 0)).pack())
    assert state.units == Units((-2, 0, 0), (0,))
    idle = state.members()[0]._replace(program=(1.0,))
    key, lenders = derive_key(1, "breed", 1), search._forest([idle])
    children, scene = [], Scene(1, {}, lenders, Prices(0.0, 0.0), state.units)
    search._entrants._raced = lambda scene, elites, brood, *_: children.extend(brood) or []
    search._entrants.edited(scene, key, 100, Start([idle], Progress(1)))
    with_x = [text for text in map(infix, children) if "x" in text and text != "x"]
    assert with_x and all(text.count("x") == text.count("0.01 * x") for text in with_x)
