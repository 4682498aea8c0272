"""A problem that the search was not tuned on."""

import numpy as np

import gp_modulation as gpm


class Clusters(gpm.Problem):
    """Three prototypes start alike, and must spread out over three clusters of points."""

    examples: int = 150
    rules = {"pull": ["distance", "nearest", "age"]}
    known = {"k-means": "pull = 0.2 * step(1.0001 * nearest - distance)"}
    worst = 10.0

    def start(self, random):
        return {"centres": 2 * random.normal(size=(3, 2)), "P": 0.1 * random.normal(size=(3, 2))}

    def step(self, state, rule, random, age):
        centres, P = state["centres"], state["P"]
        point = centres[random.integers(3)] + 0.4 * random.normal(size=2)
        distance = np.linalg.norm(point - P, axis=1)
        pull = rule.pull(distance=distance, nearest=distance.min(), age=age)
        return {"centres": centres, "P": P + pull[:, None] * (point - P)}, distance.min()
