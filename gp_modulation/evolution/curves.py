"""Learning curves with their standard errors, at the ages that a figure or a table shows."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from gp_modulation.scoring.score import Measure, Score

CURVE_POINTS = 300


class Curve(NamedTuple):
    """One learner's loss over time, and its further measures."""

    label: str
    t: np.ndarray
    loss: Measure
    note: str = ""
    """What sets its task apart from the others'."""
    measures: Mapping[str, Measure] = {}

    @classmethod
    def simulated(
        cls, label: str, score: Score, examples_a_unit: int = 1, note: str = ""
    ) -> "Curve":
        """A unit of time is so many examples."""
        last, count = len(score.curve), CURVE_POINTS // 2
        even = np.maximum(1, np.arange(1, count + 1) * last // count)
        ages = np.union1d(even, np.geomspace(1, last, count).round().astype(int))
        loss = score.loss.at(ages - 1)
        measures = {name: one.at(ages - 1) for name, one in score.measures.items()}
        return cls(label, ages / examples_a_unit, loss, note, measures)

    @classmethod
    def exact(cls, label: str, t: np.ndarray, loss: np.ndarray, note: str = "") -> "Curve":
        return cls(label, t, Measure(loss, np.zeros(len(t))), note)


def over_seeds(label: str, curves: Sequence[Curve], share_data: bool = False) -> Curve:
    """The mean of the runs, and its standard error over them. A single run keeps its own.

    Runs that share their data also share its error, which no number of them makes smaller.
    """
    if len(curves) == 1:
        return curves[0]._replace(label=label)
    t = reduce(np.intersect1d, (curve.t for curve in curves))

    def mean(measures: Sequence[Measure]) -> Measure:
        pairs = zip(curves, measures, strict=True)
        rows, errors = np.stack([one.at(np.isin(curve.t, t)) for curve, one in pairs], axis=1)
        variance = rows.var(axis=0, ddof=1) / len(rows)
        if share_data:
            variance += np.mean(errors**2, axis=0)
        return Measure(rows.mean(axis=0), np.sqrt(variance))

    measures = {name: mean([one.measures[name] for one in curves]) for name in curves[0].measures}
    return Curve(label, t, mean([curve.loss for curve in curves]), measures=measures)
