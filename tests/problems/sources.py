"""Problems as users write them, for tests to vary."""

from pathlib import Path

SMALL = {
    "evolution.population": 30,
    "evolution.generations": 4,
    "evolution.list_nodes": 3,
    "final.choose_replicas": 64,
    "final.check_replicas": 8,
    "final.report_replicas": 128,
}

MEAN = """\
import math

import numpy as np

import gp_modulation as gpm

TABLE = np.arange(6.0).reshape(3, 2)


class Mean(gpm.Problem):
    size: int = 2
    examples: int = 12
    calls = 0

    rules = {"rate": ["age", "W"], "move": ["error", "w", "W"]}
    known = {"average": "rate = 1 / age, move = error"}
    worst = 10.0

    def start(self, random):
        return {"truth": random.normal(size=self.size), "w": np.zeros(self.size)}

    def step(self, state, rule, random, age):
        w = state["w"]
        error = state["truth"] + random.normal(size=self.size) - w
        pass
        w = w + rule.rate(age=age, W=w @ w) * rule.move(error=error, w=w, W=w @ w)
        return state | {"w": w}, np.mean((w - state["truth"]) ** 2)
"""


def write(*changes, name="mean.py"):
    """The problem above, with the first of each pair of texts replaced by the second."""
    source = MEAN
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    Path(name).write_text(source)
    return source
