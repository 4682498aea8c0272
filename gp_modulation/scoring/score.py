"""What a simulation says of one program."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.common.html import html_table
from gp_modulation.scoring.figures import Figures, Part


def standard_error(count: int, total: Any, squares: Any) -> Any:
    """Of a mean, from the sum and the sum of squares. One replica has no spread, and gives NaN."""
    if count < 2:
        return total * math.nan
    return np.sqrt(np.maximum(squares - total * total / count, 0) / (count * (count - 1)))


def _if_known(error: float | None) -> float | None:
    return None if error is None or math.isnan(error) else error


def _listed(values: np.ndarray) -> list[float | None]:
    return list(map(_if_known, values.tolist()))


class Measure(NamedTuple):
    """The mean of some number at each age, and its standard error. NaN where it is not known."""

    curve: np.ndarray
    curve_error: np.ndarray

    @classmethod
    def from_sums(cls, count: int, totals: np.ndarray, squares: np.ndarray) -> "Measure":
        return cls(totals / count, standard_error(count, totals, squares))

    def at(self, places: np.ndarray) -> "Measure":
        return Measure(self.curve[places], self.curve_error[places])

    def as_json(self) -> dict[str, Any]:
        return {"curve": _listed(self.curve), "curve_error": _listed(self.curve_error)}


class Pairing(NamedTuple):
    """How a program's mean cost stands to that of a baseline on the same replicas."""

    baseline: float
    """Its mean cost."""
    variance: float
    baseline_variance: float
    covariance: float
    scale: float | None
    """The baseline's, if either of the two has negative losses."""


@dataclass(frozen=True)
class Score:
    """A rule's mean over some replicas.

    >>> score = gpm.evaluate("hebb")
    >>> score.cost, score.standard_error, score.curve[-1]
    """

    cost: float
    """Lower is better. For the perceptron it is by default Σ μ·e_g(μ)."""
    standard_error: float
    """NaN for a single replica."""
    curve: np.ndarray
    """The mean loss at each age: for the perceptron, e_g after μ = 1…P examples. A mixture
    has curves only in its parts."""
    replicas: int
    gap: float | None = None
    """Its cost over the baseline's on the same replicas, less 1. Where losses go negative a ratio
    means nothing, so it is the difference of the two."""
    gap_error: float | None = None
    task: dict[str, Any] | None = None
    """The settings of `[task]` that it was scored under."""
    parts: tuple["Score", ...] = ()
    """For a mixture, the score on each of its tasks."""
    clipped: float = 0.0
    """The share of losses that counted as the problem's `worst`, in place of their own value."""
    pairing: Pairing | None = field(default=None, repr=False)
    curve_error: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False)
    """The standard error of `curve`."""
    measures: Mapping[str, Measure] = field(default_factory=dict, repr=False)
    """The further numbers that a problem's `step` returns, by name."""
    subjects: Sequence[dict[str, Any]] = field(default=(), repr=False)
    """On recordings, each scored subject's `trials`, `cost` and any personal numbers."""

    @property
    def loss(self) -> Measure:
        """`curve` with its error, in the form of the other measures."""
        return Measure(self.curve, self.curve_error)

    @property
    def gap_scale(self) -> float | None:
        """None unless the gap is a difference. Then it is the size of a gap that counts as 100%."""
        return self.pairing.scale if self.pairing else None

    @property
    def gain(self) -> float:
        """How much less it costs than the baseline."""
        assert self.pairing
        return self.pairing.baseline - self.cost

    def paired(self, pairing: Pairing) -> "Score":
        """With its gap to the baseline. There is no ratio to a cost of 0."""
        baseline, variance, baseline_variance, covariance, scale = pairing
        if scale is not None:
            gap, slope, unit = self.cost - baseline, 1.0, 1.0
        elif baseline > 0:
            gap, slope, unit = self.cost / baseline - 1, self.cost / baseline, baseline
        else:
            return replace(self, pairing=pairing)
        residue = variance - 2 * slope * covariance + slope * slope * baseline_variance
        error = float(np.sqrt(np.maximum(residue, 0))) / unit
        return replace(self, gap=gap, gap_error=error, pairing=pairing)

    @property
    def fitness(self) -> float:
        return -self.cost

    def figures(self) -> Figures:
        """What results and tables hold of it."""
        return Figures(
            cost=self.cost,
            standard_error=_if_known(self.standard_error),
            gap=self.gap,
            gap_error=_if_known(self.gap_error),
            gap_scale=self.gap_scale,
            clipped=self.clipped,
            parts=[Part(task=part.task or {}, **dict(part.figures())) for part in self.parts],
        )

    def curves_as_json(self) -> dict[str, Any]:
        measures = {name: measure.as_json() for name, measure in self.measures.items()}
        return self.loss.as_json() | {"measures": measures}

    def as_json(self) -> dict[str, Any]:
        """As `gpmod evaluate --json` prints it."""
        own = self.curves_as_json() | {"replicas": self.replicas, "task": self.task}
        own |= {"subjects": list(self.subjects)} if self.subjects else {}
        parts = {"parts": [part.as_json() for part in self.parts]} if self.parts else {}
        return self.figures().as_json() | own | parts

    def cells(self) -> dict[str, str]:
        """Its figures as text, by heading."""
        figures = self.figures()
        cells = {
            "cost": figures.cost_text,
            "gap": figures.gap_text,
            "clipped": figures.clipped_text,
        }
        return {key: text for key, text in cells.items() if text} | {
            "replicas": f"{self.replicas:,}"
        }

    def _repr_html_(self) -> str:
        cells = self.cells()
        if self.task:
            cells["task"] = ", ".join(f"{key} = {value}" for key, value in self.task.items())
        return html_table(None, cells.items())

    def agrees_with(self, other: "Score") -> bool:
        """Whether two independent estimates lie within four combined standard errors."""
        spread = np.hypot(self.standard_error, other.standard_error)
        return bool(abs(self.cost - other.cost) <= 4 * spread)

    @classmethod
    def from_sums(cls, count: int, total: float, squares: float, by_age: np.ndarray) -> "Score":
        """`by_age` has two rows: the sums of the losses, and of their squares."""
        error, (curve, errors) = (
            standard_error(count, total, squares),
            Measure.from_sums(count, *by_age),
        )
        return cls(float(total / count), float(error), curve, count, curve_error=errors)
