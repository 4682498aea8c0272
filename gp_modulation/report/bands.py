"""Figures made of panels of curves, each with a band around it."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, product, zip_longest
from typing import Any

import numpy as np

from gp_modulation.report.figures import COLOURS, ReportFigure, columns_of, new_figure, plain

_POINTS = 300
_PANELS_A_FIGURE = 8
_TITLE_WIDTH = 48


@dataclass(frozen=True)
class Band:
    """A curve, with a range around it."""

    label: str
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
    x_label: str
    y_label: str
    bands: list[Band]
    logarithmic: bool = False


def across(label: str, x: Sequence[float], series: Sequence[Sequence[float]], **style: Any) -> Band:
    """The median and the range of some series, thinned out. They may end at different points."""
    table = np.array(list(zip_longest(*series)), float).reshape(-1, len(series))
    kept = np.unique(np.linspace(0, len(table) - 1, min(len(table), _POINTS)).astype(int))
    middle, low, high = (
        f(table[kept], axis=1).tolist() for f in (np.nanmedian, np.nanmin, np.nanmax)
    )
    return Band(label, [x[index] for index in kept], middle, low, high, style)


def wrapped(text: str) -> str:
    return plain(textwrap.fill(text, _TITLE_WIDTH))


def _top(panels: list[Panel]) -> float:
    return max(value for panel in panels for band in panel.bands for value in band.high)


def _draw(axes: Any, panel: Panel, top: float) -> None:
    looks = cycle(product(("-", "--", ":"), COLOURS))
    for band, (dashes, colour) in zip(panel.bands, looks, strict=False):
        style = {"color": colour, "linestyle": dashes, "marker": "." * (len(band.x) == 1)}
        (line,) = axes.plot(band.x, band.middle, label=wrapped(band.label), **style | band.style)
        if band.low != band.high:
            axes.fill_between(band.x, band.low, band.high, color=line.get_color(), alpha=0.15, lw=0)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    axes.set_title(wrapped(panel.title), fontsize="medium")
    if panel.logarithmic and any(value > 0 for band in panel.bands for value in band.middle):
        axes.set_yscale("log", nonpositive="mask")
    else:
        axes.set_ylim(0, 1.05 * top or 1)
    if len(panel.bands) > 1:
        axes.legend(fontsize="small", framealpha=0.7, edgecolor="none")


def _columns(panels: list[Panel]) -> dict[str, Sequence[Any]]:
    rows = [
        (panel.title, panel.y_label, band.label, *point)
        for panel in panels
        for band in panel.bands
        for point in zip(band.x, band.middle, band.low, band.high, strict=True)
    ]
    headings = "panel", "quantity", "curve", panels[0].x_label, "middle", "low", "high"
    return columns_of(headings, rows)


def band_figures(
    name: str, title: str, caption: str, panels: list[Panel], shared: bool = False
) -> list[ReportFigure]:
    """The panels that have curves, two abreast, on as many figures as they need.

    With `shared`, those of a figure have one vertical scale.
    """
    panels = [panel for panel in panels if any(band.x for band in panel.bands)]
    figures = []
    for page, start in enumerate(range(0, len(panels), _PANELS_A_FIGURE), 1):
        shown = panels[start : start + _PANELS_A_FIGURE]
        figure, grid = new_figure(min(2, len(shown)), -(-len(shown) // 2), sharey=shared)
        for axes, panel in zip(grid, shown, strict=False):
            _draw(axes, panel, _top(shown if shared else [panel]))
        for axes in grid[len(shown) :]:
            axes.remove()
        names = (name, title) if page == 1 else (f"{name}-{page}", f"{title}, continued")
        figures.append(ReportFigure(*names, caption, figure, _columns(shown)))
    return figures
