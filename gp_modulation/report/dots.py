"""The frame of a study's figures: a row for each run, named by its seed, under its condition."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from gp_modulation.report.figures import SMALL, new_figure
from gp_modulation.report.labels import LINE, line_count, wrapped

_MOST_NAMED = 60
"""Runs that get a whole line each. With more, the lines are shared, to keep within a page."""
_HEADING_WIDTH, _TALLEST = 3.25, 150


class Group(NamedTuple):
    """The runs of one condition."""

    name: str
    runs: Sequence[str]
    """Their labels, such as "seed 3"."""
    note: str = ""
    """A line under the name."""


def _runs_a_line(groups: Sequence[Group]) -> int:
    return math.ceil(sum(len(group.runs) for group in groups) / _MOST_NAMED)


def naming_note(groups: Sequence[Group]) -> str:
    """For a caption."""
    if _runs_a_line(groups) == 1:
        return ""
    return " The runs are too many to name each one; they are in the order of their seeds."


def dot_rows(
    groups: Sequence[Group], widths: Sequence[float] = (1,)
) -> tuple[Figure, list[Any], list[np.ndarray]]:
    """A figure, its panels side by side, and for each group the y of its runs."""
    every, line = _runs_a_line(groups), 0.0
    headings, heights, ticks = {}, [], dict[float, str]()
    for group in groups:
        texts = [wrapped(text, _HEADING_WIDTH) for text in (group.name, group.note) if text]
        headings[line] = "\n".join(texts)
        line += sum(map(line_count, texts)) + 0.7
        heights.append(line + np.arange(len(group.runs)) / every)
        ticks |= dict(zip(heights[-1][::every], group.runs[::every], strict=True))
        line = heights[-1][-1] + 1.1

    height = min(_TALLEST, 0.6 + 1.05 * LINE * line)
    figure, panels = new_figure(len(widths), 1, height, sharey=True, width_ratios=widths)
    panels[0].set_yticks(list(ticks), list(ticks.values()))
    panels[0].set_ylim(line - 0.3, 0)
    from_the_edge = blended_transform_factory(figure.transFigure, panels[0].transData)
    for top, heading in headings.items():
        style: dict[str, Any] = {"size": SMALL, "va": "top", "in_layout": False}
        figure.text(0.013, top, heading, transform=from_the_edge, **style)
    for axes in panels:
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y")
        axes.set_axisbelow(True)
    return figure, panels, heights


def mark_level(axes: Any, x: float, heights: np.ndarray, **style: Any) -> None:
    """An upright line beside one group's runs, clear of the headings."""
    axes.plot([x, x], [heights[0] - 0.5, heights[-1] + 0.5], linewidth=0.8, **style)
