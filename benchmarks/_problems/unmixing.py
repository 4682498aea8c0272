"""A problem that the search was not tuned on."""

import numpy as np

import gp_modulation as gpm


class Unmixing(gpm.Problem):
    """A neuron must turn towards the one input of four that has heavy tails."""

    examples: int = 300
    rules = {"gain": ["y", "t"]}
    known = {"kurtosis": "gain = 0.005 * y * y * y"}
    worst = 1.0

    def start(self, random):
        w = random.normal(size=4)
        return {"w": w / np.linalg.norm(w)}

    def step(self, state, rule, random, age):
        w, x = state["w"], random.normal(size=4)
        x = x * np.append(np.where(random.random() < 0.25, 1.9, 0.36), np.ones(3))
        w = w + rule.gain(y=w @ x, t=age / self.examples) * x
        w = w / np.linalg.norm(w)
        return {"w": w}, 1 - w[0] ** 2
