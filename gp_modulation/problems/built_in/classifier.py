"""A linear classifier that learns a table in one pass, and keeps a matrix as on-line Bayes does."""

from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from scipy.special import ndtr

import gp_modulation as gpm

_K, _Y = "(V / (V + 1))", "(u / sqrt(V + 1))"
# The best program of one search with the configuration `classifier-mixture`.
_SHIPPED = (
    "F = mills(0.7405 * exp(u * exp(m * (-1.987 / (0.935 + 0.7993 / V))))), "
    "G = 0.7993 * mills(sqrt((z + 0.05341) * (1.341 - 0.08881 * V)))"
)


def standardised(features: np.ndarray) -> np.ndarray:
    varies = features.max(axis=0) > features.min(axis=0)
    features = features / np.where(varies, abs(features).max(axis=0), 1)  # or squares may overflow
    return varies * (features - features.mean(axis=0)) / np.where(varies, features.std(axis=0), 1)


def density(x: Any) -> Any:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


class Classifier(gpm.Problem):
    """A student guesses each row's label, and then learns from it. The loss counts its mistakes.

    F sets how far the weights J move, and G how much the matrix C of their uncertainty shrinks

    u is the student's field, positive if it is right; V is the variance that C gives that field;
    z is u/√V; t is the age over the dimension; and m is the share of mistakes so far
    """

    examples: int = 200
    blur: NonNegativeFloat = 0.0
    """A row within this distance of the boundary counts as a part of a mistake, on either side."""

    table: gpm.Table | None = None
    label: int | str = -1
    """The name of the label's column, or its index as in NumPy."""
    ignore: tuple[int | str, ...] = ()
    """Columns that are no features."""

    # Without a table, each life draws one of its own.
    features: PositiveInt = 10
    separation: NonNegativeFloat = 0.0
    """The most that each class is moved away from the boundary, in standard deviations."""
    distorted: bool = False
    """Whether some features are skewed, and some take only two values."""

    rules = {"F": ["z", "V", "t", "u", "m"], "G": ["z", "V", "t", "u", "m"]}
    known = {
        "arow": "F = sqrt(V) * max(0, 1 - u) / (V + 3), G = V * step(1 - u) / (V + 3)",
        "probit": f"F = sqrt{_K} * mills{_Y}, G = {_K} * mills{_Y} * (mills{_Y} + {_Y})",
        "shipped": _SHIPPED,
    }
    defaults = {
        "evolution.generations": 250,
        "language.operators": ["+", "-", "*", "/", "sqrt", "exp", "mills"],
        "archive.node_price": 3e-4,
    }
    worst = 1.0

    def read_table(self, table: Any) -> np.ndarray:
        features, labels = table.labelled(self.label, self.ignore)
        return np.column_stack([standardised(features), labels])

    def start(self, random: Any) -> dict:
        N = self.features + 1 if self.table is None else np.shape(self.table)[1]
        student = {"J": np.zeros(N), "C": np.eye(N), "mistakes": 0.0}
        return student | (self.draw_task(random) if self.table is None else {})

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, Any]:
        row = self.draw_row(state, random) if self.table is None else random.deal(self.table)
        J, C = state["J"], state["C"]
        x = row[-1] * np.append(row[:-1], 1)
        d, u = C @ x, J @ x
        V = x @ d
        width = np.sqrt(abs(V) + 1e-20)
        loss = np.where(u > 0, 0, np.where(u == 0, 0.5, 1))
        mistakes = state["mistakes"] + loss
        inputs = {
            "z": u / width,
            "V": V,
            "t": age / len(J),
            "u": u,
            "m": (mistakes + 1) / (age + 2),
        }

        if self.blur:  # a loss without jumps tells similar rules apart on fewer lives
            loss = np.clip(0.5 - u / (2 * self.blur * np.linalg.norm(J) + 1e-20), 0, 1)

        J = J + d * (rule.F(**inputs) / width)
        C = C - np.outer(d, d * (rule.G(**inputs) / V))
        return state | {"J": J, "C": C, "mistakes": mistakes}, loss

    def draw_task(self, random: Any) -> dict:
        """Features that share two factors and matter unequally, and a noisy, lopsided label."""
        n = self.features
        loadings = random.normal(size=(n, 2)) * np.exp(random.uniform(-1.5, 1))
        scales = 1 / np.sqrt(1 + (loadings**2).sum(axis=1))
        w = random.normal(size=n) * np.exp(random.uniform(0, 1.5) * random.normal(size=n))
        pull = scales * (loadings @ (loadings.T @ (scales * w)) + scales * w)  # cov(x, w·x)
        spread = np.sqrt(w @ pull)
        task = {"loadings": loadings, "scales": scales, "w": w / spread}
        task |= {"bias": random.uniform(-1.2, 1.2), "noise": np.exp(random.uniform(-2, 0.3))}
        if self.separation:
            task |= {"pull": pull / spread, "gap": random.uniform(0, self.separation)}
        if self.distorted:
            task["skew"] = random.uniform(0.01, 1.2) * random.uniform(0.1, 1, size=n)
            task["is_binary"] = random.random(size=n) < random.uniform(-0.5, 0.8)
            task["threshold"] = random.uniform(-1.5, 1.5, size=n)
        return task

    def draw_row(self, task: dict, random: Any) -> np.ndarray:
        """The features, each with mean 0 and variance 1 or nearly so, and then the label."""
        factors, own = random.normal(size=2), random.normal(size=self.features)
        x = task["scales"] * (task["loadings"] @ factors + own)
        label = np.where(task["w"] @ x + task["bias"] + task["noise"] * random.normal() > 0, 1, -1)
        if self.separation:
            x = separated(x, label, task)
        if self.distorted:
            x = distorted(x, task)
        return np.append(x, label)


def separated(x: np.ndarray, label: Any, task: dict) -> np.ndarray:
    """With the two classes moved apart, and then standardised again."""
    gap, pull, spread = task["gap"], task["pull"], np.sqrt(1 + task["noise"] ** 2)
    mean_label = 2 * ndtr(task["bias"] / spread) - 1
    agreement = 2 * density(task["bias"] / spread) / spread  # cov(label, w·x)
    variance = 1 + pull**2 * (gap**2 * (1 - mean_label**2) + 2 * gap * agreement)
    return (x + gap * (label - mean_label) * pull) / np.sqrt(variance)


def distorted(x: np.ndarray, task: dict) -> np.ndarray:
    """Each normal feature becomes a log-normal or a binary one, standardised."""
    skew, share = task["skew"], ndtr(-task["threshold"])
    skewed = (np.exp(skew * x - skew**2 / 2) - 1) / np.sqrt(np.expm1(skew**2))
    binary = ((x > task["threshold"]) - share) / np.sqrt(share * (1 - share))
    return np.where(task["is_binary"], binary, skewed)
