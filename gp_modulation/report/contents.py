"""What an experiment puts on a page. All text is plain, and the page shows it as it stands."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gp_modulation.language.mathematics import Formula
from gp_modulation.report.answer import Answer
from gp_modulation.report.figures import ReportFigure
from gp_modulation.report.trees import Drawing


class Link(NamedTuple):
    """A link to a page in a folder nearby."""

    text: str
    folder: str
    """Relative to the page that holds the link."""


class Equations(NamedTuple):
    """Formulas that are typeset and can be copied, and their tree if there is one."""

    formulas: Sequence[Formula]
    tree: Drawing | None = None


class Table(NamedTuple):
    """A table on a page. A cell is a `Link`, `Equations`, or anything that prints as text."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    """It stands above the table, and says how to read it."""


class Member(NamedTuple):
    """What the report of a study says of one of its runs."""

    cells: Mapping[str, Any]
    """Its row in the table of runs, by heading."""
    summary: "Contents"
    """The page that the row links to, unless the run has a page of its own already."""


class Contents(NamedTuple):
    """The parts of a page. Those that are empty are left out."""

    answer: Answer | None = None
    """None until there is something to tell."""
    winner: Equations | None = None
    """The best program as it evolved, before any simplifying."""
    members: Mapping[Path, Member] = {}
    """For a study, by the directory of the run."""
    on_members: str = ""
    """How to read their rows."""
    tables: Sequence[Table] = ()
    """In a study, the runs are listed after the first."""
    figures: Sequence[ReportFigure] = ()
    on_figures: str = ""
    """What holds for all of them."""
    slider: dict[str, Any] | None = None
    terms: Mapping[str, str] = {}
    """The page's words, each with its definition."""
    symbols: Sequence[str] = ()
    """A line on each symbol of the page's formulas."""
    source: str = ""
    """The paper that the experiment follows."""
