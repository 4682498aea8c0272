import numpy as np
import pytest

from gp_modulation.backprop.genes import genotype
from gp_modulation.backprop.layout import lay_out
from gp_modulation.backprop.measures import is_unused, measure, solving_age
from gp_modulation.backprop.settings import Learning
from gp_modulation.backprop.trainer import Trainer
from gp_modulation.parallel.team import Team
from gp_modulation.tables.mappings import what

GOOD = {"iw_ih": 2, "iw_ho": 0.1, "eta_ih": 2, "eta_ho": 0.5}


def measured(cost, **genes):
    trainer = Trainer(lay_out(what(), Learning(cost=cost)), 20, Team(1))
    return measure(trainer, np.tile(genotype(genes), (20, 1)), seed=1).as_json()


def test_the_solving_age_is_the_median_first_age_without_errors():
    by_network = [[0, 4, 4], [4, 0, 4], [4, 4, 0], [4, 4, 4], [4, 4, 4]]
    assert solving_age(np.transpose(by_network[:3])) == 2
    assert solving_age(np.transpose(by_network[1:])) == 3  # exactly half get there
    assert solving_age(np.transpose(by_network[2:])) is None


@pytest.mark.parametrize(
    ("age", "without", "unused"), [(9, 10, True), (9, 11, False), (9, None, False), (None, 9, None)]
)
def test_an_offset_is_unused_if_losing_it_costs_at_most_a_year(age, without, unused):
    assert is_unused(age, without) is unused


def test_a_population_that_learns_has_no_stuck_share():
    result = measured("ce", **GOOD)
    assert result["solving_age"] < 20
    assert result["stuck_share"] is None
    assert len(result["errors_by_age"]) == 30
    assert result["errors_by_age"][0] > result["errors_by_age"][-1] == 0


def test_saturated_outputs_are_stuck_and_undecided_ones_are_not():
    saturated, undecided = measured("sse", iw_ob=1e5), measured("sse")
    assert (saturated["solving_age"], saturated["stuck_share"]) == (None, 1)
    assert (undecided["errors_by_age"][-1], undecided["stuck_share"]) == (81 * 9, 0)


def test_each_offset_that_is_on_is_taken_away_in_turn():
    scaled = GOOD | {"eta_ih": 2e-3, "eta_ho": 5e-4}
    result = measured("sse", **scaled, spo2=1e3, toff=1e-6)
    assert result["unused"] == {"spo2": False, "toff": True}
    assert result["solving_age_without"]["spo2"] is None
