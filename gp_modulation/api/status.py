"""How far a run or a study is."""

import logging
from pathlib import Path

from gp_modulation.api.jobs import reopen_study
from gp_modulation.api.kinds import kind_of
from gp_modulation.common.errors import InputError
from gp_modulation.runs.directory import CHECKPOINTS, RESULT, RunDirectory, read_summary
from gp_modulation.runs.lease import is_written
from gp_modulation.runs.records import Record, Start, Summary
from gp_modulation.runs.settings import validate


class Status(Record):
    """So many steps of a run, or runs of a study, are done."""

    state: str
    done: int
    planned: int
    unit: str

    @property
    def text(self) -> str:
        return f"{self.state}: {self.done:,} of {self.planned:,} {self.unit}"


class RunStatus(Status):
    """With its latest record in words, the steps at its newest checkpoint, and its starts."""

    latest: str | None
    checkpoint: int | None
    starts: list[Start]


class StudyStatus(Summary, Status):
    """With the summary as it would be written now."""


def run_status(path: Path) -> RunStatus:
    run = RunDirectory(path)
    settings = validate(kind_of(run.table()).settings, run.table())
    history, saved = run.history(settings.history_record), run.steps_in(CHECKPOINTS)
    try:
        starts = run.provenance()
    except InputError as error:
        logging.getLogger(__name__).warning(f"{error}; no starts are shown")
        starts = []
    return RunStatus(
        state=run.state(settings.result_record),
        done=max([history[-1].steps if history else 0, *saved]),
        planned=settings.planned_steps,
        unit=settings.step_name,
        latest=history[-1].describe() if history else None,
        checkpoint=max(saved, default=None),
        starts=starts,
    )


def study_status(path: Path) -> StudyStatus:
    failed = (run for run in read_summary(path).runs if run.state == "failed")
    still_failed = [run for run in failed if not (path / run.path / RESULT).exists()]
    summary = reopen_study(path, {}).summary(still_failed)
    done, planned = sum(condition.finished for condition in summary.conditions), len(summary.runs)
    state = "running" if is_written(path) else "stopped"
    if done == planned:
        state = "finished"
    return StudyStatus(**dict(summary), state=state, done=done, planned=planned, unit="runs")
