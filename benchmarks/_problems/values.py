"""A problem that the search was not tuned on."""

import numpy as np

import gp_modulation as gpm


class Values(gpm.Problem):
    """A walker on a ring of four places learns the discounted reward that each promises."""

    examples: int = 200
    rules = {"dv": ["surprise", "here", "t"]}
    known = {"temporal-difference": "dv = 0.15 * surprise * here"}
    defaults = {"language.memory": 1}
    worst = 10.0

    def start(self, random):
        return {"truth": random.normal(size=4), "v": np.zeros(4), "here": np.eye(4)[0]}

    def step(self, state, rule, random, age):
        truth, v, here = state["truth"], state["v"], state["here"]
        there = np.where(random.random() < 0.8, np.roll(here, 1), np.roll(here, -1))
        reward = truth @ (here - 0.8 * there) + 0.7 * random.normal()
        surprise = reward + v @ (0.8 * there - here)
        v = v + rule.dv(surprise=surprise, here=here, t=age / self.examples)
        return {"truth": truth, "v": v, "here": there}, np.mean(abs(v - truth))
