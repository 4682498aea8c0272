"""A problem that the search has been tuned on a little."""

import numpy as np

import gp_modulation as gpm


class Valley(gpm.Problem):
    """An optimiser with one number of memory descends a narrow valley on noisy gradients."""

    examples: int = 100
    rules = {"dw": ["g", "t"]}
    known = {"sgd": "dw = -0.05 * g", "momentum": "dw = -0.1 * average(g, 0.3)"}
    defaults = {"language.memory": 1}
    worst = 20.0

    def start(self, random):
        return {"w": random.normal(size=4), "curvature": np.exp(1.2 * random.normal(size=4))}

    def step(self, state, rule, random, age):
        w, curvature = state["w"], state["curvature"]
        g = curvature * w + 0.5 * np.sqrt(curvature) * random.normal(size=4)
        w = w + rule.dw(g=g, t=age / self.examples)
        return {"w": w, "curvature": curvature}, np.mean(abs(w))
