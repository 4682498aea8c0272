"""Starting a run, and reading one."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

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
from gp_modulation.api.trees import given_out
from gp_modulation.common.callers import called_from_python
from gp_modulation.common.errors import InputError, Stopped
from gp_modulation.common.tables import html_table
from gp_modulation.common.text import shortened
from gp_modulation.experiments import jobs
from gp_modulation.experiments.programs.experiment import stored_program
from gp_modulation.experiments.registry import (
    configured_run,
    experiment_class,
    kind_of,
    load_settings,
    settings_in,
)
from gp_modulation.language.mathematics import formulas
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import rounded
from gp_modulation.report.progress import progress_bar
from gp_modulation.report.terminal import measure_cell, measure_name
from gp_modulation.runs.directory import RunDirectory, holds_study
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.loop import drive, step_name


class Run:
    """A run directory, read afresh at each access. Get one from `evolve` or `open_run`.

    It serves wherever a rule or a path does. As a rule it is its best one, on its own task.

    >>> run = gpm.evolve("archive", "runs/mine")
    >>> run.result["gap"], run.recommended(), gpm.evaluate(run)
    """

    def __init__(self, path: PathLike) -> None:
        if holds_study(folder := path_of(path, "a run")):
            raise InputError(f"{folder} is a study; open it with open_study")
        self._directory = RunDirectory(folder)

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
        return self._directory.history()

    @property
    @called_from_python()
    def result(self) -> dict[str, Any] | None:
        """None until the run has finished."""
        return self._directory.result()

    @called_from_python()
    def best(self, generation: Whole | None = None) -> Any:
        """The run's best program, or that of one generation, in the form that `parse` gives.

        >>> gpm.render(run.best(generation=0), "infix")
        """
        number = None if generation is None else whole_number(generation, "generation")
        return self._given_out(*stored_program(self._directory, number))

    @called_from_python()
    def recommended(self) -> Any:
        """The smallest program of the front that is nearly as good as the best.

        >>> gpm.evaluate(run.recommended(), problem=run)
        """
        return self._given_out(*stored_program(self._directory, recommended=True))

    @property
    @called_from_python()
    def front(self) -> list[dict[str, Any]]:
        """The best program of each size, from the smallest up, with its held-out score.

        Each dict has the keys of the result's `front`, the program as `rule`, and `recommended`.

        >>> [(row["size"], row["fitness"]) for row in run.front]
        """
        result = self.result or {}
        if "front" not in result:
            raise InputError("only a finished run of the archive scheme has a front")
        _, settings = stored_program(self._directory)
        language = settings.run_language
        return [
            row
            | {"recommended": row == result["recommended"]}
            | {"rule": self._given_out(parse_program(row["program"], language), settings)}
            for row in result["front"]
        ]

    def report(
        self, *, figures: str = "svg", threads: Whole | None = None, progress: bool = True
    ) -> Path:
        """Do what `gpmod report` does, and give the path of the page.

        `figures` is the form of the files in `figures/`: "svg", "pdf" or "png".

        >>> run.report()  # doctest: +SKIP
        """
        return write_report(self.path, figures, threads, progress)

    def _given_out(self, program: Any, settings: Any) -> Any:
        return given_out(kind_of(self.config), program, settings, self.path, from_run=True)

    @called_from_python()
    def _repr_html_(self) -> str:
        try:
            return html_table(None, self._facts(), f"Run {self.path}")
        except InputError as error:
            return html_table(None, [("damaged", error)], f"Run {self.path}")

    def _facts(self) -> list[tuple[str, Any]]:
        status, result = jobs.run_status(self.path), self.result
        steps = f"{status['done']:,} of {status['planned']:,} {status['unit']}"
        facts = [("state", f"{status['state']}: {steps}"), ("seed", self.config.get("seed"))]
        if result is None:
            return facts + [("latest", status["latest"])] * bool(status["latest"])
        measures = kind_of(self.config).measures(result)
        facts += [(measure_name(key), measure_cell(key, value)) for key, value in measures.items()]
        if "infix" in result:
            facts.append(("best", self._formula(recommended=False)))
        if "recommended" in result:
            facts.append(("recommended", self._formula(recommended=True)))
        return facts

    def _formula(self, recommended: bool) -> str:
        program, settings = stored_program(self._directory, recommended=recommended)
        equations = formulas(rounded(program, 4), settings.run_language)
        return shortened(", ".join(equation.text for equation in equations), 300)


@called_from_python()
def write_report(path: Path, figures: str, threads: Whole | None, progress: bool) -> Path:
    from gp_modulation.experiments import reports  # Matplotlib is slow to import

    with progress_bar("writing the report", progress, at_once=False) as show:
        return reports.write_report(path, team_of(threads), show, figures)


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
    kind = experiment_class(chosen.experiment)
    note, failures = "", list[BaseException]()

    def watch(done: int, total: int, record: Record | None) -> None:
        nonlocal note
        note = kind.describe(record) if record else note
        show(done, total, note)
        try:
            if record and callback and callback(record) and done < total:
                team.halt.request()
        except BaseException as failure:  # it is raised once the run is saved
            failures.append(failure)
            team.halt.request()

    experiment, path = jobs.prepare_run(chosen, path, team, resume)
    with (
        suppress(Stopped),
        saving_on_interrupt(team.halt),
        progress_bar(step_name(kind), progress) as show,
    ):
        drive(experiment, chosen, path, team, resume, watch)
    for failure in failures:
        raise failure
    return Run(path)
