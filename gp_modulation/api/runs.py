"""Starting a run, and reading one."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from gp_modulation.api import jobs
from gp_modulation.api.boundary import (
    PathLike,
    ProblemLike,
    Settings,
    Whole,
    changes_of,
    config_of,
    path_of,
    team_of,
    whole_number,
)
from gp_modulation.api.interrupts import saving_on_interrupt
from gp_modulation.api.kinds import configured_run, kind_of, load_settings, settings_in
from gp_modulation.api.query import Query, entries_of
from gp_modulation.api.questions import ancestry, recorded_result, stored_run
from gp_modulation.api.status import run_status
from gp_modulation.api.trees import given_out
from gp_modulation.common.callers import called_from_python
from gp_modulation.common.errors import InputError, Stopped, suggestion
from gp_modulation.common.html import html_table
from gp_modulation.common.text import shortened
from gp_modulation.evolution.entries import Entry
from gp_modulation.evolution.reading import Choice, Rung
from gp_modulation.evolution.results import ProgramResult
from gp_modulation.language.mathematics import SHOWN_DIGITS, formulas
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import rounded
from gp_modulation.report.progress import announce, progress_bar
from gp_modulation.report.tables import measure_cells
from gp_modulation.report.verdicts import on_learning_nothing
from gp_modulation.runs.directory import RunDirectory, holds_study
from gp_modulation.runs.records import HistoryRecord, Result


class Run:
    """A run directory, read afresh at each access. Get one from `evolve` or `open_run`.

    It serves wherever a rule or a path does. As a rule it is its answer, on its own task:
    the recommended one, or the best where it recommends none.

    >>> run = gpm.evolve("archive", "runs/mine")
    >>> run.result["gap"], run.recommended(), gpm.evaluate(run)
    """

    def __init__(self, path: PathLike) -> None:
        if holds_study(folder := path_of(path, "a run")):
            raise InputError(f"{folder} is a study; open it with open_study")
        self._directory, self._query = RunDirectory(folder), Query([str(folder)])

    def __repr__(self) -> str:
        return f"open_run({str(self.path)!r})"

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def path(self) -> Path:
        return self._directory.path

    @property
    @called_from_python()
    def config(self) -> dict[str, Any]:
        """Every setting, in nested tables."""
        return self._directory.table()

    @property
    @called_from_python()
    def history(self) -> list[dict[str, Any]]:
        """A record for each generation so far, which `pandas.DataFrame` takes."""
        schema = kind_of(self.config).settings.history_record
        return [record.as_json() for record in self._directory.history(schema)]

    @property
    @called_from_python()
    def result(self) -> dict[str, Any] | None:
        """None until the run has finished."""
        result = self._result()
        return result.as_json() if result else None

    @called_from_python()
    def best(self, generation: Whole | None = None) -> Any:
        """The run's best program, or that of one generation, in the form that `parse` gives.

        >>> gpm.render(run.best(generation=0), "infix")
        """
        choice: Choice = "best" if generation is None else whole_number(generation, "generation")
        return given_out(self._entry(choice), self._query)

    @called_from_python()
    def recommended(self) -> Any:
        """The smallest program of the front that is nearly as good as the best.

        >>> gpm.evaluate(run.recommended())
        """
        return given_out(self._entry("recommended"), self._query)

    @called_from_python()
    def shortest(self) -> Any:
        """The smallest program of the front that clearly beats the tuned known ones, if any does.

        >>> gpm.render(run.shortest(), "infix")  # doctest: +SKIP
        """
        return given_out(self._entry("shortest"), self._query)

    @property
    @called_from_python()
    def front(self) -> list[dict[str, Any]]:
        """The best program of each size, from the smallest up, with its held-out score.

        Each dict has the keys of the result's `front`, the program as `rule`, and `recommended`.

        >>> [(row["size"], row["cost"]) for row in run.front]
        """
        result = self._result()
        if not (isinstance(result, ProgramResult) and result.front):
            raise InputError("only a finished run of the archive scheme has a front")
        best, rows = self._entry("best"), []
        for one in result.front:
            entry = best._replace(program=parse_program(one.program, best.settings.run_language))
            marks = {
                "recommended": one == result.recommended,
                "rule": given_out(entry, self._query),
            }
            rows.append(one.as_json() | marks)
        return rows

    @property
    @called_from_python()
    def subjects(self) -> list[dict[str, Any]]:
        """For a run on recordings, a dict for each subject, which `pandas.DataFrame` takes.

        It has their trials, the costs of the answer and of the tuned known programs, and any
        personal numbers.

        >>> pandas.DataFrame(run.subjects)  # doctest: +SKIP
        """
        return recorded_result(self.path).subjects

    @property
    @called_from_python()
    def status(self) -> dict[str, Any]:
        """What `gpmod status --json` prints."""
        return run_status(self.path).as_json()

    @called_from_python()
    def ancestry(
        self, of: str | Whole = "answer", *, threads: Whole | None = None, progress: bool = True
    ) -> list[dict[str, Any]]:
        """The ancestors that `gpmod show --ancestry` prints, from the oldest on.

        `of` is "best", "recommended", "shortest" or a generation. A dict has the `generation` of
        birth, `size`, `cost`, the ancestor as `rule`, and its simplified form as `short`.

        >>> [(one["generation"], one["cost"]) for one in run.ancestry()]  # doctest: +SKIP
        """
        names = ("answer", *get_args(Rung))
        if isinstance(of, str) and of not in names:
            raise InputError(f"unknown rule {of!r}: {suggestion(of, names)}")
        choice: Any = of if isinstance(of, str) else whole_number(of, "a generation")
        with progress_bar("scoring", progress, at_once=False):
            found, _ = ancestry(stored_run(self.path, team_of(threads)), choice)
        entry = self._entry(choice)
        return [
            {
                "generation": ancestor.generation,
                "size": len(ancestor.program),
                "cost": cost,
                "rule": given_out(entry._replace(program=ancestor.program), self._query),
                "short": given_out(entry._replace(program=short), self._query),
            }
            for ancestor, cost, short in found
        ]

    def report(
        self,
        *,
        figures: str = "svg",
        names: bool = False,
        threads: Whole | None = None,
        progress: bool = True,
    ) -> Path:
        """Do what `gpmod report` does, and give the path of the page.

        `figures` is the form of the files in `figures/`: "svg", "pdf" or "png". With `names`, a
        report on recordings says who the subjects are.

        >>> run.report()  # doctest: +SKIP
        """
        return write_report(self.path, figures, threads, progress, names)

    def _result(self) -> Result | None:
        return self._directory.result(kind_of(self.config).settings.result_record)

    def _entry(self, choice: Choice) -> Entry:
        return entries_of(self._query._replace(choice=choice))[0]

    @called_from_python()
    def _repr_html_(self) -> str:
        try:
            return html_table(None, self._facts().items(), f"Run {self.path}")
        except InputError as error:
            return html_table(None, [("damaged", error)], f"Run {self.path}")

    def _facts(self) -> dict[str, Any]:
        status, result = run_status(self.path), self._result()
        facts = {"state": status.text, "seed": self.config.get("seed")}
        if result is None:
            return facts | {"latest": status.latest or "nothing yet"}
        facts |= measure_cells(result.measures())
        for name, one in result.ladder.items() if isinstance(result, ProgramResult) else ():
            language = self._entry("best").settings.run_language
            found = formulas(rounded(parse_program(one.program, language), SHOWN_DIGITS), language)
            facts[name] = shortened(", ".join(formula.text for formula in found), 300)
        return facts


@called_from_python()
def write_report(
    path: Path, figures: str, threads: Whole | None, progress: bool, names: bool = False
) -> Path:
    from gp_modulation.api import reports  # Matplotlib is slow to import

    with progress_bar("writing the report", progress, at_once=False) as show:
        return reports.write_report(path, team_of(threads), show, figures, names)


def open_run(path: PathLike) -> Run:
    """The run in a directory, finished or not. Opening it executes nothing.

    >>> gpm.open_run("runs/mine").history[-1]
    """
    return Run(path)


@called_from_python()
def evolve(
    config: ProblemLike = "paper",
    out: PathLike | None = None,
    *,
    settings: Settings | None = None,
    seed: Whole | None = None,
    resume: bool = False,
    threads: Whole | None = None,
    device: str = "cpu",
    callback: Callable[[dict[str, Any]], object] | None = None,
    progress: bool = True,
) -> Run:
    """Do what `gpmod run` does. `settings` is like `--set`.

    `callback` gets each record of the history, and a true result stops the run. So does Ctrl-C,
    which then raises `KeyboardInterrupt`. Either way the run is saved, and `resume=True` goes on
    with it. A run as `config` stands for its own settings, and with `resume` for `out` too.

    >>> run = gpm.evolve("paper", "runs/large", settings={"task.dimension": 21}, seed=3,
    ...                  callback=lambda record: record["generation"] == 9)
    >>> run = gpm.evolve(run, resume=True)
    """
    if not (callback is None or callable(callback)):
        raise InputError(f"callback should be a function of one record, not {callback!r:.60}")
    team, path = team_of(threads, device), None if out is None else path_of(out, "out")
    source, changes = config_of(config, "config"), changes_of(settings, seed)
    if stored := configured_run(source):
        chosen = settings_in(stored.path, stored.written_table(), changes)
        path = stored.path if resume and path is None else path
    else:
        chosen = load_settings(source, changes)
    job, failures = jobs.plan_run(chosen, path, team, resume), list[BaseException]()

    if progress and chosen.preface:
        announce(chosen.preface)

    def follow(record: HistoryRecord) -> None:
        try:
            if callback and callback(record.as_json()) and record.steps < chosen.planned_steps:
                team.halt.request()
        except BaseException as failure:  # it is raised once the run is saved
            failures.append(failure)
            team.halt.request()

    with (
        suppress(Stopped),
        saving_on_interrupt(team.halt),
        progress_bar(chosen.step_name, progress) as show,
    ):
        result = job.conduct(team, resume, show, follow)
        if isinstance(result, ProgramResult) and result.learnt is False:
            logging.getLogger(__name__).warning(on_learning_nothing(result))
    for failure in failures:
        raise failure
    return Run(job.path)
