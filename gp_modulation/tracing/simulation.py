"""One life of a problem, by the user's own code under real NumPy."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.tracing.calls import Rules, check_birth, check_step, map_state
from gp_modulation.tracing.draws import draw_numbers
from gp_modulation.tracing.problem import Problem
from gp_modulation.tracing.randomness import Random, strides_of
from gp_modulation.tracing.reference import RuleFunction


class Life(NamedTuple):
    """What `simulate` returns."""

    states: list[dict[str, Any]]
    """`states[0]` is the state at birth, and `states[age]` that after so many examples."""
    losses: np.ndarray
    """One for each example, as `step` gave it."""


def _copy(state: Any) -> Any:
    """So that a step may change its state in place."""
    return map_state(lambda _, value: np.array(value)[()], state)


def ages_of(
    problem: Problem, functions: Mapping[str, RuleFunction], key: np.uint64, replica: int
) -> Iterator[tuple[dict[str, Any], float]]:
    """The state and the loss at each age, without end. Birth comes first, and has no loss."""

    def call(name: str, inputs: dict[str, Any]) -> Any:
        arrays = {word: np.asarray(value, float) for word, value in inputs.items()}
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        return np.full(shape, functions[name](**arrays), float)[()]

    def random_at(age: int, strides: Mapping[int, int]) -> Random:
        return Random(lambda rows: draw_numbers(np.array(rows), key, replica, 1, age), strides)

    state, rules = problem.start(random_at(0, {})), Rules(problem.rules, call)
    check_birth(state)
    state, strides = _copy(state), dict[int, int]()
    yield state, math.nan
    for age in itertools.count(1):
        random = random_at(age, strides)
        outcome = problem.step(_copy(state), rules, random, age)
        check_step(state, outcome)
        state, strides = _copy(outcome[0]), strides_of(random)
        yield state, float(outcome[1])


def live(problem: Problem, functions: Mapping[str, RuleFunction], key: np.uint64) -> Life:
    """The life of the key's first replica."""
    ages = itertools.islice(ages_of(problem, functions, key, 0), problem.examples + 1)
    states, losses = zip(*ages, strict=True)
    return Life(list(states), np.array(losses[1:]))
