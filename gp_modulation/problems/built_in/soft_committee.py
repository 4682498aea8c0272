"""The soft committee machine of Saad and Solla: two hidden units learn from a teacher with two."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.special import erf

import gp_modulation as gpm


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def output(fields: np.ndarray) -> float:
    return erf(fields / np.sqrt(2)).sum()


class SoftCommittee(gpm.Problem):
    """Two hidden units start nearly alike, and must part so that each can follow one teacher.

    F sets the size of a unit's update, J ← J + F·S / N

    e is the teacher's output less the student's, h is the unit's own field, g is the other
    unit's field, and t is the age over the dimension
    """

    dimension: Annotated[int, Field(ge=2)] = 10
    examples: int = 600

    rules = {"F": ["e", "h", "g", "t"]}
    known = {
        "gradient": "0.4 * e * exp(-0.5 * h * h)",
        "decaying": "0.6 * e * exp(-0.5 * h * h) / (1 + (t / 6)^2)",
    }
    defaults = {"evolution.generations": 50}
    worst = 1.0

    def start(self, random: Any) -> dict:
        first, second = random.normal(size=(2, self.dimension))
        first = unit(first)
        B = np.stack([first, unit(second - (second @ first) * first)])
        return {"B": B, "J": 0.01 * random.normal(size=(2, self.dimension))}

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float]:
        N, B, J = self.dimension, state["B"], state["J"]
        S = random.normal(size=N)
        h = J @ S
        e = output(B @ S) - output(h)
        F = rule.F(e=e, h=h, g=h[::-1], t=age / N)
        return {"B": B, "J": J + np.outer(F / N, S)}, e * e / 2
