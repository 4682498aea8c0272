"""Figures made of panels of curves, each with a band around it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.report.figures import (
    NORMAL,
    SMALL,
    ReportFigure,
    columns_of,
    new_figure,
    paper_style,
    thinned,
)
from gp_modulation.report.labels import LINE, add_legend, add_title, line_count, wrapped
from gp_modulation.report.scales import label_logarithmic, label_whole_numbers

_POINTS = 300
_PANELS_A_FIGURE, _MOST_STACKED = 8, 3


class Name(NamedTuple):
    """What a quantity or a curve is called."""

    short: str
    """In the table of data."""
    in_words: str
    """In the figure. It may hold Matplotlib's mathematics, so it is never a user's text."""


class Level(NamedTuple):
    """A horizontal line to compare the curves with."""

    height: float
    label: str


@dataclass(frozen=True)
class Band:
    """A curve, with a range around it."""

    name: Name
    x: Sequence[float]
    middle: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]
    style: dict[str, Any] = field(default_factory=dict)
    """Options of `Axes.plot`."""


@dataclass(frozen=True)
class Panel:
    """One pair of axes and its curves."""

    title: str
    x: Name
    y: Name
    bands: list[Band]
    logarithmic: bool = False
    level: Level | None = None


def across(name: Name, x: Sequence[float], series: Sequence[Sequence[float]], **style: Any) -> Band:
    """The median and the range of some series, thinned out. They may end at different points."""
    table = np.array(list(zip_longest(*series)), float).reshape(-1, len(series))
    kept = thinned(range(len(table)), _POINTS)
    middle, low, high = (
        f(table[kept], axis=1).tolist() for f in (np.nanmedian, np.nanmin, np.nanmax)
    )
    return Band(name, [x[index] for index in kept], middle, low, high, style)


def _top(panels: list[Panel]) -> float:
    highs = [value for panel in panels for band in panel.bands for value in band.high]
    return max(highs + [panel.level.height for panel in panels if panel.level])


def _draw(axes: Any, panel: Panel, top: float) -> None:
    for band in panel.bands:
        style = {"marker": "." * (len(band.x) == 1), "linewidth": 0.9} | band.style
        (line,) = axes.plot(band.x, band.middle, label=band.name.in_words, **style)
        if band.low != band.high:
            axes.fill_between(band.x, band.low, band.high, color=line.get_color(), alpha=0.15, lw=0)
    if level := panel.level:
        axes.axhline(level.height, color="black", lw=0.7, linestyle="dotted", label=level.label)
    axes.set(xlabel=panel.x.in_words, ylabel=panel.y.in_words)
    label_whole_numbers(axes.xaxis)
    if panel.logarithmic and any(value > 0 for band in panel.bands for value in band.middle):
        axes.set_yscale("log", nonpositive="mask")
        label_logarithmic(axes.yaxis, 6)
    else:
        axes.set_ylim(0, 1.05 * top or 1)


@paper_style()
def _figure_of(panels: list[Panel], shared: bool) -> Any:
    """A few panels are stacked, and more are drawn small, two abreast."""
    is_small = len(panels) > _MOST_STACKED
    abreast, height, width = (2, 1.3, 1.1) if is_small else (1, 1.6 + 0.6 * (len(panels) == 1), 2.7)
    rows = -(-len(panels) // abreast)
    figure, grid = new_figure(abreast, rows, rows * height + 0.1, sharey=shared)
    for axes, panel in zip(grid, panels, strict=False):
        _draw(axes, panel, _top(panels if shared else [panel]))
        for axis in (axes.xaxis, axes.yaxis):
            axis.label.set_size(SMALL if is_small else NORMAL)
    for axes in grid[len(panels) :]:
        axes.remove()
    if len({panel.title for panel in panels}) == 1:
        add_title(figure, panels[0].title)
    else:
        titles = [wrapped(panel.title, width, 5) for panel in panels]
        for axes, title in zip(grid, titles, strict=False):
            axes.set_title(title, size=SMALL)
        lines = rows * max(map(line_count, titles))
        figure.set_figheight(figure.get_figheight() + LINE * lines)
    add_legend(figure)
    return figure


def _columns(panels: list[Panel]) -> dict[str, Sequence[Any]]:
    rows = [
        (panel.title, panel.y.short, band.name.short, *point)
        for panel in panels
        for band in panel.bands
        for point in zip(band.x, band.middle, band.low, band.high, strict=True)
    ]
    headings = "panel", "quantity", "curve", panels[0].x.short, "middle", "low", "high"
    return columns_of(headings, rows)


def band_figures(
    name: str, title: str, caption: str, panels: list[Panel], shared: bool = False
) -> list[ReportFigure]:
    """The panels that have curves, on as many figures as they need.

    A figure has one legend, so curves of one name must look alike. With `shared`, its panels
    have one vertical scale.
    """
    panels = [panel for panel in panels if any(band.x for band in panel.bands)]
    figures = []
    for page, start in enumerate(range(0, len(panels), _PANELS_A_FIGURE), 1):
        shown = panels[start : start + _PANELS_A_FIGURE]
        names = (name, title) if page == 1 else (f"{name}-{page}", f"{title}, continued")
        figures.append(ReportFigure(*names, caption, _figure_of(shown, shared), _columns(shown)))
    return figures
