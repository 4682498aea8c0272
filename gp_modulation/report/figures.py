"""A figure together with its caption and its data, and the look that all figures share."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gp_modulation.common.files import write_whole
from gp_modulation.common.text import printable

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#777777"
DASHES = ("solid", "dashed", "dashdot", "dotted")


@dataclass(frozen=True)
class ReportFigure:
    """A Matplotlib figure, with all that a page or a folder shows of it."""

    name: str
    """The stem of its files."""
    title: str
    caption: str
    figure: Figure
    columns: Mapping[str, Any]
    """The data that the figure draws."""

    def drawn(self, form: str) -> bytes:
        """The picture as svg, pdf or png."""
        picture = io.BytesIO()
        self.figure.savefig(picture, format=form, metadata={"Date": None} if form == "svg" else {})
        return picture.getvalue()

    def save(self, folder: Path, form: str = "svg") -> None:
        """Write the picture as NAME.FORM, and its data as NAME.csv."""
        write_whole(folder / f"{self.name}.{form}", self.drawn(form))
        table = io.StringIO()
        rows = [list(self.columns), *zip_longest(*self.columns.values())]
        csv.writer(table).writerows([map(_cell, row) for row in rows])
        write_whole(folder / f"{self.name}.csv", printable(table.getvalue()).encode())


def columns_of(headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Any]:
    return {heading: [row[place] for row in rows] for place, heading in enumerate(headings)}


def thinned(items: Sequence, most: int) -> list:
    """Evenly spaced items, with the first and the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def _cell(value: Any) -> Any:
    """Keep a spreadsheet from reading text as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def plain(text: str) -> str:
    """A user's text as a label in which Matplotlib sees no mathematics."""
    return printable(text).replace("$", r"\$")


def new_figure(columns: int = 1, rows: int = 1, **options: Any) -> tuple[Figure, list[Any]]:
    """A figure and its axes, row by row. The options go to `Figure.subplots`."""
    figure = Figure(figsize=(max(6.4, 4.8 * columns), 3.6 * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for axes in panels:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels
