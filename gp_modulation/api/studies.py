"""Starting a study, and reading one."""

import itertools
import logging
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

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
    varied_of,
    whole_number,
)
from gp_modulation.api.interrupts import saving_on_interrupt
from gp_modulation.api.questions import stored_run
from gp_modulation.api.runs import Run, write_report
from gp_modulation.api.status import study_status
from gp_modulation.common.callers import called_from_python
from gp_modulation.common.errors import InputError
from gp_modulation.common.html import MOST_ROWS_SHOWN, html_table
from gp_modulation.common.seeds import parse_seeds
from gp_modulation.evolution.evidence import ALL_RUNS, Evidence, Outcome, evidence
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.printers import program_text
from gp_modulation.parallel.team import Team
from gp_modulation.report.answers import short_form
from gp_modulation.report.progress import progress_bar
from gp_modulation.report.tables import measure_cells
from gp_modulation.runs.directory import RESULT, SUMMARY, holds_run, holds_study, read_summary
from gp_modulation.runs.records import Condition
from gp_modulation.runs.settings import flatten
from gp_modulation.runs.study import MAX_RUNS


class Study:
    """A study's directory, read afresh at each access. Get one from `study` or `open_study`.

    >>> found = gpm.study("paper", "runs/seeds", seeds=range(1, 16))
    >>> pandas.DataFrame(found.table).gap.median()
    """

    def __init__(self, path: PathLike) -> None:
        self._path = path_of(path, "a study")
        if holds_run(self._path):
            raise InputError(f"{self._path} is a single run; open it with open_run")
        if not holds_study(self._path):
            raise InputError(f"{self._path} is not a study: it has no {SUMMARY}")
        read_summary(self._path)

    def __repr__(self) -> str:
        return f"open_study({str(self.path)!r})"

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def path(self) -> Path:
        return self._path

    @property
    def runs(self) -> list[Run]:
        """Those that have begun, in the order of `table`."""
        paths = (self.path / run.path for run in read_summary(self.path).runs)
        return [Run(path) for path in paths if holds_run(path)]

    @property
    @called_from_python()
    def table(self) -> list[dict[str, Any]]:
        """A dict for each run, which `pandas.DataFrame` takes.

        It has the run's `condition`, each varied setting by its dotted key, `seed`, `path` within
        the study and `state`; and then its measures, such as `cost`, or its `error`.
        """
        status = study_status(self.path)
        varied = _varied_settings(status.conditions)
        return [
            {"condition": r.condition, **varied[r.condition], **r.as_json()} for r in status.runs
        ]

    @property
    @called_from_python()
    def status(self) -> dict[str, Any]:
        """What `gpmod status --json` prints."""
        return study_status(self.path).as_json()

    @called_from_python()
    def evidence(self, *, threads: Whole | None = None) -> dict[str, Any]:
        """The numbers behind the report's verdict, from the finished runs.

        `conditions` has each one's `spread` over the seeds, its `recurring` terms, memories and
        inputs, and the rule that most seeds have `agreed` on. `contrasts` compares them.

        >>> found.evidence()["conditions"]["all runs"]["spread"]["mean"]  # doctest: +SKIP
        """
        return _evidence(self.path, team_of(threads)).as_json()

    def report(
        self, *, figures: str = "svg", threads: Whole | None = None, progress: bool = True
    ) -> Path:
        """Do what `gpmod report` does, and give the path of the page.

        `figures` is the form of the files in `figures/`: "svg", "pdf" or "png".

        >>> found.report()  # doctest: +SKIP
        """
        return write_report(self.path, figures, threads, progress)

    def _repr_html_(self) -> str:
        try:
            rows = self.table
        except InputError as error:
            return html_table(None, [("damaged", error)], f"Study {self.path}")
        finished = sum(row["state"] == "finished" for row in rows)
        caption = f"Study {self.path}: {finished:,} of {len(rows):,} runs finished"
        if len(rows) > MOST_ROWS_SHOWN:
            caption += f"; these are the first {MOST_ROWS_SHOWN}"
        shown = list(map(measure_cells, rows[:MOST_ROWS_SHOWN]))
        keys = [
            key
            for key in dict.fromkeys(itertools.chain(*shown))
            if key not in ("condition", "path")
        ]
        return html_table(keys, ([row.get(key, "-") for key in keys] for row in shown), caption)


def _varied_settings(conditions: list[Condition]) -> dict[str, dict[str, Any]]:
    """For each condition, its values of the keys that any condition is named after."""
    tables = {condition.name: flatten(condition.settings) for condition in conditions}
    keys = dict.fromkeys(key for name in tables for key in re.findall(r"(?:^|,)([\w.]+)=", name))
    return {name: {key: table.get(key) for key in keys} for name, table in tables.items()}


def open_study(path: PathLike) -> Study:
    """The study in a directory, finished or not.

    >>> [run.best() for run in gpm.open_study("runs/seeds").runs]
    """
    return Study(path)


@called_from_python()
def study(
    config: ProblemLike = "paper",
    out: PathLike | None = None,
    *,
    seeds: Iterable[Whole] | Whole | str | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    settings: Settings | None = None,
    resume: bool = False,
    threads: Whole | None = None,
    device: str = "cpu",
    progress: bool = True,
) -> Study:
    """Do what `gpmod study` does: a run for each seed, under each combination in `vary`.

    A run that fails is a warning and a row of the table, and the others go on. Ctrl-C saves all
    runs. A study as `config`, with `resume=True`, is continued as it was planned.

    >>> found = gpm.study("paper", "runs/sizes", seeds=[1, 2], vary={"task.dimension": [5, 21]})
    >>> found = gpm.study(found, resume=True, settings={"evolution.generations": 400})
    """
    team, source = team_of(threads, device), config_of(config, "config")
    changes, grid = changes_of(settings), varied_of(vary)
    if "seed" in changes:
        raise InputError("a study takes its seeds from seeds=, not from settings")
    if isinstance(source, str) and holds_study(source):
        if not resume or grid or out is not None:
            raise InputError(f"{source} is a study; to continue it give resume=True, and no out=")
        plan = jobs.reopen_study(Path(source), changes, [] if seeds is None else _seeds(seeds))
    else:
        if resume and out is None:
            raise InputError("resuming needs the study's directory: give out=")
        path = None if out is None else path_of(out, "out")
        plan = jobs.plan_study(source, changes, grid, _seeds(seeds), path, resume)
    with saving_on_interrupt(team.halt), progress_bar("runs", progress) as show:
        show(0, len(plan.members()), "")
        summary = plan.conduct(team, resume, show)
        plan.check_complete(summary, team)
    if summary.failures:
        logging.getLogger(__name__).warning(summary.failures)
    return Study(plan.path)


def _seeds(seeds: Any) -> list[int]:
    if seeds is None:
        raise InputError("a study needs its seeds, as in seeds=range(1, 16)")
    if isinstance(seeds, str):
        return parse_seeds(seeds)
    is_one = not isinstance(seeds, Iterable) or getattr(seeds, "ndim", 1) == 0
    listed = [seeds] if is_one else itertools.islice(seeds, MAX_RUNS + 1)
    numbers = list(dict.fromkeys(whole_number(seed, "a seed") for seed in listed))
    if not numbers or min(numbers) < 0:
        raise InputError("seeds should be one or more whole numbers, none of them negative")
    return numbers


def _evidence(path: Path, team: Team) -> Evidence:
    outcomes, settings = dict[str, list[Outcome]](), dict[str, ProgramSettings]()
    for member in read_summary(path).runs:
        if (path / member.path / RESULT).exists():
            run, name = stored_run(path / member.path, team), member.condition or ALL_RUNS
            short = short_form(run.answer, run.settings, run.search_scorer)
            outcome = Outcome(name, member.seed, run.result, program_text(short, run.language))
            outcomes.setdefault(name, []).append(outcome)
            settings.setdefault(name, run.settings)
    if not outcomes:
        raise InputError(f"no run of the study {path} has finished yet")
    return evidence(outcomes, settings)
