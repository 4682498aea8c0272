"""Descending a badly scaled bowl, given noisy gradients.

gpmod run examples/optimiser.py
"""

import numpy as np

import gp_modulation as gpm


class Optimiser(gpm.Problem):
    """Each coordinate has one number of memory, m. Both its update and the step are evolved."""

    coordinates: int = 4
    examples: int = 100

    rules = {"memory": ["g", "m"], "change": ["g", "m"]}
    known = {"momentum": "memory = 0.2 * m + g, change = -0.18 * m"}
    worst = 10.0

    def start(self, random):
        size = self.coordinates
        curvature = np.exp(random.uniform(-2, 2, size))
        return {"curvature": curvature, "w": random.normal(size=size), "m": np.zeros(size)}

    def step(self, state, rule, random, age):
        curvature = state["curvature"]
        g = curvature * state["w"] + 0.3 * random.normal(size=self.coordinates)
        m = rule.memory(g=g, m=state["m"])
        w = state["w"] + rule.change(g=g, m=m)
        return state | {"w": w, "m": m}, np.mean(curvature * w**2) / 2
