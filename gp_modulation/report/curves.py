"""Learning curves on log axes, simulated or from the theory."""

import io
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from gp_modulation.errors import InputError
from gp_modulation.perceptron.score import Score
from gp_modulation.report.plates import COLOURS, DASHES, Plate, new_figure, plain
from gp_modulation.text import shortened

if TYPE_CHECKING:
    from gp_modulation.theory.prediction import Prediction

FORMATS = (".svg", ".png", ".pdf")
MAX_CURVES = len(COLOURS) * len(DASHES)
_POINTS, _LABEL_WIDTH = 300, 40


class Curve(NamedTuple):
    label: str
    t: np.ndarray
    """Examples per input, μ/N."""
    error: np.ndarray

    @classmethod
    def simulated(cls, label: str, score: Score, dimension: int) -> "Curve":
        ages = np.unique(np.geomspace(1, len(score.curve), _POINTS).round().astype(int))
        return cls(label, ages / dimension, score.curve[ages - 1])

    @classmethod
    def predicted(cls, label: str, prediction: "Prediction") -> "Curve":
        """From t = 0.1 or earlier, up to the prediction's horizon."""
        last = prediction.horizon or 1
        first = prediction.t[prediction.t > 0].min(initial=min(0.1, last / 100))
        t = np.geomspace(first, last, _POINTS)
        t = t[t <= prediction.history.reach]
        return cls(label if len(t) else f"{label} (no curve)", t, prediction.history.at(t))


def curves_plate(curves: Sequence[Curve], title: str = "Learning curves") -> Plate:
    figure, (axes,) = new_figure()
    figure.set_size_inches(8, max(4.2, 0.22 * len(curves)))
    # Curves often coincide, and dashes let the one beneath show through.
    lines = [
        axes.plot(curve.t, curve.error, linestyle=dashes, marker="o" * (len(curve.t) == 1))[0]
        for curve, dashes in zip(curves, cycle(DASHES))
    ]
    if not any(curve.error.any() for curve in curves):
        axes.set(xlim=(0.1, 100), ylim=(0.01, 1))
    axes.set(xscale="log", yscale="log", title=plain(title))
    axes.set(xlabel="examples per input, $t = μ/N$", ylabel="generalisation error, $e_g$")
    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        steps = (1,) if high > 500 * low else (1, 2, 5) if high > 4 * low else range(1, 10)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    labels = [plain(shortened(curve.label, _LABEL_WIDTH)) for curve in curves]
    figure.legend(lines, labels, loc="outside right upper", frameon=False, fontsize="small")
    columns = {
        "rule": [curve.label for curve in curves for _ in curve.t],
        "t": [t for curve in curves for t in curve.t.tolist()],
        "error": [error for curve in curves for error in curve.error.tolist()],
    }
    caption = "Generalisation error against age. On these axes a power law is a straight line."
    return Plate("curves", title, caption, figure, columns)


def check_plot(path: Path, count: int) -> None:
    """Refuse a plot of this many curves before the work of finding them is done."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot draw {path}: its name must end in one of {', '.join(FORMATS)}")
    if not 1 <= count <= MAX_CURVES:
        raise InputError(f"a plot holds between 1 and {MAX_CURVES} curves, not {count:,}")
    try:
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"cannot write {path}: it must be a file in an existing folder")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def save_plot(path: Path, curves: Iterable[Curve], title: str) -> None:
    drawn = list(curves)
    check_plot(path, len(drawn))
    save_picture(path, curves_plate(drawn, title))


def save_picture(path: Path, plate: Plate) -> None:
    picture = io.BytesIO()
    plate.figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    try:
        path.write_bytes(picture.getvalue())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
