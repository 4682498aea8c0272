"""The perceptron model's reference values, from both evaluators.

The values come from explicit float64 vectors and 100,000 replicas.
"""

import math
from collections.abc import Iterator
from pathlib import Path

from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.reference import reference_score
from gp_modulation.perceptron.task import Task
from gp_modulation.scoring.score import Score

# Fitness, its standard error, and e_g at the ages below.
TABLE = {
    "hebb": (-733.5, 0.4, 0.2700, 0.1498, 0.1148),
    "perceptron": (-847.1, 0.4, 0.3100, 0.1715, 0.1352),
    "adatron": (-940.8, 0.7, 0.4018, 0.1986, 0.1243),
    "(abs (- h sigma_B))": (-613.1, 0.3, 0.2766, 0.1248, 0.0877),
    "(/ 1 (+ 1 (exp (* (* h sigma_B) (* 3 (dot J J))))))": (-574.6, 0.3, 0.2618, 0.1161, 0.0833),
    "variational": (-529.4, 0.3, 0.2589, 0.1094, 0.0693),
}
NOISY_TABLE = {"hebb": (-884.5, 0.8), "variational": (-999.4, 1.0), "bound": (-769.7, 0.7)}
AGES = (11, 55, 100)


def matches(score: Score, row: tuple[float, ...]) -> bool:
    """Within four combined standard errors. One student's e_g spreads by under 0.4 of its mean."""
    fitness, error, *curve = row
    spread = 0.4 * math.sqrt(1 / score.replicas + 1e-5)
    return abs(score.fitness - fitness) <= 4 * math.hypot(error, score.standard_error) and all(
        abs(score.curve[age - 1] / value - 1) <= 4 * spread
        for age, value in zip(AGES, curve, strict=False)
    )


def claims(work: Path) -> Iterator[tuple[str, str, str, bool]]:
    for task, table in ((Task(), TABLE), (Task(label_noise=0.1), NOISY_TABLE)):
        for rule, row in table.items():
            program = optimal_rule(task) if rule == "bound" else perceptron_rule(rule)
            (fast,) = Evaluator(task, Team()).scores([program], derive_key(1, "model"), 10**6)
            slow = reference_score(program, task, 30_000, seed=1)
            for name, score in (("fast", fast), ("reference", slow)):
                yield (
                    f"{rule:.24} at label noise {task.label_noise:g}, {name}",
                    f"{row[0]} ± {row[1]}",
                    f"{score.fitness:.1f} ± {score.standard_error:.1f}",
                    matches(score, row),
                )
