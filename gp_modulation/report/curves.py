"""Learning curves on log axes, simulated or from the theory."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gp_modulation.common.errors import Failure, InputError
from gp_modulation.common.files import write_whole
from gp_modulation.evolution.entries import Entry, by_task
from gp_modulation.evolution.learner import Axes
from gp_modulation.report import FIGURE_FORMS
from gp_modulation.report.figures import (
    COLOURS,
    DASHES,
    ReportFigure,
    looks,
    new_figure,
    paper_style,
)
from gp_modulation.report.labels import add_legend, add_title, legend_text
from gp_modulation.report.scales import label_logarithmic
from gp_modulation.scoring.score import Score
from gp_modulation.search.mixture import condition_text

MAX_CURVES = len(COLOURS) * len(DASHES)
CURVE_POINTS = 300
_TITLE = "Learning curves"


class Curve(NamedTuple):
    """One learner's loss over time."""

    label: str
    t: np.ndarray
    error: np.ndarray
    note: str = ""
    """What sets its task apart from the others'."""
    in_words: str = ""
    """What the legend calls it, if not by its label."""

    @classmethod
    def simulated(
        cls, label: str, score: Score, examples_a_unit: int = 1, note: str = ""
    ) -> "Curve":
        """A unit of time is so many examples."""
        ages = np.unique(np.geomspace(1, len(score.curve), CURVE_POINTS).round().astype(int))
        return cls(label, ages / examples_a_unit, score.curve[ages - 1], note)


@paper_style()
def curves_figure(curves: Sequence[Curve], quantities: Axes, title: str = _TITLE) -> ReportFigure:
    """Only a title that says more than the usual one is drawn."""
    figure, (axes,) = new_figure(height=2.5)
    entries = []
    for curve, look in zip(curves, looks(), strict=False):
        (line,) = axes.plot(curve.t, curve.error, marker="o" * (len(curve.t) == 1), **look)
        entries.append((line, _legend_entry(curve)))
    if not any((curve.error > 0).any() for curve in curves):
        axes.set(xlim=(0.1, 100), ylim=(0.01, 1))
    axes.set(xscale="log", yscale="log", xlabel=quantities.time, ylabel=quantities.loss)
    label_logarithmic(axes.xaxis)
    label_logarithmic(axes.yaxis, 9)
    axes.grid()
    add_title(figure, "" if title == _TITLE else title)
    add_legend(figure, entries)
    columns = {
        "rule": [f"{c.label}, {c.note}" if c.note else c.label for c in curves for _ in c.t],
        "t": [t for curve in curves for t in curve.t.tolist()],
        "error": [error for curve in curves for error in curve.error.tolist()],
    }
    return ReportFigure("curves", title, quantities.caption, figure, columns)


def _legend_entry(curve: Curve) -> str:
    name = legend_text(curve.in_words or curve.label)
    return f"{name}\n{legend_text(curve.note, 3)}" if curve.note else name


def check_plot(path: Path, count: int) -> None:
    """Refuse a plot of this many curves before the work of finding them is done."""
    endings = [f".{form}" for form in FIGURE_FORMS]
    if path.suffix.lower() not in endings:
        raise InputError(f"cannot draw {path}: its name must end in one of {', '.join(endings)}")
    if not 1 <= count <= MAX_CURVES:
        raise InputError(f"a plot holds between 1 and {MAX_CURVES} curves, not {count:,}")
    try:
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"cannot write {path}: it must be a file in an existing folder")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def scores_figure(entries: Sequence[Entry], scores: Sequence[Score]) -> ReportFigure:
    """The title names the task. Where there are several, each curve's note names its own."""
    curves, is_one_task = [], len(by_task(entries)) == 1
    for (label, _, settings), score in zip(entries, scores, strict=True):
        parts = zip(settings.parts, settings.conditions, score.parts or [score], strict=True)
        for part, condition, own in parts:
            note = condition_text(condition) if is_one_task else part.learner.words.task_in_short
            curves.append(Curve.simulated(label, own, part.learner.examples_a_unit, note))
    words = entries[0].settings.learner.words
    title = words.task_in_short if is_one_task else "Each on a task of its own"
    return curves_figure(curves, words.axes, title)


def save_picture(path: Path, drawn: ReportFigure) -> None:
    picture = drawn.drawn(path.suffix[1:].lower())
    try:
        write_whole(path, picture)
    except Failure as error:
        raise InputError(str(error)) from None
