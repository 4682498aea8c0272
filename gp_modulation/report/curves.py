"""Learning curves on log axes, simulated or from the theory."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.report.figures import COLOURS, DASHES, ReportFigure, new_figure, plain
from gp_modulation.scoring.score import Score

FORMATS = (".svg", ".png", ".pdf")
MAX_CURVES = len(COLOURS) * len(DASHES)
CURVE_POINTS = 300
_LABEL_WIDTH, _TITLE_WIDTH = 40, 60


class Quantities(NamedTuple):
    """What the axes of learning curves show."""

    time: str
    loss: str
    caption: str


class Curve(NamedTuple):
    """One learner's loss over time."""

    label: str
    t: np.ndarray
    error: np.ndarray
    note: str = ""
    """What sets its task apart from the others'."""

    @classmethod
    def simulated(
        cls, label: str, score: Score, examples_a_unit: int = 1, note: str = ""
    ) -> "Curve":
        """A unit of time is so many examples."""
        ages = np.unique(np.geomspace(1, len(score.curve), CURVE_POINTS).round().astype(int))
        return cls(label, ages / examples_a_unit, score.curve[ages - 1], note)


def curves_figure(
    curves: Sequence[Curve], quantities: Quantities, title: str = "Learning curves"
) -> ReportFigure:
    figure, (axes,) = new_figure()
    figure.set_size_inches(
        8, max(4.2, 0.22 * sum(1 + _legend_entry(c).count("\n") for c in curves))
    )
    # Curves often coincide, and dashes let the one beneath show through.
    lines = [
        axes.plot(curve.t, curve.error, linestyle=dashes, marker="o" * (len(curve.t) == 1))[0]
        for curve, dashes in zip(curves, cycle(DASHES))
    ]
    if not any(curve.error.any() for curve in curves):
        axes.set(xlim=(0.1, 100), ylim=(0.01, 1))
    axes.set(xscale="log", yscale="log", title=plain(textwrap.fill(title, _TITLE_WIDTH)))
    axes.set(xlabel=quantities.time, ylabel=quantities.loss)
    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=_ticks_in_a_decade(high / low)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    labels = [plain(_legend_entry(curve)) for curve in curves]
    figure.legend(lines, labels, loc="outside right upper", frameon=False, fontsize="small")
    columns = {
        "rule": [f"{c.label}, {c.note}" if c.note else c.label for c in curves for _ in c.t],
        "t": [t for curve in curves for t in curve.t.tolist()],
        "error": [error for curve in curves for error in curve.error.tolist()],
    }
    return ReportFigure("curves", title, quantities.caption, figure, columns)


def _legend_entry(curve: Curve) -> str:
    note = textwrap.wrap(curve.note, _LABEL_WIDTH, max_lines=3)
    return "\n".join([shortened(curve.label, _LABEL_WIDTH), *note])


def _ticks_in_a_decade(span: float) -> Sequence[int]:
    if span > 500:
        return (1,)
    return (1, 2, 5) if span > 4 else range(1, 10)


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


def save_plot(path: Path, curves: Iterable[Curve], quantities: Quantities, title: str) -> None:
    drawn = list(curves)
    check_plot(path, len(drawn))
    save_picture(path, curves_figure(drawn, quantities, title))


def save_picture(path: Path, drawn: ReportFigure) -> None:
    picture = io.BytesIO()
    drawn.figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    try:
        path.write_bytes(picture.getvalue())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
