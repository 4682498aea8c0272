"""The report of a run or a study, finished or not. Its experiment says what the page holds."""

import logging
from pathlib import Path

from gp_modulation.common.errors import InputError
from gp_modulation.experiments.kind import ShowProgress
from gp_modulation.experiments.registry import kind_of, run_settings
from gp_modulation.parallel.team import Team
from gp_modulation.report.page import make_figures_folder, write_page
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study
from gp_modulation.runs.study import read_summary


def write_report(path: Path, team: Team, progress: ShowProgress) -> Path:
    """Write the page, and return its path."""
    return _study_report(path, team, progress) if holds_study(path) else _run_report(path, team)


def _run_report(path: Path, team: Team) -> Path:
    run = RunDirectory(path)
    table, state = run.table(), f"This run is {run.state()}."
    make_figures_folder(path)
    return write_page(path, state, kind_of(table).run_page(run, team), "Settings", table)


def _is_readable(path: Path) -> bool:
    """One damaged run must not cost a study its report."""
    if not holds_run(path):
        return False
    try:
        run = RunDirectory(path)
        run_settings(run), run.history(), run.result()
    except InputError as error:
        logging.getLogger(__name__).warning(f"{path} is left out: {error}")
        return False
    return True


def _study_report(path: Path, team: Team, progress: ShowProgress) -> Path:
    summary, conditions = read_summary(path), dict[str, list[RunDirectory]]()
    for row in summary["runs"]:
        if row["state"] != "failed" and _is_readable(path / row["path"]):
            conditions.setdefault(row["condition"], []).append(RunDirectory(path / row["path"]))
    finished = sum(run.state() == "finished" for runs in conditions.values() for run in runs)
    state = f"A study with {finished} of {len(summary['runs'])} runs finished."
    table = {k: value for k, value in summary["conditions"][0]["settings"].items() if k != "seed"}
    title = "Settings of the first condition" if len(conditions) > 1 else "Settings"
    make_figures_folder(path)
    contents = kind_of(table).study_page(conditions, team, progress)
    return write_page(path, state, contents, title, table)
