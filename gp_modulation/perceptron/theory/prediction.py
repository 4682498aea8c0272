"""What the theory says of one rule: its curve, its cost, and where it is heading."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import simpson

from gp_modulation.common.errors import InputError
from gp_modulation.language.program import Program
from gp_modulation.parallel.halt import Halt
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.equations import Equations, Gain, optimal
from gp_modulation.perceptron.theory.history import History, follow
from gp_modulation.perceptron.theory.offline import offline_history

TIMES = (1.0, 2.0, 5.0, 10.0, 20.0, 100.0)
MAX_TIME, MAX_TIMES = 1e9, 100_000
_SETTLED = 2e-3
"""Slopes on log axes that differ by less than this count as equal."""


@dataclass(frozen=True)
class Prediction:
    """A rule's learning curve at large N."""

    t: np.ndarray
    """Examples per input. Times past the end of a curve are left out."""
    error: np.ndarray
    """e_g at those times."""
    horizon: float
    """The latest time asked for."""
    cost: float | None
    """∫ t·e_g dt up to the horizon, if the curve gets there."""
    exponent: float | None
    coefficient: float | None
    """e_g → coefficient / t^exponent, if it settles on such a law. A plateau has exponent 0."""
    statement: str
    """The rule's fate in words."""
    history: History = field(repr=False)


def checked_times(times: ArrayLike) -> np.ndarray:
    try:
        t = np.array(times, float, ndmin=1)
    except (TypeError, ValueError):
        raise InputError("times must be numbers, as in 1,2,5") from None
    if t.ndim > 1 or not 1 <= t.size <= MAX_TIMES:
        raise InputError(f"give a list of between 1 and {MAX_TIMES:,} times")
    if not ((t >= 0) & (t <= MAX_TIME)).all():
        raise InputError(f"times must be between 0 and {MAX_TIME:g}")
    return t


def predict(
    rule: Program | Gain | str,
    environment: Environment,
    times: ArrayLike = TIMES,
    halt: Halt | None = None,
) -> Prediction:
    """The curve of a program, of a gain, or of one of `CURVES`."""
    t = checked_times(times)
    environment.admit(rule)
    horizon = float(t.max())
    if not isinstance(rule, str):
        history = follow(Equations(rule, environment), halt)
    elif rule == "optimal":
        history = follow(Equations(optimal, environment), halt)
    else:
        history = offline_history(rule)
    cost = _cost(history, horizon) if horizon <= history.reach else None
    exponent, coefficient = _power_law(history)
    statement = _statement(history, exponent, coefficient)
    t = t[t <= history.reach]
    return Prediction(t, history.at(t), horizon, cost, exponent, coefficient, statement, history)


def _cost(history: History, horizon: float) -> float:
    lived = min(horizon, history.t[-1])
    t = lived * np.geomspace(1e-4, 1, 2001)
    living = simpson(t * t * history.at(t), dx=math.log(1e4) / 2000)
    return float(living + (horizon**2 - lived**2) / 4)


def _slopes(history: History) -> np.ndarray:
    """−d ln e_g/d ln t over each of the last two decades."""
    return -np.diff(np.log10(history.at(history.t[-1] * np.array([0.01, 0.1, 1]))))


def _power_law(history: History) -> tuple[float, float] | tuple[None, None]:
    before, exponent = _slopes(history)
    if history.t[-1] < 1e6 or abs(exponent - before) > _SETTLED or exponent < -_SETTLED:
        return None, None
    # A slip in the exponent would enter the coefficient twentyfold, as ln t.
    simple = float(Fraction(exponent).limit_denominator(6))
    exponent = simple if abs(exponent - simple) < _SETTLED else exponent
    return float(exponent), float(history.error[-1] * history.t[-1] ** exponent)


def _statement(history: History, exponent: float | None, coefficient: float | None) -> str:
    last = history.error[-1]
    if exponent is None and history.ending:
        return history.ending
    if history.error.min() > 0.499:
        trend = f"never learns: e_g ends at {last:.3g}"
    elif last > 0.499:
        trend = f"learns, then forgets: e_g ends at {last:.3g}"
    elif exponent is None:
        trend = f"follows no power law by t = {history.t[-1]:.0e}, where e_g = {last:.4g}"
    elif exponent == 0:
        trend = f"levels off at e_g = {last:.4g}"
    else:
        simple = Fraction(exponent).limit_denominator(6)
        power = f"({simple})" if float(simple) == exponent else f"{exponent:.3f}"
        trend = f"e_g → {coefficient:.4g}/t^{power}".removesuffix("^(1)")
    return f"{trend}, until it {history.ending}" if history.ending else trend
