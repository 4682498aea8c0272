"""Figures of learning curves: a panel for the loss, and one for each further measure."""

import math
from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np

from gp_modulation.common.errors import Failure, InputError
from gp_modulation.common.files import write_whole
from gp_modulation.evolution.curves import Curve
from gp_modulation.evolution.entries import Entry, by_task
from gp_modulation.evolution.learner import Axes
from gp_modulation.report import FIGURE_FORMS
from gp_modulation.report.figures import (
    COLOURS,
    DASHES,
    NORMAL,
    ReportFigure,
    draw_with_band,
    looks,
    new_figure,
    paper_style,
)
from gp_modulation.report.labels import add_legend, add_title, heading, legend_text, wrapped
from gp_modulation.report.scales import label_linear, label_logarithmic, label_whole_numbers
from gp_modulation.scoring.score import Measure, Score
from gp_modulation.search.mixture import condition_text

MAX_CURVES = len(COLOURS) * len(DASHES)
CURVES_TITLE = "Learning curves"
_BAND = "A band reaches one standard error to each side, and may be thinner than its line."
_MOST_STACKED, _WIDE_RANGE = 4, 30


@paper_style()
def curves_figure(
    curves: Sequence[Curve], quantities: Axes, title: str = CURVES_TITLE, on_bands: str = _BAND
) -> ReportFigure:
    """Only a title that says more than the usual one is drawn."""
    names = list(dict.fromkeys(name for curve in curves for name in curve.measures))
    figure, panels, label_room = _panels(1 + len(names), quantities)
    entries = []
    for curve, look in zip(curves, looks(), strict=False):
        entries.append((draw_with_band(panels[0], curve.t, curve.loss, **look), _entry(curve)))
        for name, measure in curve.measures.items():
            draw_with_band(panels[1 + names.index(name)], curve.t, measure, **look)
    _scale(panels, np.concatenate([curve.loss.curve for curve in curves]), quantities)
    panels[0].set_ylabel(heading(quantities.loss) if names else quantities.loss)
    for axes, name in zip(panels[1:], names, strict=True):
        axes.set_ylabel(wrapped(name, label_room, 2, NORMAL))
    add_title(figure, "" if title == CURVES_TITLE else title)
    add_legend(figure, entries)

    caption = [quantities.caption, on_bands]
    if names:
        caption.insert(1, "Each further panel is a measure that the problem's `step` returns.")
    if quantities.is_logarithmic and panels[0].get_yscale() == "log":
        caption.append("Both scales are logarithmic, so a power law is a straight line.")
    columns = _columns(curves, quantities, names)
    return ReportFigure("curves", title, " ".join(filter(None, caption)), figure, columns)


def _panels(count: int, quantities: Axes) -> tuple[Any, list[Any], float]:
    """A figure, its panels, and the inches that the label of a vertical axis may take."""
    abreast = 1 if count <= _MOST_STACKED else 2
    rows, height = math.ceil(count / abreast), 2.1 if count == 1 else 1.4
    figure, panels = new_figure(abreast, rows, 0.4 + rows * height, sharex=True)
    for spare in panels[count:]:
        spare.remove()
    panels = panels[:count]
    for axes in panels[-abreast:]:
        axes.tick_params(labelbottom=True)
        axes.set_xlabel(quantities.time if abreast == 1 else wrapped(quantities.time, 1, 3, NORMAL))
    if count > 1:
        for axes, letter in zip(panels, ascii_lowercase, strict=False):
            axes.set_title(letter, weight="bold")
    return figure, panels, height - 0.3


def _scale(panels: list[Any], losses: np.ndarray, quantities: Axes) -> None:
    """A loss that falls a long way gets a logarithmic scale, even if time has none."""
    first, losses = panels[0], losses[np.isfinite(losses)]
    for axes in panels:
        label_linear(axes.yaxis)
        axes.grid()
        axes.set_axisbelow(True)
    if quantities.is_logarithmic:
        if not losses.any():
            first.set(xlim=(0.1, 100), ylim=(0.01, 1))
        first.set_xscale("log")
        label_logarithmic(first.xaxis)
        is_logarithmic = not (losses < 0).any()
    else:
        first.set_xlim(left=0)
        label_whole_numbers(first.xaxis)
        is_logarithmic = len(losses) > 0 and 0 < _WIDE_RANGE * losses.min() < losses.max()
    if is_logarithmic:
        first.set_yscale("log")
        if losses.any():  # a band that reaches nearly 0 must not set the scale
            first.set_ylim(bottom=max(first.get_ylim()[0], losses[losses > 0].min() / 2))
        label_logarithmic(first.yaxis, 9 if len(panels) == 1 else 5)


def _entry(curve: Curve) -> str:
    name = legend_text(curve.label)
    return f"{name}\n{legend_text(curve.note, 3)}" if curve.note else name


def _columns(curves: Sequence[Curve], quantities: Axes, names: Sequence[str]) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "curve": [f"{c.label}, {c.note}" if c.note else c.label for c in curves for _ in c.t],
        heading(quantities.time): [t for curve in curves for t in curve.t.tolist()],
    }

    def add(name: str, measures: Sequence[Measure]) -> None:
        if name in columns:  # a user may call a measure anything
            name += " (measure)"
        joined = Measure(*map(np.concatenate, zip(*measures, strict=True))).as_json()
        columns[name], columns[f"standard error of {name}"] = joined.values()

    add(heading(quantities.loss), [curve.loss for curve in curves])
    for name in names:
        add(name, [c.measures.get(name, Measure(c.t * np.nan, c.t * np.nan)) for c in curves])
    return columns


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
