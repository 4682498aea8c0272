"""The rule behind recorded choices among any number of options, each followed by a reward."""

import math
from random import Random
from typing import Any

import numpy as np
from pydantic import NonNegativeInt
from scipy.special import log_softmax

import gp_modulation as gpm

MAX_OPTIONS = 64


def simulated_animals(seed: int, animals: int = 40, sessions: int = 8, trials: int = 200) -> Any:
    """Q-learners that forget and persevere, between two levers whose odds swap now and then.

    Each has a learning rate of its own. `p` is the probability with which it chose as it did.
    """
    import pandas as pd

    chance, rows = Random(seed).random, []
    for animal in range(1, animals + 1):
        rate = 0.15 + 0.65 * chance()
        for session in range(1, sessions + 1):
            q, habit, good = [0.0, 0.0], [0.0, 0.0], chance() < 0.5
            for trial in range(1, trials + 1):
                lead = 4 * (q[1] - q[0]) + (habit[1] - habit[0])
                right = 1 / (1 + math.exp(-lead))
                choice = int(chance() < right)
                reward = int(chance() < (0.7 if choice == good else 0.2))
                p = right if choice else 1 - right
                rows.append((animal, session, trial, choice, reward, rate, p))
                for lever in (0, 1):
                    q[lever] += rate * (reward - q[lever]) if lever == choice else -0.1 * q[lever]
                    habit[lever] += 0.3 * ((lever == choice) - habit[lever])
                good ^= chance() < 0.04
    frame = pd.DataFrame(rows, columns="subject session trial choice reward rate p".split())
    frame.attrs["name"] = "simulated animals"
    return frame


class Choices(gpm.Problem):
    """Each option has a value, and is chosen with a probability in proportion to exp(value).

    value is an option's value in the next trial; chosen is 1 if that option has just been chosen,
    and otherwise 0; reward is what the choice brought
    """

    data: gpm.Recordings = None
    choice: str = "choice"
    reward: str = "reward"
    simulation: NonNegativeInt | None = None
    """Without data, the seed of the simulated animals."""

    rules = {"value": ["chosen", "reward"]}
    known = {
        "win-stay-lose-shift": "chosen * (2 * reward - 1)",
        "q-learning": "3 * average(reward, 0.3 * chosen)",
        "q-forgetting": (
            "3 * average(chosen * reward, 0.1 + 0.2 * chosen) + 0.5 * average(chosen, 0.5)"
        ),
    }
    defaults = {"language.operators": ["+", "-", "*", "/", "abs", "sqrt", "exp"]}
    memory = 6
    worst = 20.0
    log_loss = True

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self.data is None:
            self.data = simulated_animals(self.simulation or 0)

    @property
    def options(self) -> np.ndarray:
        """As a trial gives them: numbers as they are, and texts by their places."""
        levels = self.data.levels(self.choice)
        if not 2 <= len(levels) <= MAX_OPTIONS:
            raise gpm.InputError(
                f"the column {self.choice!r} should hold from 2 to {MAX_OPTIONS} options, and "
                f"holds {len(levels):,}"
            )
        return np.arange(len(levels)) if isinstance(levels[0], str) else np.array(levels)

    def start(self, random: Any) -> dict:
        return {"value": np.zeros(len(self.options))}

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float, dict]:
        trial = self.data.trial(age)
        chosen = np.where(self.options == trial[self.choice], 1.0, 0.0)
        log_p = log_softmax(state["value"])
        is_likeliest = np.where(state["value"] == state["value"].max(), 1.0, 0.0)
        measures = {
            "accuracy": is_likeliest @ chosen / is_likeliest.sum(),
            "predicted": np.exp(log_p[-1]),
            "observed": chosen[-1],
        }
        value = rule.value(chosen=chosen, reward=trial[self.reward])
        return {"value": value}, -log_p @ chosen, measures
