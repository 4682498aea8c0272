"""Figures of several rules under several conditions."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import Normalize, SymLogNorm
from matplotlib.ticker import NullLocator

from gp_modulation.evolution.grid import Grid
from gp_modulation.report.figures import NORMAL, SMALL, ReportFigure, looks, new_figure, paper_style
from gp_modulation.report.labels import (
    LINE,
    add_legend,
    add_title,
    baseline_text,
    legend_text,
    line_count,
    text_width,
    wrapped,
)
from gp_modulation.report.scales import (
    LINEAR_GAPS,
    are_wide,
    gap_text,
    label_linear,
    label_logarithmic,
    number_text,
    percent_text,
    scale_gaps,
    wide_gap_ticks,
)

_ROW_LABEL_WIDTH, _COLUMN_LABEL_WIDTH, _CELLS_AND_LABELS = 1.1, 1.1, 3.05  # inches
_MOST_WRITTEN_ROWS, _TALLEST = 40, 150


class Comparison(NamedTuple):
    """One number for each rule and condition."""

    labels: Sequence[str]
    values: np.ndarray
    """With the shape (rules, conditions)."""
    measure: str
    are_gaps: bool
    title: str

    @property
    def measure_in_words(self) -> str:
        if not self.are_gaps:
            return "cost (lower is better)"
        return f"cost above {baseline_text(self.measure.removeprefix('gap to '))}"

    def figure_of(self, figure: Any, conditions: Sequence[Any]) -> ReportFigure:
        add_title(figure, self.title)
        columns = {"condition": conditions, **dict(zip(self.labels, self.values, strict=True))}
        caption = f"Each rule's {self.measure_in_words} under each condition."
        return ReportFigure("comparison", self.title, caption, figure, columns)


@paper_style()
def lines_figure(
    comparison: Comparison, key: str, x: Sequence[float], errors: np.ndarray
) -> ReportFigure:
    """A line for each rule, against the one number that is varied."""
    figure, (axes,) = new_figure(height=2.5)
    order, bars = np.argsort(x), np.array(errors, float)
    lines = [
        axes.errorbar(np.sort(x), costs[order], own[order], marker="o", **look)
        for costs, own, look in zip(comparison.values, bars, looks(), strict=False)
    ]
    axes.set_xlabel(wrapped(key, 2.4, 2, NORMAL))
    _scale_conditions(axes, x)
    measure = wrapped(comparison.measure_in_words, 1.9, 2, NORMAL)
    if comparison.are_gaps:
        axes.axhline(0, color="black", linewidth=0.6, zorder=1.8)
        scale_gaps(axes, "y", comparison.values.flat, measure)
    else:
        axes.set_ylabel(measure)
    axes.grid()
    add_legend(figure, zip(lines, map(legend_text, comparison.labels), strict=True))
    return comparison.figure_of(figure, x)


def _scale_conditions(axes: Any, x: Sequence[float]) -> None:
    """The ticks are the values that were tried, if their labels have room."""
    values = np.unique(x)
    places, labels = values.astype(float), [number_text(value) for value in values]
    if values[0] > 0 and values[-1] >= 8 * values[0]:
        axes.set_xscale("log")
        label_logarithmic(axes.xaxis, 6)
        places = np.log(places)
    else:
        label_linear(axes.xaxis)
    if len(values) == 1 or 2 * np.diff(places).min() / np.ptp(places) > max(
        map(text_width, labels)
    ):
        axes.set_xticks(values, labels)
        axes.xaxis.set_minor_locator(NullLocator())


@paper_style()
def matrix_figure(comparison: Comparison, rows: str, conditions: Sequence[str]) -> ReportFigure:
    """A cell for each rule and condition. The darker, the worse.

    Conditions that do not fit side by side go on in another block, below.
    """
    costs = comparison.values
    row_key, row_names = _without_shared_key(comparison.labels)
    column_key, column_names = _without_shared_key(conditions)
    row_labels = [wrapped(name, _ROW_LABEL_WIDTH) for name in row_names]
    texts = np.vectorize(gap_text if comparison.are_gaps else _cost_text)(costs)

    room = _CELLS_AND_LABELS - max(map(text_width, row_labels))
    abreast = max(1, int(room / (max(map(text_width, texts.flat)) + 0.08)))
    is_written = math.ceil(len(conditions) / abreast) * len(costs) <= _MOST_WRITTEN_ROWS
    abreast = abreast if is_written else int(room / (1.2 * LINE))
    blocks = np.array_split(np.arange(len(conditions)), math.ceil(len(conditions) / abreast))
    column_labels, angle, depth = _column_labels(column_names, room / len(blocks[0]))
    row_height = 0.07 + LINE * max(map(line_count, row_labels))
    height = 0.75 + len(blocks) * (max(0.6, row_height * len(costs)) + depth + 0.15)
    figure, panels = new_figure(1, len(blocks), min(_TALLEST, height))

    is_wide = comparison.are_gaps and are_wide(costs.flat)
    scale = SymLogNorm(LINEAR_GAPS, 0.5) if is_wide else Normalize()
    scale.autoscale(np.ma.masked_invalid(costs))
    for axes, block in zip(panels, blocks, strict=True):
        cells = axes.imshow(costs[:, block], "Blues", scale, aspect="auto", interpolation="none")
        axes.set_xticks(range(len(block)), [column_labels[i] for i in block], rotation=angle)
        axes.set_yticks(range(len(costs)), row_labels)
        axes.set_xlim(-0.5, len(blocks[0]) - 0.5)
        axes.spines[:].set_visible(False)
    bar = figure.colorbar(cells, ax=panels, location="bottom", pad=0.06 / height, aspect=30)
    bar.set_label(wrapped(comparison.measure_in_words, room, 2), size=SMALL)
    bar.minorticks_off()
    label_linear(bar.ax.xaxis, percent_text if comparison.are_gaps else number_text)
    if is_wide:
        low, high = bar.ax.get_xlim()
        bar.set_ticks(wide_gap_ticks(low, high, 5))
    for axes, block in zip(panels, blocks, strict=True):
        for (row, column), text in np.ndenumerate(texts[:, block] if is_written else []):
            is_dark = sum(cells.to_rgba(costs[row, block[column]])[:3]) < 1.7
            ink = "white" if is_dark else "black"
            axes.text(column, row, text, ha="center", va="center", color=ink, size=SMALL)
    panels[-1].set_xlabel(wrapped(f"tested on {column_key}", room, 2), size=SMALL)
    side = wrapped(f"{rows} {row_key}", max(0.8, row_height * len(costs)), 2)
    panels[0].set_ylabel(side, size=SMALL)
    return comparison.figure_of(figure, conditions)


def _cost_text(cost: float) -> str:
    return number_text(cost, 4)


def _without_shared_key(names: Sequence[str]) -> tuple[str, list[str]]:
    """If all names are KEY=VALUE with one key, that key and their values."""
    keys, signs, values = zip(*(name.partition("=") for name in names), strict=True)
    if len(set(keys)) == 1 and all(signs) and not any("=" in value for value in values):
        return keys[0].strip(), [value.strip() for value in values]
    return "", list(names)


def _column_labels(names: Sequence[str], width: float) -> tuple[list[str], int, float]:
    """Labels for columns this wide, their angle, and their depth in inches."""
    if max(map(text_width, names)) <= width - 0.05:
        return [wrapped(name, width, 1) for name in names], 0, LINE
    lines = max(1, min(3, int(width / (1.2 * LINE))))
    labels = [wrapped(name, _COLUMN_LABEL_WIDTH, lines) for name in names]
    return labels, 90, max(map(text_width, labels))


def grid_figure(grid: Grid) -> ReportFigure:
    """Lines where one number is varied for single rules, and otherwise a matrix."""
    cells, keys = list(grid.rows.values()), list(grid.columns[0].changes)
    medians = np.array([[np.median(grid.values(cell)) for cell in row] for row in cells])
    drawn = Comparison(list(grid.rows), medians, grid.measure, grid.has_gaps, grid.shared_task)
    x = [value for column in grid.columns for value in column.changes.values()]
    is_one_number = len(keys) == 1 and all(type(value) in (int, float) for value in x)
    if not is_one_number or grid.has_seeds:
        return matrix_figure(drawn, grid.corner, [column.label for column in grid.columns])
    error = "gap_error" if grid.has_gaps else "standard_error"
    errors = np.array([[getattr(cell[0], error) for cell in row] for row in cells])
    return lines_figure(drawn, keys[0], x, errors)
