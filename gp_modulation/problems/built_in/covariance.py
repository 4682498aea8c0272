"""The perceptron of Caticha and Neirotti, with a student that also keeps a matrix."""

from typing import Any

import numpy as np

import gp_modulation as gpm


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


class Covariance(gpm.Problem):
    """A student J learns a teacher B. The matrix C can say how unsure it is in each direction.

    F sets how far J moves for an example, and G how much C shrinks

    V is the variance that C gives the student's field, z is that field in units of √V and
    positive if the student is right, and t is the age over the dimension
    """

    dimension: int = 11
    examples: int = 100

    rules = {"F": ["z", "V", "t"], "G": ["z", "V", "t"]}
    known = {"bayes": "F = mills(z), G = mills(z) * (mills(z) + z)"}
    defaults = {"evolution.generations": 100}
    worst = 1.0
    objective = "integrated"

    def start(self, random: Any) -> dict:
        N = self.dimension
        return {"B": unit(random.normal(size=N)), "J": np.zeros(N), "C": np.eye(N)}

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float]:
        N, B, J, C = self.dimension, state["B"], state["J"], state["C"]
        S = np.sqrt(N) * unit(random.normal(size=N))
        x = np.sign(B @ S) * S
        d = C @ x
        V = x @ d
        width = np.sqrt(abs(V) + 1e-20)
        z, t = J @ x / width, age / N

        J = J + d * (rule.F(z=z, V=V, t=t) / width)
        C = C - np.outer(d, d * (rule.G(z=z, V=V, t=t) / V))

        length = np.linalg.norm(J)
        overlap = np.where(length == 0, 0, B @ J / length)  # with J = 0 the student guesses
        return {"B": B, "J": J, "C": C}, np.arccos(np.clip(overlap, -1, 1)) / np.pi
