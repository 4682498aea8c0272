"""A figure together with its caption and its data, and the look that all figures share."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, zip_longest
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from gp_modulation.common.text import csv_text
from gp_modulation.scoring.score import Measure

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#777777"
DASHES = ("solid", "dashed", "dashdot", "dotted")
WIDTH = 3.4
"""Of a journal's column, in inches."""
SMALL, NORMAL = 7, 8
"""The sizes of text, in points."""

# Matplotlib brings the first font with it. The others are narrower, so they fit where it does.
_FONTS = ("DejaVu Sans", "Helvetica", "Arial")
_STYLE: dict[str, Any] = {
    "font.sans-serif": [*_FONTS, "sans-serif"],
    "font.size": NORMAL,
    "axes.titlesize": NORMAL,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.labelpad": 3,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.pad": 2 for axis in "xy"},
    **{f"{axis}tick.minor.size": 1.5 for axis in "xy"},
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.5,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.borderpad": 0.1,
    "legend.labelspacing": 0.35,
    "legend.columnspacing": 1.3,
    "legend.handlelength": 2.4,
    "legend.handletextpad": 0.5,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # TrueType; many journals refuse the default, Type 3
    "svg.fonttype": "none",  # text, and not its outlines
    "svg.hashsalt": "gp-modulation",  # or else the elements' ids are random
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def paper_style() -> Iterator[None]:
    """Our look, in place of the user's own settings, which are put back afterwards.

    Matplotlib reads its settings both as a figure is made and as it is drawn, so every function
    that makes one is decorated with this.
    """
    with matplotlib.style.context(["default", _STYLE]):
        yield


@dataclass(frozen=True)
class ReportFigure:
    """A Matplotlib figure, with all that a page or a folder shows of it."""

    name: str
    """The stem of its files."""
    title: str
    caption: str
    figure: Figure
    columns: Mapping[str, Any]
    """The data that the figure draws, under the figure's own words."""
    finding: str = ""
    """What it shows of this result, for the text at the top of the page."""

    @property
    def has_colour_scale(self) -> bool:
        return any(axes.images for axes in self.figure.axes)

    @property
    def data(self) -> bytes:
        """As CSV."""
        return csv_text([list(self.columns), *zip_longest(*self.columns.values())]).encode()

    def drawn(self, form: str) -> bytes:
        """The picture as svg, pdf or png."""
        return picture_of(self.figure, form)


@paper_style()
def picture_of(figure: Figure, form: str) -> bytes:
    """As svg, pdf or png. The same figure always gives the same bytes."""
    picture = io.BytesIO()
    with warnings.catch_warnings():
        if form == "svg":  # its viewer finds a font for the letters that ours lacks
            warnings.filterwarnings("ignore", "Glyph .* missing")
        _settle(figure)
        figure.savefig(picture, format=form, metadata=_UNDATED.get(form))
    return _with_fallback_fonts(picture.getvalue()) if form == "svg" else picture.getvalue()


def _settle(figure: Figure) -> None:
    """Lay the figure out once and for all, or else each drawing would move its panels a little."""
    if engine := figure.get_layout_engine():
        figure.align_ylabels()
        engine.execute(figure)
        figure.set_layout_engine(None)
        for axes in figure.axes:  # the solver's last digits differ from one process to the next
            left, bottom, width, height = np.round(axes.get_position(original=True).bounds, 5)
            axes.set_position((left, bottom, width, height))


def _with_fallback_fonts(svg: bytes) -> bytes:
    """For the letters of a formula Matplotlib names a single font, which a viewer may lack."""
    others = "".join(f", '{font}'" for font in _FONTS[1:]) + ", sans-serif"
    return re.sub(rb"""(<tspan [^>]*'DejaVu Sans')(?=[;"])""", rb"\1" + others.encode(), svg)


def columns_of(headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Any]:
    return {heading: [row[place] for row in rows] for place, heading in enumerate(headings)}


def thinned(items: Sequence, most: int) -> list:
    """Evenly spaced items, with the first and the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def looks() -> Iterator[dict[str, Any]]:
    """A style for each curve. Dashes tell them apart in grey, and where they coincide."""
    for colour, dashes in zip(cycle(COLOURS), cycle(DASHES)):
        yield {"color": colour, "linestyle": dashes}


def draw_with_band(axes: Any, x: Any, measure: Measure, **look: Any) -> Any:
    """A line, which it returns, within a band of one standard error to each side."""
    mean, error = measure
    (line,) = axes.plot(x, mean, **{"marker": "o" * (len(x) == 1)} | look)
    axes.fill_between(x, mean - error, mean + error, color=line.get_color(), alpha=0.25, lw=0)
    return line


def new_figure(
    columns: int = 1, rows: int = 1, height: float = 2.3, **options: Any
) -> tuple[Figure, list[Any]]:
    """A figure of a column's width, and its axes, row by row.

    The height is in inches, and leaves out what `add_legend` and `add_title` will add. The options
    go to `Figure.subplots`.
    """
    figure = Figure(figsize=(WIDTH, height), dpi=300, layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for axes in panels:
        axes.set_prop_cycle(color=COLOURS)
    return figure, panels
