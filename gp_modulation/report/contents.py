"""What an experiment puts on a page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gp_modulation.report.figures import ReportFigure


class Table(NamedTuple):
    """A table on a page."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]


class Contents(NamedTuple):
    """What an experiment puts on the page."""

    tables: Sequence[Table] = ()
    figures: Sequence[ReportFigure] = ()
    slider: dict[str, Any] | None = None
