"""Whether the fast evaluator is right on this machine."""

from typing import Any

from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.reference import reference_score
from gp_modulation.perceptron.task import Task

_REPLICAS = 4096


def self_test(team: Team) -> dict[str, Any]:
    """This rank's score of the optimal rule, and whether the reference agrees with it."""
    rule, task = perceptron_rule("variational"), Task()
    alone = Evaluator(task, Team(team.threads, device=team.device))
    (fast,) = alone.scores([rule], derive_key(1, "doctor"), _REPLICAS)
    passed = fast.agrees_with(reference_score(rule, task, _REPLICAS, 1))
    return {"cost": fast.cost, "self_test": "passed" if passed else "FAILED"}
