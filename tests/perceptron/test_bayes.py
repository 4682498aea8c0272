import numpy as np
import pytest

from gp_modulation.common.errors import InputError, Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bayes import bayes_score
from gp_modulation.perceptron.language import BAYES_LEARNERS
from gp_modulation.perceptron.task import Task

REFERENCE = {"bayes-scalar": -527.4, "bayes-full": -418.9}


@pytest.mark.parametrize("name", BAYES_LEARNERS)
def test_a_learner_meets_its_reference_and_not_one_that_is_2_percent_off(name):
    score = bayes_score(name, Task(), 10_000, 1, Team(1))
    spread = 4 * np.hypot(score.standard_error, 0.5)
    assert abs(score.fitness - REFERENCE[name]) < spread
    assert abs(score.fitness - 1.02 * REFERENCE[name]) > spread
    assert score.cost == pytest.approx(score.curve @ np.arange(1, 101))


def test_the_score_depends_on_the_seed_and_not_on_the_threads():
    def fitness(seed, threads):
        return bayes_score("bayes-full", Task(examples=5), 3000, seed, Team(threads)).fitness

    assert fitness(1, 1) == fitness(1, 3) != fitness(2, 1)


def test_a_long_life_keeps_learning():
    score = bayes_score("bayes-full", Task(dimension=3, examples=10_000), 8, 1, Team(1))
    assert 0 < score.curve[-1] < score.curve[999] < 0.01


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"label_noise": 0.1}, "defined only"),
        ({"field_correlation": 0.9}, "defined only"),
        ({"drift": 0.1}, "defined only"),
        ({"switch_at": [5]}, "defined only"),
        ({"network": "committee", "dimension": 9}, "defined only"),
        ({"dimension": 2001}, "at most 2,000"),
        ({"dimension": 1000, "examples": 10_000}, "replicas to at most 10$"),
    ],
)
def test_a_task_outside_its_definition_or_limits_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        bayes_score("bayes-full", Task(**keys), 64, 1, Team(1))


def test_a_halt_stops_a_life_at_once():
    team = Team(1, halt=Halt(bytearray([15])))
    with pytest.raises(Stopped):
        bayes_score("bayes-scalar", Task(examples=10**6), 1000, 1, team)
