"""Feedback alignment, in a small network after Shervani-Tabar and Rosenbaum (2023)."""

from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt
from scipy.special import log_softmax

import gp_modulation as gpm


def angle(a: np.ndarray, b: np.ndarray) -> float:
    cosine = (a * b).sum() / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-12)
    return np.arccos(cosine) * 180 / np.pi


class Alignment(gpm.Problem):
    """A network classifies noisy prototypes, and sends its errors back through random weights.

    dw is added to each weight w

    pre and post are the activities of the units before and after the weight, and e_pre and e_post
    are their errors. An output's error is its activity less its target
    """

    inputs: PositiveInt = 10
    hidden: PositiveInt = 8
    """The units in each of the two hidden layers."""
    classes: Annotated[int, Field(ge=2)] = 4
    noise: NonNegativeFloat = 0.3
    examples: int = 100

    rules = {"dw": ["w", "pre", "post", "e_pre", "e_post"]}
    known = {"feedback-alignment": "-0.5 * e_post * pre"}
    # A rule runs 176 times in each step, so large ones would take most of the time.
    defaults = {
        "evolution.generations": 16,
        "archive.max_nodes": 20,
        "language.operators": ["+", "-", "*", "/", "abs", "sqrt", "exp", "log", "sign", "pow"],
    }
    worst = 10.0

    def start(self, random: Any) -> dict:
        layers = list(pairwise([self.inputs, self.hidden, self.hidden, self.classes]))
        return {
            "prototypes": random.normal(size=(self.classes, self.inputs)),
            "forward": [random.normal(size=(m, n)) / np.sqrt(n) for n, m in layers],
            "feedback": [random.normal(size=(n, m)) / np.sqrt(self.hidden) for n, m in layers],
        }

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float, dict]:
        W, B = state["forward"], state["feedback"]
        target = np.eye(self.classes)[random.integers(self.classes)]
        x = target @ state["prototypes"] + self.noise * random.normal(size=self.inputs)
        lower = np.tanh(W[0] @ x)
        upper = np.tanh(W[1] @ lower)
        log_output = log_softmax(W[2] @ upper)
        output = np.exp(log_output)

        e_output = output - target
        e_upper = (B[2] @ e_output) * (1 - upper * upper)
        e_lower = (B[1] @ e_upper) * (1 - lower * lower)
        activities, errors = [x, lower, upper, output], [B[0] @ e_lower, e_lower, e_upper, e_output]
        forward = [
            w + rule.dw(w=w, pre=pre, post=post[:, None], e_pre=e_pre, e_post=e_post[:, None])
            for w, (pre, post), (e_pre, e_post) in zip(
                W, pairwise(activities), pairwise(errors), strict=True
            )
        ]
        measures = {
            "accuracy": target[np.argmax(output)],
            "angle to feedback, in degrees": angle(W[2], B[2].T),
        }
        return state | {"forward": forward}, -target @ log_output, measures
