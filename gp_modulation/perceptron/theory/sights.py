"""The paper's eq. 9: the best rule for each restricted sight.

A is surprise, B is performance (ρ and J), and C is the rest, which may or may not hold |h|.
With B, the best rule is the optimal one averaged over what it cannot see. Without B, one
function must serve at every age, and only a search finds it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import minimize

from gp_modulation.common.errors import Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.theory import equations, quadrature
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.equations import Examples, Gain, Student, normal
from gp_modulation.perceptron.theory.prediction import Prediction, predict

HORIZON = 100.0
_PAPER = Environment()
_KNOTS = np.array([0, 0.03, 0.06, 0.12, 0.25, 0.5, 1, 2, 4])
_NUDGE = 1e-6


@dataclass(frozen=True)
class Sight:
    """The best rule that sees only some of what a rule could."""

    sees: str
    sees_field: bool
    """Whether C holds |h|."""
    description: str
    program: str | None
    """The rule in infix, where it needs no ρ and so is a program."""
    prediction: Prediction

    @property
    def name(self) -> str:
        return f"{self.sees} {'with' if self.sees_field else 'without'} |h|"


def _performance(student: Student, _: Examples) -> float:
    return math.sqrt(2 / math.pi) * student.sine**2 / student.overlap


def _performance_and_field(student: Student, examples: Examples) -> np.ndarray:
    width = student.sine / student.overlap
    return 2 * width * normal(examples.u / width)


def _performance_and_surprise(student: Student, examples: Examples) -> np.ndarray:
    chance = np.where(examples.u < 0, student.error, 1 - student.error)
    return _performance(student, examples) / (2 * chance)


def costs(modulations: np.ndarray, u: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The cost of each row of values of F at the nodes u.

    All share the solver's steps, so the differences between their costs are smooth.
    """

    def rates(log_t: float, state: np.ndarray) -> np.ndarray:
        student, t = Student.at(*state.reshape(3, -1, 1)[:2]), math.exp(log_t)
        examples = equations.perceptron_examples(_PAPER, student, u)
        averages = equations.terms(student, examples, modulations / student.length) @ weights
        change = equations.velocity(_PAPER, student, averages[..., None])
        return t * np.concatenate((change.ravel(), t * student.error.ravel()))

    start = np.repeat([0, math.log(_PAPER.start_length), 0], len(modulations))
    span = math.log(1e-8), math.log(HORIZON)
    end = solve_ivp(rates, span, start, "LSODA", rtol=1e-6, atol=1e-6).y[:, -1]
    return end[-len(modulations) :]


def _best_values(
    shape: Callable[[np.ndarray, np.ndarray], np.ndarray], start: np.ndarray, halt: Halt | None
) -> np.ndarray:
    """The non-negative parameters for which F = shape(u, parameters) costs least."""
    side = np.append(_KNOTS, 7)
    u, weights = quadrature.gauss(np.union1d(-side, side), 4)

    def cost_and_gradient(roots: np.ndarray) -> tuple[float, np.ndarray]:
        if halt and halt.reason:
            raise Stopped(f"stopped by {halt.reason}")
        trials = np.vstack((roots, roots + _NUDGE * np.eye(len(roots))))
        cost = np.log(costs(np.array([shape(u, trial**2) for trial in trials]), u, weights))
        return cost[0], (cost[1:] - cost[0]) / _NUDGE

    found = minimize(cost_and_gradient, np.sqrt(start), jac=True, options={"gtol": 1e-3})
    return found.x**2


def _best_fixed(field: str, knots: np.ndarray, fold: Callable, halt: Halt | None) -> str:
    """The best rule that is linear between the knots, as a function of field = fold(u)."""
    start = np.exp(-np.maximum(fold(knots), 0))
    values = _best_values(lambda u, values: np.interp(fold(u), knots, values), start, halt)
    ramps = (
        f"{rise / (high - low):+.6g} * (min(max({field}, {low:g}), {high:g}) - {low:g})"
        for rise, (low, high) in zip(np.diff(values), pairwise(knots), strict=True)
    )
    return f"{values[0]:.6g} {' '.join(ramps)}"


def _best_weights(halt: Halt | None) -> str:
    (right,) = _best_values(lambda u, values: np.where(u < 0, 1, values), np.array([0.1]), halt)
    return f"max(step(-(sigma_B * h)), {right:.6g})"


def restricted_optima(halt: Halt | None = None) -> list[Sight]:
    """C, BC, AC and ABC without |h|, and then with it. Costs run up to `HORIZON`."""
    of_size = _best_fixed("abs(h)", _KNOTS, np.abs, halt)
    of_surprise = _best_fixed("sigma_B * h", np.union1d(-_KNOTS, _KNOTS), np.positive, halt)
    rules: list[tuple[str, bool, str, str | Gain]] = [
        ("C", False, "Hebb", "1"),
        ("BC", False, "J√(2/π)(1−ρ²)/ρ", _performance),
        ("AC", False, "best weights for right and wrong", _best_weights(halt)),
        ("ABC", False, "J(1−ρ²)/(√(2π)ρp)", _performance_and_surprise),
        ("C", True, "best fixed F(|h|)", of_size),
        ("BC", True, "2Jλφ(h/λ)", _performance_and_field),
        ("AC", True, "best fixed F(σ_B·h)", of_surprise),
        ("ABC", True, "optimal", equations.optimal),
    ]
    sights = []
    for sees, sees_field, description, rule in rules:
        # What the search found is scored afresh, as any user's program would be.
        program, runnable = (rule, perceptron_rule(rule)) if isinstance(rule, str) else (None, rule)
        prediction = predict(runnable, _PAPER, halt=halt)
        sights.append(Sight(sees, sees_field, description, program, prediction))
    return sights


def ranking(sights: list[Sight]) -> str:
    """The sights by rising fitness, in the form of eq. 9. Costs tie if four digits do."""
    cost = {sight.sees: f"{sight.prediction.cost:.4g}" for sight in sights}
    order = sorted(cost, key=lambda sees: -float(cost[sees]))
    signs = ("=" if cost[a] == cost[b] else "<" for a, b in pairwise(order))
    return order[0] + "".join(
        f" {sign} {sees}" for sign, sees in zip(signs, order[1:], strict=True)
    )
