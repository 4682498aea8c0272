"""The perceptron's learning curves, as figures show them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gp_modulation.evolution.curves import CURVE_POINTS, Curve
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.theory.prediction import Prediction
from gp_modulation.scoring.score import Score
from gp_modulation.search.mixture import condition_text


def is_perceptrons(result: Score | Prediction) -> bool:
    """A score that does not name its task is taken to be."""
    if isinstance(result, Prediction) or not result.task:
        return True
    return set(Task.model_fields) <= {*result.task, "replicas"}


def labelled_curves(results: Mapping[str, Any], dimension: int) -> list[Curve]:
    """Of scores and predictions. A score's curve notes what sets its task apart from the others."""
    parts = [
        (label, part)
        for label, result in results.items()
        for part in getattr(result, "parts", ()) or [result]
    ]
    tasks = [part.task for _, part in parts if isinstance(part, Score) and part.task]

    def simulated(label: str, score: Score) -> Curve:
        own = score.task or {}
        apart = {key: own[key] for key in own if any(task.get(key) != own[key] for task in tasks)}
        unit = own.get("dimension", dimension) if is_perceptrons(score) else 1
        return Curve.simulated(label, score, unit, condition_text(apart))

    return [
        simulated(label, part) if isinstance(part, Score) else predicted_curve(label, part)
        for label, part in parts
    ]


def predicted_curve(label: str, prediction: Prediction) -> Curve:
    """From t = 0.1 or earlier, up to the prediction's horizon."""
    last = prediction.horizon or 1
    first = prediction.t[prediction.t > 0].min(initial=min(0.1, last / 100))
    t = np.geomspace(first, last, CURVE_POINTS)
    t = t[t <= prediction.history.reach]
    return Curve.exact(label if len(t) else f"{label} (no curve)", t, prediction.history.at(t))
