"""One life of a problem, by the user's own code under real NumPy."""

import itertools
import math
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
)
from gp_modulation.tracing.draws import draw_numbers
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.python_numbers import python_number
from gp_modulation.tracing.randomness import Random, strides_of
from gp_modulation.tracing.rule_functions import KeptNumbers, RuleFunction
from gp_modulation.tracing.ties import copied_with_ties


class Life(NamedTuple):
    """What `simulate` returns."""

    states: list[dict[str, Any]]
    """`states[0]` is the state at birth, and `states[age]` that after so many examples."""
    losses: np.ndarray
    """One for each example, as `step` gave it."""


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
) -> Iterator[tuple[dict[str, Any], float]]:
    """The state and the loss at the ages 0, 1, 1 + leap, 1 + 2·leap and so on. Birth has no loss.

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
            return draw_numbers(rows, key, replica, 1, age).astype(dtype, copy=False)

        return Random(draw, strides)

    state, rules = problem.start(random_at(0, {})), Rules(problem.rules, call)
    check_birth(state)
    state, strides = _born(state), dict[int, int]()
    yield state, math.nan
    for age in itertools.count(1, leap):
        random, calls = random_at(age, strides), itertools.count()
        outcome = problem.step(map_state(_handed_on, state), rules, random, python_number(age))
        if age == 1:
            check_step(state, outcome)
        state, strides = outcome[0], strides_of(random)
        yield state, float(outcome[1])


def _copy(state: Any) -> Any:
    return map_state(lambda _, value: np.array(value)[()], state)


def live(problem: Problem, functions: Mapping[str, RuleFunction], key: np.uint64) -> Life:
    """The life of the key's first replica."""
    ages = itertools.islice(ages_of(problem, functions, key, 0), problem.examples + 1)
    states, losses = zip(*((_copy(state), loss) for state, loss in ages), strict=True)
    return Life(list(states), np.array(losses[1:]))
