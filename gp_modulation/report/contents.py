"""What a page or a terminal shows. All text is plain, and is shown as it stands."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gp_modulation.language.mathematics import Formula
from gp_modulation.language.program import Program

if TYPE_CHECKING:  # Matplotlib is slow to import, and a terminal needs none
    from gp_modulation.report.figures import ReportFigure
    from gp_modulation.report.trees import Drawing


class Answer(NamedTuple):
    """What a run found, in the order in which it is read."""

    task: str
    """What the learner faces."""
    verdict: str
    """How good the result is."""
    formulas: Sequence[Formula] = ()
    """The short form of the rule."""
    terms: Sequence[str] = ()
    """Lines that define the symbols of the formulas."""
    remarks: Sequence[str] = ()
    """What the cost means, where the rule holds, and so on. Each is a paragraph."""
    program: Program = ()
    """The short form itself, if the run evolves programs."""
    others: Sequence[tuple[str, Sequence[Formula]]] = ()
    """The rest of the ladder and the rival, each after a sentence. They follow the formulas."""
    aside: str = ""
    """What a page says just below the verdict, to explain it."""


class Link(NamedTuple):
    """A link to a page in a folder nearby."""

    text: str
    folder: str
    """Relative to the page that holds the link."""


class Equations(NamedTuple):
    """Formulas that are typeset and can be copied, and their tree if there is one."""

    formulas: Sequence[Formula]
    tree: "Drawing | None" = None


class Table(NamedTuple):
    """A cell is a `Link`, `Equations`, or anything that prints as text."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    """How to read it."""

    def with_column(self, heading: str, cells: Iterable[Any]) -> "Table":
        rows = [[*row, cell] for row, cell in zip(self.rows, cells, strict=True)]
        return self._replace(headings=[*self.headings, heading], rows=rows)


class Ending(NamedTuple):
    """What `gpmod run` ends with."""

    answer: Answer
    tables: Sequence[Table]
    advice: Sequence[tuple[str, str]] = ()
    """Commands that are worth trying after this run in particular, each with its purpose."""


class MemberPage(NamedTuple):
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
    members: Mapping[Path, MemberPage] = {}
    """For a study, by the directory of the run."""
    on_members: str = ""
    """How to read their rows."""
    tables: Sequence[Table] = ()
    """In a study, the runs are listed after these."""
    figures: Sequence["ReportFigure"] = ()
    on_figures: str = ""
    """What holds for all of them."""
    slider: dict[str, Any] | None = None
    terms: Mapping[str, str] = {}
    """The page's words, each with its definition."""
    symbols: Sequence[str] = ()
    """A line on each symbol of the page's formulas."""
    source: str = ""
    """The paper that the experiment follows."""
