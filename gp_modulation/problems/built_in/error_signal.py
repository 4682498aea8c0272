"""Bullinaria's networks, with a formula to evolve where he evolved the numbers in a given one."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveInt
from scipy.special import expit

import gp_modulation as gpm


class ErrorSignal(gpm.Problem):
    """A network of sigmoids learns binary patterns by backpropagating an error signal.

    delta is the error signal of an output o, whose target is t
    """

    hidden: PositiveInt = 8
    examples: int = 480

    # Without a mapping, each life draws so many random patterns.
    patterns: PositiveInt = 8
    inputs: PositiveInt = 12
    mapping: gpm.Table | None = None
    """`what`, `quasireg`, or a CSV file of 0s and 1s."""
    outputs: PositiveInt | Annotated[tuple[str, ...], Field(min_length=1)] | str | None = None
    """A count, by default 4, or 9 of a mapping; or else the names of a file's targets."""

    rules = {"delta": ["o", "t"]}
    known = {"cross-entropy": "t - o", "squared-error": "6 * (t - o) * o * (1 - o)"}
    # Nothing is held out, since the task is to learn the very patterns that are shown.
    defaults = {"evolution.generations": 50, "task.held_out": 0}
    worst = 1.0

    @property
    def targets(self) -> int:
        if self.outputs is None:
            return 4 if self.mapping is None else 9
        return self.outputs if isinstance(self.outputs, int) else np.size(self.outputs)

    def read_table(self, table: Any) -> np.ndarray:
        return np.hstack(table.mapping(self.outputs or self.targets))

    def start(self, random: Any) -> dict:
        if self.mapping is None and isinstance(self.outputs, str | tuple):
            raise gpm.InputError("task.outputs names the targets of a file, so give task.mapping")
        inputs = self.inputs if self.mapping is None else np.shape(self.mapping)[1] - self.targets
        state = {  # the last column of each holds the biases
            "lower": random.uniform(-1, 1, size=(self.hidden, inputs + 1)),
            "upper": random.uniform(-1, 1, size=(self.targets, self.hidden + 1)),
        }
        if self.mapping is None:
            state["patterns"] = random.integers(2, size=(self.patterns, inputs + self.targets))
        return state

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float, dict]:
        lower, upper = state["lower"], state["upper"]
        if self.mapping is None:
            pattern = random.choice(state["patterns"])
        else:
            pattern = random.deal(self.mapping)
        x, t = np.append(pattern[: -self.targets], 1), pattern[-self.targets :]
        h = expit(lower @ x)
        o = expit(upper @ np.append(h, 1))

        delta = rule.delta(o=o, t=t)
        lower = lower + np.outer((delta @ upper[:, :-1]) * h * (1 - h), x)
        upper = upper + np.outer(delta, np.append(h, 1))
        measures = {
            "squared error": np.mean((t - o) ** 2),
            "stuck outputs": np.mean(abs(t - o) > 0.9),
        }
        return state | {"lower": lower, "upper": upper}, np.mean(abs(t - o) > 0.2), measures
