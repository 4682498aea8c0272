"""The perceptron's learning curves, as figures show them."""

from typing import TYPE_CHECKING

import numpy as np

from gp_modulation.report.curves import CURVE_POINTS, Curve, Quantities

if TYPE_CHECKING:
    from gp_modulation.perceptron.theory.prediction import Prediction

ERROR_AGAINST_TIME = Quantities(
    "examples per input, $t = μ/N$",
    "generalisation error, $e_g$",
    "Generalisation error against age. On these axes a power law is a straight line.",
)


def predicted_curve(label: str, prediction: "Prediction") -> Curve:
    """From t = 0.1 or earlier, up to the prediction's horizon."""
    last = prediction.horizon or 1
    first = prediction.t[prediction.t > 0].min(initial=min(0.1, last / 100))
    t = np.geomspace(first, last, CURVE_POINTS)
    t = t[t <= prediction.history.reach]
    return Curve(label if len(t) else f"{label} (no curve)", t, prediction.history.at(t))
