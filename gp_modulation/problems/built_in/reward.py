"""Learning from a late reward, after Jordan, Schmidt, Senn and Petrovici (2021)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.special import expit

import gp_modulation as gpm


class Reward(gpm.Problem):
    """A noisy neuron should spike for some patterns and not for others. Its reward comes late.

    dw is added to the weight of each synapse; pre is its input, +1 or −1; post is 1 if the neuron
    spikes and otherwise 0, and p was its chance to do so; R is the reward that arrives now
    """

    inputs: Annotated[int, Field(ge=1)] = 6
    delay: Annotated[int, Field(ge=1, le=100)] = 3
    offset: Annotated[float, Field(ge=0)] = 3.0
    strongest: Annotated[float, Field(gt=0)] = 5.0
    examples: int = 300

    rules = {"dw": ["pre", "post", "p", "R"]}
    known = {"three-factor": "0.97 * (R - average(R, 0.1)) * average(pre * post, 0.28)"}
    defaults = {
        "language.operators": ["+", "-", "*", "/", "abs", "sqrt"],
        "archive.max_nodes": 40,
        "evolution.generations": 80,
    }
    memory = 4
    worst = 1.0

    def start(self, random: Any) -> dict:
        """Each life has its own delay, from 1 step to `delay`, and its own offset."""
        return {
            "teacher": random.normal(size=self.inputs),
            "w": np.zeros(self.inputs),
            "is_due": np.where(np.arange(self.delay) == random.integers(self.delay), 1.0, 0.0),
            "earned": np.zeros(self.delay),
            "offset": random.uniform(-self.offset, self.offset),
        }

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float]:
        pre = np.where(random.random(self.inputs) < 0.5, 1.0, -1.0)
        should_spike = state["teacher"] @ pre > 0
        p = expit(state["w"] @ pre)
        spikes = random.random() < p
        R = state["offset"] + state["is_due"] @ state["earned"]
        earned = np.append(np.where(spikes == should_spike, 1.0, -1.0), state["earned"][:-1])
        dw = rule.dw(pre=pre, post=np.where(spikes, 1.0, 0.0), p=p, R=R)
        w = np.clip(state["w"] + dw, -self.strongest, self.strongest)
        return state | {"w": w, "earned": earned}, np.where(should_spike, 1 - p, p)
