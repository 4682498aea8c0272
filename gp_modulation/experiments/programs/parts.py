"""What a run's page says of the parts of a mixture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gp_modulation.experiments.programs.output import score_cells, score_headings
from gp_modulation.report.contents import Table
from gp_modulation.report.curves import Curve, Quantities, curves_figure
from gp_modulation.report.figures import ReportFigure
from gp_modulation.runs.experiment import Record
from gp_modulation.search.mixture import condition_text


def parts_tables(settings: Any, best: Record, result: Record | None) -> list[Table]:
    """Each part beside the whole, given the best program's figures. Without a mixture, nothing."""
    if not settings.mixture:
        return []
    rows = {"best": best, "recommended": (result or {}).get("recommended")}
    cells = [[name, *score_cells(settings, row)] for name, row in rows.items() if row]
    title = "The whole, a geometric mean, and each part of the mixture"
    return [Table(title, ["", *score_headings(settings)], cells)]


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
