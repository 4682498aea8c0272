"""A problem that the search was not tuned on."""

import numpy as np

import gp_modulation as gpm


class Pursuit(gpm.Problem):
    """A guess follows a target whose speed wanders, and sees only noisy places."""

    examples: int = 150
    rules = {"move": ["miss"]}
    known = {"smoothing": "move = 0.6 * miss"}
    defaults = {"language.memory": 2}
    worst = 20.0

    def start(self, random):
        return {"place": 0.0, "speed": 0.5 * random.normal(), "guess": 0.0}

    def step(self, state, rule, random, age):
        speed = 0.95 * state["speed"] + 0.15 * random.normal()
        place = state["place"] + speed
        noise = np.where(random.random() < 0.1, 4.0, 0.7) * random.normal()
        guess = state["guess"] + rule.move(miss=place + noise - state["guess"])
        return {"place": place, "speed": speed, "guess": guess}, abs(guess - place)
