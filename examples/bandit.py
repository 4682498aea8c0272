"""Choosing among slot machines whose payoffs are unknown.

gpmod run examples/bandit.py
"""

import numpy as np

import gp_modulation as gpm


class Bandit(gpm.Problem):
    """The learner plays the arm with the highest index. Its loss is the payoff that it gave up."""

    arms: int = 5
    examples: int = 200

    # An arm's mean payoff so far, how often it has been played, and the age.
    rules = {"index": ["mean", "n", "age"]}
    known = {"ucb": "index = mean + 0.3 * sqrt(log(age) / (n + 0.001))"}
    worst = 1.0

    def start(self, random):
        chances = random.uniform(size=self.arms)
        return {"chances": chances, "mean": np.zeros(self.arms), "n": np.zeros(self.arms)}

    def step(self, state, rule, random, age):
        chances, mean, n = state["chances"], state["mean"], state["n"]
        arm = np.argmax(rule.index(mean=mean, n=n, age=age))
        payoff = random.random() < chances[arm]
        n[arm] += 1
        mean[arm] += (payoff - mean[arm]) / n[arm]
        return state, chances.max() - chances[arm]
