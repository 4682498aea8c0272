"""An optimiser: one rule changes every weight of any model, from that weight's own gradients."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy.special import log_softmax

import gp_modulation as gpm

Count = Annotated[int, Field(ge=1)]


def log_uniform(random: Any, low: float, high: float, size: int) -> np.ndarray:
    return np.exp(random.uniform(np.log(low), np.log(high), size))


class Optimiser(gpm.Problem):
    """One rule trains two small models on minibatches: a badly scaled regression, and a network.

    dw is added to each weight w, whose gradient is g; t is the share of the training that is done
    """

    features: Count = 4
    inputs: Count = 3
    hidden: Count = 4
    classes: Annotated[int, Field(ge=2)] = 3
    batch: Count = 2
    least_scale: Annotated[float, Field(gt=0, le=1)] = 1e-4
    examples: int = 100

    rules = {"dw": ["g", "w", "t"]}
    known = {
        "adam": "-0.17 * (0.95 - t) * average(g, 0.6) / (sqrt(average(g^2, 0.17)) + 6e-6)",
        "rmsprop": "-0.16 * (0.94 - t) * g / (sqrt(average(g^2, 0.2)) + 3e-6)",
        "lion": "-0.07 * (0.94 - t) * sign(0.6 * g + average(g, 0.26))",
        "momentum": "-0.008 * (3 - t) * average(g, 0.3)",
    }
    defaults = {
        "language.operators": ["+", "-", "*", "/", "abs", "sqrt", "sign"],
        "archive.max_nodes": 40,
        "evolution.generations": 60,
    }
    memory = 4
    worst = 5.0

    def start(self, random: Any) -> dict:
        """Neither model's loss has a known scale. A feature's unit is unknown too."""
        units = log_uniform(random, 0.1, 10, self.features)
        return {
            "scales": log_uniform(random, self.least_scale, 1, 2),
            "units": units,
            "truth": random.normal(size=self.features) / units,
            "line": np.zeros(self.features),
            "teacher": 2 * random.normal(size=(self.inputs, self.classes)),
            "lower": random.normal(size=(self.inputs, self.hidden)) / np.sqrt(self.inputs),
            "upper": random.normal(size=(self.hidden, self.classes)) / np.sqrt(self.hidden),
        }

    def regression(self, state: dict, random: Any) -> tuple[dict, float]:
        """Gradients, and the squared distance from the truth.

        The features share most of their variance, so the loss is a narrow valley. The first of
        them is rare, so its gradient is usually 0.
        """
        shared = random.normal(size=(self.batch, 1))
        x = shared + 0.5 * random.normal(size=(self.batch, self.features))
        x[:, 0] *= random.random(self.batch) < 0.25
        x = x * state["units"]
        miss = state["line"] - state["truth"]
        error = x @ miss + 0.2 * random.normal(size=self.batch)
        gradient = error @ (x * (state["scales"][0] / self.batch))
        return {"line": gradient}, np.mean((miss * state["units"]) ** 2)

    def network(self, state: dict, random: Any) -> tuple[dict, float]:
        """Gradients, and the loss. A ReLU that is off passes on a gradient of exactly 0.

        The labels are drawn from a teacher's chances. The loss is the expected cross-entropy,
        less the teacher's own.
        """
        x = random.normal(size=(self.batch, self.inputs))
        log_chances = log_softmax(x @ state["teacher"], axis=1)
        race = log_chances - np.log(random.exponential(size=log_chances.shape))
        label = np.where(race == race.max(axis=1, keepdims=True), 1.0, 0.0)

        field = x @ state["lower"]
        hidden = np.maximum(field, 0)
        log_p = log_softmax(hidden @ state["upper"], axis=1)
        error = (np.exp(log_p) - label) * (state["scales"][1] / self.batch)
        back = np.where(field > 0, error @ state["upper"].T, 0)
        loss = (np.exp(log_chances) * (log_chances - log_p)).sum() / self.batch
        return {"lower": x.T @ back, "upper": hidden.T @ error}, loss

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float, dict]:
        of_line, squared_error = self.regression(state, random)
        of_network, cross_entropy = self.network(state, random)
        t = age / self.examples
        weights = {
            name: state[name] + rule.dw(g=g, w=state[name], t=t)
            for name, g in (of_line | of_network).items()
        }
        measures = {"loss of the regression": squared_error, "loss of the network": cross_entropy}
        return state | weights, (squared_error + cross_entropy) / 2, measures
