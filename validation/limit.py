"""Theory and simulation check each other: the fast evaluator tends to the equations as N grows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gp_modulation.language.program import Program
from gp_modulation.language.rules import rule_lines
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import NAMED_RULES, perceptron_rule
from gp_modulation.perceptron.reference import reference_score
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.prediction import predict
from validation import Claim

TIMES = np.array([1, 2, 5, 10, 20])
DIMENSIONS, COMMITTEE_DIMENSIONS = (10, 100, 1000), (30, 300, 3000)
REPLICAS, TOLERANCE = 2048, 0.01
ENVIRONMENTS: list[dict[str, Any]] = [
    {"label_noise": 0.1},
    {"field_correlation": 0.9},
    {"drift": 0.05},
    {"network": "committee"},
    {"network": "committee", "label_noise": 0.1},
]
COMMITTEE_RULES = {
    "learn when outvoted": "step(-sigma_B * sigma_J)",
    "least action": "step(-sigma_B * sigma_J) * step(abs(h2) - abs(h))",
}
POLE_IN_LENGTH, OVERFLOWS_FLOAT32 = 3, 10
"""The winners whose simulation does not tend to their equations; docs/theory.md says why."""


def winners() -> list[Program]:
    return [
        perceptron_rule(line) for _, line in rule_lines(Path(__file__).with_name("winners.txt"))
    ]


def _task(dimension: int, **keys: Any) -> Task:
    return Task(dimension=dimension, examples=int(TIMES[-1]) * dimension, **keys)


def _difference(rule: Program | str, task: Task, curve: np.ndarray) -> float:
    """The largest relative difference between a simulated curve and the rule's theory."""
    theory = predict(rule, Environment.of(task), TIMES).error
    return float(np.abs(curve[TIMES * task.dimension - 1] / theory - 1).max())


def _simulated_difference(rule: Program | str, task: Task) -> float:
    program = optimal_rule(task) if isinstance(rule, str) else rule
    (score,) = Evaluator(task, Team()).scores([program], derive_key(1, "limit"), REPLICAS, (1.0,))
    return _difference(rule, task, score.curve)


def _approach(name: str, rule: Program | str, follows: bool = True, **keys: Any) -> Claim:
    dimensions = COMMITTEE_DIMENSIONS if "network" in keys else DIMENSIONS
    found = [_simulated_difference(rule, _task(dimension, **keys)) for dimension in dimensions]
    ours = f"{', '.join(f'{d:.2%}' for d in found)} at N = {', '.join(map(str, dimensions))}"
    if not follows:
        return f"{name} does not follow", f"over {TOLERANCE:.0%}", ours, found[-1] > TOLERANCE
    holds = found[-1] <= TOLERANCE and found == sorted(found, reverse=True)
    return name, f"shrinks to under {TOLERANCE:.0%}", ours, holds


def _exceptions(evolved: list[Program]) -> Iterator[Claim]:
    """With its cause taken away, each exception follows."""
    name = f"winner {POLE_IN_LENGTH}, born with |J| past its poles"
    yield _approach(name, evolved[POLE_IN_LENGTH - 1], start_length=4)
    program, task = evolved[OVERFLOWS_FLOAT32 - 1], _task(200)
    found = _difference(program, task, reference_score(program, task, 512, seed=1).curve)
    name = f"winner {OVERFLOWS_FLOAT32}, in the float64 reference"
    yield name, f"under {TOLERANCE:.0%}", f"{found:.2%} at N = 200", found <= TOLERANCE


def claims(work: Path) -> Iterator[Claim]:
    for rule in (*NAMED_RULES, "(+ 1 sigma_B)"):
        yield _approach(rule, perceptron_rule(rule))
    for keys in ENVIRONMENTS:
        place = ", ".join(f"{key} = {value}" for key, value in keys.items())
        yield _approach(f"optimal, {place}", "optimal", **keys)
        yield _approach(f"perceptron, {place}", perceptron_rule("perceptron"), **keys)
    for name, rule in COMMITTEE_RULES.items():
        yield _approach(f"{name}, in a committee", perceptron_rule(rule), network="committee")
    evolved = winners()
    for number, program in enumerate(evolved, 1):
        follows = number not in (POLE_IN_LENGTH, OVERFLOWS_FLOAT32)
        yield _approach(f"winner {number}", program, follows)
    yield from _exceptions(evolved)
