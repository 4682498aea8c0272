"""What a simulation says of one program."""

from dataclasses import dataclass
from typing import Any

import numpy as np


def standard_error(count: int, total: Any, squares: Any) -> Any:
    """Of a mean, from the sum and the sum of squares. One replica shows no spread, and gives 0."""
    return np.sqrt(np.maximum(squares - total * total / count, 0) / (count * max(count - 1, 1)))


def agree_in_pairs(fast: np.ndarray, slow: np.ndarray, least_difference: float = 0.0) -> bool:
    """Whether two evaluators give the same mean cost, given both costs of each replica.

    Rounding can send single lives apart, so the means may differ by four standard errors of the
    differences, and by a thousandth.
    """
    differences = fast - slow
    error = standard_error(len(differences), differences.sum(), (differences**2).sum())
    return bool(abs(differences.mean()) <= 4 * error + 1e-3 * slow.mean() + least_difference)


@dataclass(frozen=True)
class Score:
    """A rule's mean over some replicas."""

    fitness: float
    """Minus its cost, which for the perceptron is Σ μ·e_g(μ)."""
    standard_error: float
    curve: np.ndarray
    """The mean loss at each age: for the perceptron, e_g after μ = 1…P examples."""
    replicas: int
    gap: float | None = None
    """Its cost over the baseline's on the same replicas, less 1."""
    gap_error: float | None = None

    @property
    def cost(self) -> float:
        return -self.fitness

    def figures(self) -> dict[str, Any]:
        """What results and tables hold of it."""
        return {
            key: getattr(self, key) for key in ("fitness", "standard_error", "gap", "gap_error")
        }

    def agrees_with(self, other: "Score") -> bool:
        """Whether two independent estimates lie within four combined standard errors."""
        spread = np.hypot(self.standard_error, other.standard_error)
        return bool(abs(self.fitness - other.fitness) <= 4 * spread)

    @classmethod
    def from_sums(cls, count: int, total: float, squares: float, curve: np.ndarray) -> "Score":
        error = standard_error(count, total, squares)
        return cls(float(-total / count), float(error), curve / count, count)
