"""What a simulation says of one program."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_modulation.common.tables import html_table


def standard_error(count: int, total: Any, squares: Any) -> Any:
    """Of a mean, from the sum and the sum of squares. One replica has no spread, and gives NaN."""
    if count < 2:
        return math.nan
    return np.sqrt(np.maximum(squares - total * total / count, 0) / (count * (count - 1)))


@dataclass(frozen=True)
class Score:
    """A rule's mean over some replicas.

    >>> score = gpm.evaluate("hebb")
    >>> score.fitness, score.standard_error, score.curve[-1]
    """

    fitness: float
    """Minus its cost, which for the perceptron is by default Σ μ·e_g(μ)."""
    standard_error: float
    """NaN for a single replica."""
    curve: np.ndarray
    """The mean loss at each age: for the perceptron, e_g after μ = 1…P examples. A mixture
    has curves only in its parts."""
    replicas: int
    gap: float | None = None
    """Its cost over the baseline's on the same replicas, less 1."""
    gap_error: float | None = None
    task: dict[str, Any] | None = None
    """The settings of `[task]` that it was scored under."""
    parts: tuple["Score", ...] = ()
    """For a mixture, the score on each of its tasks."""

    @property
    def cost(self) -> float:
        return -self.fitness

    def figures(self) -> dict[str, Any]:
        """What results and tables hold of it. An error that is not known is None."""
        values = {k: getattr(self, k) for k in ("fitness", "standard_error", "gap", "gap_error")}
        figures: dict[str, Any] = {
            key: None if value is None or math.isnan(value) else value
            for key, value in values.items()
        }
        if self.parts:
            figures["parts"] = [{"task": part.task, **part.figures()} for part in self.parts]
        return figures

    def cells(self) -> dict[str, str]:
        """Its figures as text, by heading."""
        error = "" if math.isnan(self.standard_error) else f" ± {self.standard_error:.2g}"
        cells = {"fitness": f"{self.fitness:.5g}{error}"}
        if self.gap is not None:
            spread = self.figures()["gap_error"]
            cells["gap"] = f"{self.gap:+.2%}" + ("" if spread is None else f" ± {spread:.2%}")
        return cells | {"replicas": f"{self.replicas:,}"}

    def _repr_html_(self) -> str:
        task = ", ".join(f"{key} = {value}" for key, value in (self.task or {}).items())
        return html_table(None, [*self.cells().items(), *[("task", task)] * bool(task)])

    def agrees_with(self, other: "Score") -> bool:
        """Whether two independent estimates lie within four combined standard errors."""
        spread = np.hypot(self.standard_error, other.standard_error)
        return bool(abs(self.fitness - other.fitness) <= 4 * spread)

    @classmethod
    def from_sums(cls, count: int, total: float, squares: float, curve: np.ndarray) -> "Score":
        error = standard_error(count, total, squares)
        return cls(float(-total / count), float(error), curve / count, count)
