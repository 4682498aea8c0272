"""People see a bag fall, and say where the next will land. Which rule moves their guess?

gpmod run examples/estimates.py
"""

import gp_modulation as gpm


class Estimates(gpm.Problem):
    """A guess moves from the last one, after each outcome. The loss is its squared miss.

    error is how far the bag fell from the person's guess
    """

    data: gpm.Recordings = "estimates.csv"  # simulated people

    rules = {"move": ["error"]}
    known = {"delta": "move = 0.5 * error"}
    defaults = {"task.subject": "person", "task.session": "block", "evolution.generations": 40}
    memory = 2
    worst = 100.0

    def start(self, random):
        return {"guess": 0.0}

    def step(self, state, rule, random, age):
        trial = self.data.trial(age)
        guess, outcome = trial["guess"], trial["outcome"]
        measures = {"predicted": state["guess"], "observed": guess}
        loss = (state["guess"] - guess) ** 2
        return {"guess": guess + rule.move(error=outcome - guess)}, loss, measures
