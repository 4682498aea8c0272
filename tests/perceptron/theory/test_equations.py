"""The equations beside the fast evaluator, which shares no code with them but the parser."""

import numpy as np
import pytest

from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.equations import Equations, optimal
from gp_modulation.perceptron.theory.history import follow

TIMES = np.array([1, 2, 5])
N = 600


def theory(rule, task):
    return follow(Equations(rule, Environment.of(task)), until=5).at(TIMES)


@pytest.mark.parametrize(
    ("rule", "keys"),
    [
        ("perceptron", {}),
        ("(+ 1 sigma_B)", {}),
        ("step(0.5 - sigma_B * h) + h / 4", {}),
        ("exp(-sigma_B * dot(J + S / 500, S))", {"start_length": 2}),
        ("adatron", {"label_noise": 0.1}),
        ("optimal", {"label_noise": 0.1}),
        ("optimal", {"field_correlation": 0.9}),
        ("optimal", {"drift": 0.1}),
        ("optimal", {"network": "committee", "label_noise": 0.05}),
        ("step(-sigma_B * sigma_J)", {"network": "committee"}),
        ("exp(-h2 * h3 / 4) * step(-sigma_B * h)", {"network": "committee"}),
    ],
)
def test_a_large_simulation_follows_the_equations_and_not_hebbs(rule, keys):
    task = Task(dimension=N, examples=5 * N, **keys)
    program = optimal_rule(task) if rule == "optimal" else perceptron_rule(rule)
    (score,) = Evaluator(task, Team(1)).scores([program], np.uint64(1), 1024)
    simulated = pytest.approx(score.curve[TIMES * N - 1], rel=0.015)
    assert theory(optimal if rule == "optimal" else program, task) == simulated
    assert theory(perceptron_rule("hebb"), task) != simulated


def test_a_committees_two_quadratures_agree():
    task, rule = Task(dimension=9, network="committee"), "step(-sigma_B * sigma_J) + 0.1"
    with_fields = theory(perceptron_rule(f"{rule} + (h2 - h2)"), task)
    assert with_fields == pytest.approx(theory(perceptron_rule(rule), task), rel=3e-4)
