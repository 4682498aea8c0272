"""What the page of a study holds for any learner: a row for each run, and the best of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from gp_modulation.experiments.conditions import condition_title
from gp_modulation.experiments.kind import ShowProgress
from gp_modulation.experiments.programs.page import ProgramPage
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.parallel.team import Team
from gp_modulation.report.answer import Answer
from gp_modulation.report.contents import Contents, Equations, Member, Table
from gp_modulation.report.terminal import brief, cost_cell, gap_cell, measure_cell
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.experiment import Record

_ON_MEMBERS = (
    "Each seed links to its run. The formula is the recommended one if the run has one, and "
    "otherwise the short form of the best. An unfinished run shows its latest generation."
)


def begun_runs(
    conditions: Mapping[str, Sequence[RunDirectory]], team: Team, progress: ShowProgress
) -> Iterator[tuple[str, StoredRun]]:
    """Each run that has a generation, after the name of its condition."""
    runs = [(name, directory) for name, own in conditions.items() for directory in own]
    for done, (name, directory) in enumerate(runs, 1):
        run = StoredRun(directory, team)
        if run.history:
            yield name or "all runs", run
        progress(done, len(runs), directory.path.name)


class StudyPage:
    """Takes in a study's runs one by one, so that only one of them is open at a time."""

    def __init__(self) -> None:
        self.members: dict[Path, Member] = {}
        self.finished: dict[str, list[Record]] = {}
        """By condition, each run's result with its `condition`, `seed` and `answer`."""

    def add(self, condition: str, page: ProgramPage, summary: Contents, **more: Any) -> None:
        """`more` goes into the run's record in `finished`."""
        run, result = page.run, page.result
        measure, cell = ("gap", gap_cell) if run.settings.baseline_name else ("cost", cost_cell)
        cells: dict[str, Any] = {"best cost": cost_cell(result), f"best {measure}": cell(result)}
        if result.get("good") is not None:
            cells["good"] = measure_cell("good", result["good"])
        if "recommended" in result:
            cells[f"recommended {measure}"] = cell(result["recommended"])
        cells["formula"] = Equations(page.answer.formulas)
        self.members[run.directory.path] = Member(cells, summary)
        if run.result:
            labels = {"condition": condition, "seed": run.settings.seed, "answer": page.answer}
            self.finished.setdefault(condition, []).append(result | labels | more)

    @property
    def results(self) -> list[Record]:
        return [row for rows in self.finished.values() for row in rows]

    @property
    def has_gaps(self) -> bool:
        return all(row["gap"] is not None for row in self.results)

    @property
    def contents(self) -> Contents:
        """The runs, and the terms and symbols that any of them uses."""
        pages = [member.summary for member in self.members.values()]
        lines = (line for page in pages if page.answer for line in page.answer.terms)
        return Contents(
            members=self.members,
            on_members=_ON_MEMBERS,
            terms={term: meaning for page in pages for term, meaning in page.terms.items()},
            symbols=list(dict.fromkeys(lines)),
            source=pages[0].source if pages else "",
        )

    def _spread(self, rows: list[Record]) -> list[str]:
        """The lowest, the median and the highest of the gaps, or else of the costs."""
        values = [row["gap"] if self.has_gaps else -row["fitness"] for row in rows]
        three = min(values), median(values), max(values)
        return [f"{value:+.2%}" if self.has_gaps else brief(value) for value in three]

    def answer(self, opening: str) -> Answer:
        """The opening, how the runs spread, and the formula of the run that did best."""
        measure, results = "gap" if self.has_gaps else "cost", self.results
        low, middle, high = self._spread(results)
        spread = f"The {measure}s run from {low} to {high}, with a median of {middle}."
        if len(results) == 1:
            spread = f"The {measure} is {low}."
        best = min(results, key=lambda row: row["gap"] if self.has_gaps else -row["fitness"])
        where = f" of {condition_title(best['condition'])}" if len(self.finished) > 1 else ""
        remark = (
            f"The formula is from seed {best['seed']}{where}, the run with the lowest {measure}. "
            f"{best['answer'].verdict}"
        )
        return best["answer"]._replace(verdict=f"{opening} {spread}".strip(), remarks=[remark])

    def conditions_table(self, good: Callable[[list[Record]], str], note: str) -> Table:
        """`good` says how many of a condition's runs are good."""
        measure = "gap" if self.has_gaps else "cost"
        headings = [f"{which} {measure}" for which in ("lowest", "median", "highest")]
        rows = [
            [condition_title(name), good(own), *self._spread(own)]
            for name, own in self.finished.items()
        ]
        return Table("The conditions", ["condition", "good runs", *headings], rows, note)
