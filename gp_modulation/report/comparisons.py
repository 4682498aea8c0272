"""Figures of several rules under several conditions."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import Normalize, SymLogNorm
from matplotlib.ticker import FuncFormatter, NullLocator, SymmetricalLogLocator

from gp_modulation.common.text import shortened
from gp_modulation.report.figures import DASHES, GREY, ReportFigure, new_figure, plain
from gp_modulation.report.terminal import brief

_LINEAR_GAPS, _WIDE_GAPS = 0.01, 0.5
_LABEL_WIDTH, _TITLE_WIDTH = 40, 70
_MOST_WRITTEN = 400  # cells


class Comparison(NamedTuple):
    """One number for each rule and condition."""

    labels: Sequence[str]
    values: np.ndarray
    """With the shape (rules, conditions)."""
    measure: str
    are_gaps: bool
    title: str

    @property
    def short_labels(self) -> list[str]:
        return [plain(shortened(label, _LABEL_WIDTH)) for label in self.labels]

    @property
    def has_wide_gaps(self) -> bool:
        """Then small ones would vanish on a linear scale."""
        return self.are_gaps and self.values.max() > _WIDE_GAPS

    def figure_of(self, figure: Any, axes: Any, conditions: Sequence[Any]) -> ReportFigure:
        axes.set_title(plain(textwrap.fill(self.title, _TITLE_WIDTH)), fontsize="medium")
        columns = {"condition": conditions, **dict(zip(self.labels, self.values, strict=True))}
        return ReportFigure("comparison", self.title, self.measure, figure, columns)


def _in_percent(axis: Any, is_logarithmic: bool) -> None:
    if is_logarithmic:
        axis.set_major_locator(
            SymmetricalLogLocator(subs=(1, 2, 5), linthresh=_LINEAR_GAPS, base=10)
        )
    axis.set_major_formatter(FuncFormatter(lambda gap, _: f"{100 * gap:g}%"))


def lines_figure(
    comparison: Comparison, key: str, x: Sequence[float], errors: np.ndarray
) -> ReportFigure:
    """A line for each rule, against the one number that is varied."""
    figure, (axes,) = new_figure()
    figure.set_size_inches(8, max(4.2, 0.22 * len(comparison.labels)))
    order = np.argsort(x)
    lines = [
        axes.errorbar(np.sort(x), values[order], own[order], linestyle=dashes, marker="o", ms=4)
        for values, own, dashes in zip(comparison.values, errors, cycle(DASHES))
    ]
    axes.set(xlabel=key, ylabel=plain(comparison.measure))
    if min(x) > 0 and max(x) >= 8 * min(x):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    if len(x) <= 10:
        axes.set_xticks(x, [f"{value:g}" for value in x])
    if comparison.has_wide_gaps:
        axes.set_yscale("symlog", linthresh=_LINEAR_GAPS)
        axes.set_ylim(min(-0.002, 1.5 * comparison.values.min()), 1.5 * comparison.values.max())
        axes.set_ylabel(plain(f"{comparison.measure} (linear within ±{_LINEAR_GAPS:.0%})"))
    if comparison.are_gaps:
        axes.axhline(0, color=GREY, linewidth=0.5)
        _in_percent(axes.yaxis, comparison.has_wide_gaps)
    axes.grid(alpha=0.25)
    style: dict[str, Any] = {"loc": "outside right upper", "frameon": False, "fontsize": "small"}
    figure.legend(lines, comparison.short_labels, **style)
    return comparison.figure_of(figure, axes, x)


def matrix_figure(comparison: Comparison, rows: str, conditions: Sequence[str]) -> ReportFigure:
    """A cell for each rule and condition. The darker, the worse."""
    values = comparison.values
    figure, (axes,) = new_figure()
    figure.set_size_inches(min(30, 5 + 0.9 * len(conditions)), 3 + 0.45 * len(values))
    scale = SymLogNorm(_LINEAR_GAPS) if comparison.has_wide_gaps else Normalize()
    colours = "Blues" if comparison.are_gaps else "Blues_r"
    image = axes.imshow(values, colours, scale, aspect="auto")
    for (row, column), value in np.ndenumerate(values if values.size <= _MOST_WRITTEN else []):
        is_dark = sum(image.to_rgba(value)[:3]) < 1.7
        text = f"{value:+.1%}" if comparison.are_gaps else brief(value)
        axes.text(
            column, row, text, ha="center", va="center", color="white" if is_dark else "black"
        )
    labels = [plain(shortened(label, _LABEL_WIDTH)) for label in conditions]
    axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(values)), comparison.short_labels)
    axes.set(xlabel="tested on", ylabel=rows)
    bar = figure.colorbar(image, label=plain(comparison.measure))
    if comparison.are_gaps:
        _in_percent(bar.ax.yaxis, comparison.has_wide_gaps)
    return comparison.figure_of(figure, axes, conditions)
