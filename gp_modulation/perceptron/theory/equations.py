"""The rates at which a student's overlap and length change, averaged over the next example.

All environments share one form. Let P be the chance of the label given the student's fields,
u = σ_B h, G = (∂P/∂u)/ρ, f = F/J and s² = 1 − ρ². With ⟨·⟩ over normal fields, weighted by 2:

    dρ/dt = s²⟨G f⟩ − ρ⟨P f²⟩/2 − Dρ          d ln J/dt = ⟨P f u⟩ + ⟨P f²⟩/2

The state holds ln tan(θ/2) in place of ρ = cos θ. It keeps its precision as ρ → ±1.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from gp_modulation.language.program import Program
from gp_modulation.perceptron.language import COMMITTEE_FIELDS, TIME
from gp_modulation.perceptron.theory import quadrature
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.formula import LoweredRule

_LABELS = np.array([1.0, -1.0]).reshape(2, 1, 1, 1)
_HUGE = 1e60
"""Stands for any larger or undefined F/J. It kills the student just the same."""
_ORDERS = (12, 10, 11)
"""Of a committee's product rule. They differ, so that fields which a rule compares never tie."""
_CALL_EFFORT, _FIXED_STEPS = 2000, 60


def normal(x: Any) -> Any:
    return np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)


def unit_error(log_tangent: Any) -> Any:
    return 2 / np.pi * np.arctan(np.exp(log_tangent))


class Student(NamedTuple):
    """A student at large N, which its overlap and its length describe in full."""

    overlap: Any
    sine: Any
    """√(1 − ρ²)."""
    error: Any
    length: Any

    @classmethod
    def at(cls, log_tangent: Any, log_length: Any) -> "Student":
        sine = 1 / np.cosh(log_tangent)
        return cls(-np.tanh(log_tangent), sine, unit_error(log_tangent), np.exp(log_length))


class Examples(NamedTuple):
    """Quadrature nodes. Arrays broadcast to the shape (u₂, u₃, u)."""

    u: np.ndarray
    others: tuple[np.ndarray, ...]
    """σ_B h of a committee's other two units."""
    chance: np.ndarray
    """P."""
    slope: np.ndarray
    """G."""
    weight: np.ndarray


Gain = Callable[[Student, Examples], Any]
"""F/J of a rule that is told ρ. The student's length then has no bearing on its error."""


def optimal(student: Student, examples: Examples) -> np.ndarray:
    """The gain that makes dρ/dt greatest, in any environment."""
    return student.sine**2 / student.overlap * examples.slope / (examples.chance + 1e-300)


def _spread(environment: Environment, student: Student) -> Any:
    """The deviation of the field that labels, given h."""
    omega = environment.field_correlation
    return np.sqrt(1 - omega**2 + (omega * student.sine) ** 2)


def perceptron_examples(environment: Environment, student: Student, u: np.ndarray) -> Examples:
    kappa, steepness = environment.label_noise, environment.field_correlation
    steepness = steepness / _spread(environment, student)
    z = steepness * student.overlap * u
    chance, slope = kappa + (1 - 2 * kappa) * ndtr(z), (1 - 2 * kappa) * steepness * normal(z)
    return Examples(u, (), chance, slope, 2 * normal(u))


def _committee_examples(
    environment: Environment, student: Student, u: np.ndarray, reads_fields: bool
) -> Examples:
    if reads_fields:
        rules = [quadrature.graded(student.sine, order) for order in _ORDERS[1:]]
        units = [(v, w * normal(v), ndtr(v * student.overlap / student.sine)) for v, w in rules]
    else:
        # P is linear in each unit's own chance, so one node for each sign is exact.
        chances = np.array([1 - student.error, student.error])
        units = [(np.array([1.0, -1.0]), np.full(2, 0.5), chances)] * 2
    u2, w2, p2 = (column[:, None, None] for column in units[0])
    u3, w3, p3 = (column[:, None] for column in units[1])
    own, kappa = perceptron_examples(environment, student, u), environment.label_noise
    pivotal = p2 + p3 - 2 * p2 * p3
    chance = pivotal * own.chance + (1 - kappa) * p2 * p3 + kappa * (1 - p2) * (1 - p3)
    return Examples(u, (u2, u3), chance, pivotal * own.slope, w2 * w3 * own.weight)


def terms(student: Student, examples: Examples, gain: Any) -> np.ndarray:
    """The three integrands: G f, P f u and P f²/2s², each with its weight."""
    weighted = gain * examples.weight
    likely = weighted * examples.chance
    noise = likely * gain * (0.5 / student.sine**2)
    return np.array([weighted * examples.slope, likely * examples.u, noise])


def velocity(environment: Environment, student: Student, averages: np.ndarray) -> np.ndarray:
    """The rates of ln tan(θ/2) and ln J, from the integrals of `terms`."""
    signal, growth, noise = averages
    turning = student.overlap * (noise + environment.drift / student.sine**2) - signal
    # A unit has its share of the inputs, so it ages that much faster than t.
    return environment.units * np.array([turning, growth + student.sine**2 * noise])


class Equations:
    """One rule's rates, with an account of how finding them has gone."""

    def __init__(self, rule: Program | Gain, environment: Environment) -> None:
        self.environment = environment
        self.effort = 0
        """Operations on single numbers so far, roughly."""
        self.trouble: float | None = None
        """The u near which an average last failed to converge."""
        self._hints = np.empty(0)
        self._t = 0.0
        self._rule = rule if callable(rule) else LoweredRule(rule)
        if isinstance(self._rule, LoweredRule):
            self.start = np.array([0, math.log(environment.start_length)])
            self._steps = _FIXED_STEPS + len(self._rule)
            self.reads_fields = any(map(self._rule.reads, COMMITTEE_FIELDS))
            self.reads_time = self._rule.reads(TIME)
        else:
            self.start = np.array([-1e-4, 0])  # the gains divide by ρ
            self._steps = _FIXED_STEPS
            self.reads_fields = environment.units > 1
            self.reads_time = False

    def __call__(self, state: np.ndarray, t: float) -> np.ndarray:
        self._t = t
        student = Student.at(*np.clip(state, -40, 40))  # a solver's trial steps can be wild
        with np.errstate(all="ignore"):
            rates = velocity(self.environment, student, self._averages(student))
        return rates * (1, isinstance(self._rule, LoweredRule))

    def is_singular(self, state: np.ndarray, t: float) -> bool:
        """Whether F has a pole in u at this state, which makes the mean of F² diverge."""
        self.trouble = None
        self(state, t)
        return self.trouble is not None

    def _averages(self, student: Student) -> np.ndarray:
        width = float(_spread(self.environment, student))
        if self.reads_fields:
            u, weights = quadrature.graded(width, _ORDERS[0])
            return (self._integrand(student, u) @ weights).sum(axis=1)
        integral = quadrature.adaptive(lambda u: self._integrand(student, u), width, self._hints)
        self._hints = integral.hints
        if integral.trouble is not None:
            self.trouble = integral.trouble
        return integral.values

    def _integrand(self, student: Student, u: np.ndarray) -> np.ndarray:
        if self.environment.units == 1:
            examples = perceptron_examples(self.environment, student, u)
        else:
            examples = _committee_examples(self.environment, student, u, self.reads_fields)
        if isinstance(self._rule, LoweredRule):
            gain = self._rule(self._terminals(student, examples)) / student.length
        else:
            gain = self._rule(student, examples)
        gain = np.fmax(np.fmin(gain, _HUGE), -_HUGE)
        labels = len(gain) if np.ndim(gain) == _LABELS.ndim else 1
        parts = terms(student, examples._replace(weight=examples.weight / labels), gain)
        self.effort += self._steps * (_CALL_EFFORT + parts[0].size)
        return parts.reshape(3, -1, len(u))

    def _terminals(self, student: Student, examples: Examples) -> dict[str, Any]:
        h, *others = (_LABELS * u for u in (examples.u, *examples.others))
        return {
            "h": h,
            "sigma_B": _LABELS,
            "sigma_J": np.sign(sum(map(np.sign, others), np.sign(h))),
            "rho": student.overlap,
            "J·J": student.length**2,
            "J·S": student.length * h,
            "S·S": float(self.environment.dimension // self.environment.units),
            "t": self._t,
            **dict(zip(("h2", "h3"), others, strict=False)),
        }
