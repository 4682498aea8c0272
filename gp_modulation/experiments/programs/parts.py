"""What a run's page says of the parts of a mixture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gp_modulation.report.contents import Table
from gp_modulation.report.curves import Curve, Quantities, curves_figure
from gp_modulation.report.figures import ReportFigure
from gp_modulation.report.terminal import cost_cell
from gp_modulation.runs.experiment import Record
from gp_modulation.search.mixture import condition_text


def parts_tables(settings: Any, rows: Sequence[tuple[str, Record]]) -> list[Table]:
    """From the names and figures of some programs. Without a mixture there is no table."""
    if not settings.mixture:
        return []
    cells = [
        [condition_text(condition), *(_cell(row["parts"][place]) for _, row in rows)]
        for place, condition in enumerate(settings.conditions)
    ]
    note = "The whole cost is the geometric mean over the parts. Here is the cost in each part of "
    note += "the mixture, and after it the gap." if settings.baseline_name else "the mixture."
    headings = ["part", *(name for name, _ in rows)]
    return [Table("The parts of the mixture", headings, cells, note)]


def _cell(part: Record) -> str:
    return cost_cell(part) + ("" if part["gap"] is None else f" ({part['gap']:+.2%})")


def curve_figures(
    settings: Any, curves: Sequence[Sequence[Curve]], quantities: Quantities
) -> list[ReportFigure]:
    """A figure for each part, from its learning curves."""
    figures = []
    for number, (condition, own) in enumerate(zip(settings.conditions, curves, strict=True), 1):
        title = f"Learning curves, {condition_text(condition)}" if condition else "Learning curves"
        figure = curves_figure(own, quantities, title)
        figures.append(replace(figure, name=f"curves-{number}") if number > 1 else figure)
    return figures
