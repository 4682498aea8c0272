"""A problem that the search was not tuned on."""

import numpy as np

import gp_modulation as gpm


class Quantile(gpm.Problem):
    """An estimate must find the value that nine in ten skewed readings stay below."""

    examples: int = 300
    rules = {"move": ["error", "estimate", "age"]}
    known = {"pinball": "move = 0.2 * (step(error) - 0.1)"}
    worst = 3.0

    def start(self, random):
        return {"scale": np.exp(0.7 * random.normal()), "estimate": 1.0}

    def step(self, state, rule, random, age):
        scale, estimate = state["scale"], state["estimate"]
        reading = -scale * np.log(random.random())
        estimate = estimate + rule.move(error=reading - estimate, estimate=estimate, age=age)
        return {"scale": scale, "estimate": estimate}, abs(estimate / (scale * np.log(10)) - 1)
