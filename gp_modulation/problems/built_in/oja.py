"""Oja's neuron, which learns a principal component without a teacher."""

from typing import Any

import numpy as np

import gp_modulation as gpm


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


class Oja(gpm.Problem):
    """A linear neuron should turn towards the first principal component, and keep unit length.

    0.05·dw is added to each weight w, whose input is x; y is the neuron's output
    """

    inputs: int = 5
    examples: int = 300

    rules = {"dw": ["x", "y", "w"]}
    known = {"oja": "dw = 1.5 * y * (x - y * w)", "hebb": "dw = 0.1 * x * y"}
    worst = 2.0

    def start(self, random: Any) -> dict:
        return {
            "w": unit(random.normal(size=self.inputs)),
            "axis": unit(random.normal(size=self.inputs)),
            "spread": random.uniform(0.3, 0.8),
        }

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float]:
        axis, spread, noise = state["axis"], state["spread"], random.normal(size=self.inputs)
        x = spread * noise + (1 - spread) * (noise @ axis) * axis
        w = state["w"] + 0.05 * rule.dw(x=x, y=state["w"] @ x, w=state["w"])
        length = np.linalg.norm(w)
        return state | {"w": w}, 1 - abs(w @ axis) / length + abs(length - 1)
