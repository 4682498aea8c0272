"""One life of a problem, by the user's own code under real NumPy."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.tracing.calls import (
    Rules,
    StatePath,
    arrays_in,
    check_birth,
    check_step,
    map_state,
    measures_in,
)
from gp_modulation.tracing.draws import dealt_rows, draw_numbers
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.python_numbers import python_number
from gp_modulation.tracing.randomness import Random, strides_of
from gp_modulation.tracing.replay import at_age
from gp_modulation.tracing.rule_functions import KeptNumbers, RuleFunction
from gp_modulation.tracing.ties import copied_with_ties


class Life(NamedTuple):
    """What `simulate` returns."""

    states: list[dict[str, Any]]
    """`states[0]` is the state at birth, and `states[age]` that after so many examples."""
    losses: np.ndarray
    """One for each example, as `step` gave it."""
    measures: dict[str, np.ndarray]
    """The same for each further number that `step` returns, by name."""


class Moment(NamedTuple):
    """What `start` or one call of `step` gave. Birth has no loss."""

    state: dict[str, Any]
    loss: float
    measures: Mapping[str, Any]


def _born(state: Any) -> Any:
    """A copy, since a step may change its state in place."""
    arrays = {path: np.asarray(value) for path, value in arrays_in(state).items() if np.ndim(value)}
    return map_state(copied_with_ties(arrays).get, state)


def _handed_on(_: StatePath, value: Any) -> Any:
    if type(value) in (bool, int, float):
        return python_number(value)
    return value[()] if isinstance(value, np.ndarray) and not value.ndim else value


def ages_of(
    problem: Problem,
    functions: Mapping[str, RuleFunction],
    key: np.uint64,
    replica: int,
    leap: int = 1,
    on_draw: Callable[[int, np.ndarray], object] = lambda age, rows: None,
    session: np.ndarray | None = None,
) -> Iterator[Moment]:
    """At the ages 0, 1, 1 + leap, 1 + 2·leap and so on. A session is rows of the recordings.

    As in a plain loop, each step is given the very arrays of the one before, and may change them.
    """
    memories: dict[int, KeptNumbers] = {}  # by the call's place within a step

    def call(name: str, inputs: dict[str, Any]) -> Any:
        arrays = {word: np.asarray(value, float) for word, value in inputs.items()}
        values = np.empty(np.broadcast(0, *arrays.values()).shape)
        values[...] = functions[name](memories.setdefault(next(calls), {}), **arrays)
        return values[()]

    def random_at(age: int, strides: Mapping[int, int]) -> Random:
        def draw(rows: np.ndarray, dtype: np.dtype) -> np.ndarray:
            on_draw(age, rows)
            drawn = draw_numbers(rows, key, replica, 1, age).astype(dtype, copy=False)
            if session is not None:
                drawn[dealt_rows(rows)] = session[max(0, age - 1)]
            return drawn

        return Random(draw, strides)

    with at_age(random := random_at(0, {}), None):
        state, rules = problem.start(random), Rules(problem.rules, call)
    check_birth(state)
    state, strides = _born(state), dict[int, int]()
    yield Moment(state, math.nan, {})
    for age in itertools.count(1, leap):
        random, calls = random_at(age, strides), itertools.count()
        with at_age(random, number := python_number(age)):
            outcome = problem.step(map_state(_handed_on, state), rules, random, number)
        if age == 1:
            check_step(state, outcome)
        state, strides = outcome[0], strides_of(random)
        yield Moment(state, float(outcome[1]), measures_in(outcome))


def _copy(state: Any) -> Any:
    return map_state(lambda _, value: np.array(value)[()], state)


def live(
    problem: Problem,
    functions: Mapping[str, RuleFunction],
    key: np.uint64,
    session: np.ndarray | None = None,
) -> Life:
    """The life of the key's first replica. It lasts as long as the session, if one is given."""
    examples = problem.examples if session is None else len(session)
    states, losses, measures = [], [], defaultdict[str, list[float]](list)
    ages = ages_of(problem, functions, key, 0, session=session)
    for moment in itertools.islice(ages, examples + 1):
        states.append(_copy(moment.state))
        losses.append(moment.loss)
        for name, value in moment.measures.items():
            measures[name].append(float(value))
    return Life(states, np.array(losses[1:]), {name: np.array(v) for name, v in measures.items()})
