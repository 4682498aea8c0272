"""Tasks and programs that between them reach every line of the GPU's kernels."""

from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from tests.support import forest_of

KEY = derive_key(1, "test")

ENVIRONMENTS = {
    "paper": {},
    "normal": {"inputs": "normal", "dimension": 3},
    "large": {"inputs": "normal", "dimension": 10**5, "start_length": 2.0},
    "label_noise": {"label_noise": 0.2, "objective": "mean"},
    "field_noise": {"field_correlation": 0.8},
    "drift": {"drift": 0.5, "objective": "final"},
    "switch": {"switch_at": (2, 4)},
    "committee": {"network": "committee", "dimension": 9},
    "noisy_committee": {
        "network": "committee",
        "dimension": 12,
        "label_noise": 0.1,
        "inputs": "normal",
    },
}

EVERY_OPERATION = (
    "min(exp(h), 2) + max(log(h), -1) * step(sigma_J * sigma_B) - tanh(dot(J, S) - 0.5) "
    "+ cdf(h) / dot(S, S) + 0.1 / (1 + mills(h)) + (1 - abs(h)) * sqrt(dot(J, J)) "
    "+ sin(3 * t) * cos(x) + sign(h) * erf(h) + Q^0.3 + 0.7^h"
)


def probes(task):
    """The task's own optimum, a rule with every operation, and one that kills some students."""
    rules = [EVERY_OPERATION, "exp(30 * h) * 1e6"] + ["h2 - 2 * h3 * sigma_J"] * (task.units > 1)
    return [optimal_rule(task), *map(perceptron_rule, rules)]


def crowded(terms):
    """A rule that holds this many values at once: their maximum over their sum."""
    values = [f"(+ h {index + 1.5})" for index in range(terms)]

    def join(operator, items):
        if len(items) == 1:
            return items[0]
        half = len(items) // 2
        return f"({operator} {join(operator, items[:half])} {join(operator, items[half:])})"

    return perceptron_rule(f"(/ {join('max', values)} {join('+', values)})")


def sums(device, task, programs, replicas, first=0, curves=True):
    evaluator = Evaluator(task, Team(1, device=device))
    return evaluator.sums(forest_of(programs), KEY, replicas, first, curves, paired=True)
