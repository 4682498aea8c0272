"""Tracking a drifting quantity through noisy readings, some of which are wild.

gpmod run examples/tracker.py
"""

import numpy as np

import gp_modulation as gpm


class Tracker(gpm.Problem):
    """Each reading moves the estimate. The noise differs from life to life, and is not shown."""

    examples: int = 200
    outliers: float = 0.05

    # `error` is the reading less the estimate, and `scale` a running mean of its size.
    rules = {"move": ["error", "scale"]}
    known = {"huber": "move = 0.25 * max(-1, min(error, 1))", "smoothing": "move = 0.14 * error"}
    worst = 5.0

    def start(self, random):
        noise = np.exp(random.uniform(-1.5, 0.5))
        return {"truth": random.normal(), "noise": noise, "estimate": 0.0, "scale": 1.0}

    def step(self, state, rule, random, age):
        truth = state["truth"] + 0.15 * random.normal()
        spread = np.where(random.random() < self.outliers, 8.0, 1.0) * state["noise"]
        error = truth + spread * random.normal() - state["estimate"]
        estimate = state["estimate"] + rule.move(error=error, scale=state["scale"])
        scale = 0.95 * state["scale"] + 0.05 * abs(error)
        return state | {"truth": truth, "estimate": estimate, "scale": scale}, abs(estimate - truth)
