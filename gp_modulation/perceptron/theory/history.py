"""Integrates the equations over a student's life, however abruptly the rule makes it change.

Time is logarithmic, so that a power law is a straight line and costs few steps. Where the
steps collapse, as when |J| explodes at a finite t, the clock restarts from zero. The new
clock has its full precision just where it is needed.
"""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.integrate import LSODA
from scipy.interpolate import PchipInterpolator

from gp_modulation.common.errors import Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.perceptron.task import LONGEST
from gp_modulation.perceptron.theory.equations import Equations, unit_error

LAST_TIME = 1e10
MAX_EFFORT = 10**10
_LOG_LONGEST = math.log(LONGEST)
_TOLERANCE = 1e-5
_RESTARTS, _LEAST_STEP, _MOST_STEPS = 16, 1e-7, 3000
_SAMPLE_SPACING = 0.05
_LEAPS = np.geomspace(1e-3, 8, 24)
"""The rises in ln J that are tried, to get past a pole."""


@dataclass(frozen=True)
class History:
    """e_g at rising times, close enough to interpolate."""

    t: np.ndarray
    error: np.ndarray
    ending: str = ""
    """Why it ends early, if it does."""
    died: bool = False

    @property
    def reach(self) -> float:
        """The last time at which e_g is known. A dead student guesses for ever."""
        return math.inf if self.died else float(self.t[-1])

    def at(self, times: np.ndarray) -> np.ndarray:
        log_t = np.log(np.clip(times, self.t[0], self.t[-1]))
        alive = np.exp(PchipInterpolator(np.log(self.t), np.log(self.error))(log_t))
        return np.where(self.died & (times > self.t[-1]), 0.5, alive)


def follow(equations: Equations, halt: Halt | None = None, until: float = LAST_TIME) -> History:
    """The life up to a time, or as far as the equations can be followed."""
    times, states = [np.array([1e-300, 1e-299])], [np.column_stack([equations.start] * 2)]
    ending, died = "", False
    for count, (t, state) in enumerate(_steps(equations)):
        if halt and halt.reason:
            raise Stopped(f"stopped by {halt.reason}")
        alive = np.abs(state[1]) <= _LOG_LONGEST
        times.append(t[alive])
        states.append(state[:, alive])
        if died := not alive.all():
            change = "grows past 1e15" if state[1, -1] > 0 else "shrinks below 1e-15"
            ending = (
                f"diverges: |J| {change} at t = {t[~alive][0]:.3g}, and the student then guesses"
            )
        if died or t[-1] >= until or equations.effort > MAX_EFFORT or count > _MOST_STEPS:
            break
    t, log_tangent = np.concatenate(times), np.concatenate(states, axis=1)[0]
    if not died and t[-1] < until:
        ending = _obstacle(equations, t[-1])
    # Of samples at one time, to the precision of the first clock, the last stands.
    distinct = np.append(np.diff(np.log(t)) > 1e-12, True)
    error = equations.environment.error(unit_error(np.clip(log_tangent, -40, 40)))
    return History(t[distinct], error[distinct], ending, died)


def _obstacle(equations: Equations, t: float) -> str:
    since = f"past t = {t:.3g}" if t > 1e-100 else "at all"
    if equations.trouble is not None:
        return (
            f"has no large-N curve {since}: F has a pole, or is erratic, near "
            f"σ_B·h = {round(equations.trouble, 3) + 0:g}, so the mean of F² diverges"
        )
    if equations.effort > MAX_EFFORT:
        return f"is not followed {since}: its equations reach the limit on work"
    return f"is not followed {since}: F changes too abruptly with |J|"


def _steps(equations: Equations) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Times within each step of the solver, and the states then, with the shape (2, times)."""
    origin, state = 0.0, equations.start
    for _ in range(_RESTARTS):
        if (clear := _past_pole(equations, state, origin)) is None:
            return
        solver, state = _solver(equations, clear, origin), clear
        while solver.status == "running":
            with warnings.catch_warnings(action="ignore"):  # a failure shows in the status
                solver.step()
            if solver.status == "failed" or not np.isfinite(solver.y).all():
                break
            samples = math.ceil(solver.step_size / _SAMPLE_SPACING) + 1
            clock = np.linspace(solver.t_old, solver.t, samples + 1)[1:]
            yield origin + np.exp(clock), solver.dense_output()(clock)
            state, now = solver.y.copy(), origin + math.exp(solver.t)
            at_pole = equations.trouble is not None and equations.is_singular(state, now)
            if at_pole or solver.step_size < _LEAST_STEP:
                break
        else:
            return
        origin = now if solver.t_old is not None else origin


def _past_pole(equations: Equations, state: np.ndarray, t: float) -> np.ndarray | None:
    """The state, or where a pole throws it; None if F has poles at all greater lengths too.

    An infinite mean of F² lengthens J in no time, at a fixed B·J, until the pole is gone.
    """
    if not equations.is_singular(state, t):
        return state
    place = equations.trouble
    for leap in _LEAPS:
        thrown = np.array([np.arctanh(np.tanh(state[0]) * np.exp(-leap)), state[1] + leap])
        if not equations.is_singular(thrown, t):
            return thrown
    equations.trouble = place
    return None


def _solver(equations: Equations, state: np.ndarray, origin: float) -> LSODA:
    """Its clock is the logarithm of the time since the origin."""
    recalled = lru_cache(1)(lambda t, *state: equations(np.array(state), t))

    def rates(clock: float, state: np.ndarray) -> np.ndarray:
        t = origin + math.exp(clock) if equations.reads_time else 0.0
        return math.exp(clock) * recalled(t, *state)

    def jacobian(clock: float, state: np.ndarray) -> np.ndarray:
        # LSODA's own differences are so fine that they would measure the quadrature's error.
        here = rates(clock, state)
        return np.column_stack([(rates(clock, state + d) - here) / 1e-3 for d in 1e-3 * np.eye(2)])

    first = math.log(_TOLERANCE / (1 + np.abs(equations(state, origin)).max()))
    options = {"rtol": 1e-13, "atol": _TOLERANCE, "first_step": 0.1, "max_step": 1.0}
    return LSODA(rates, first, state, math.log(1.001 * LAST_TIME), jac=jacobian, **options)
