"""The report of a run or a study, finished or not. Its experiment says what the page holds."""

import logging
from pathlib import Path, PurePosixPath
from typing import Any

from gp_modulation.common.errors import Failure, InputError
from gp_modulation.experiments.conditions import condition_title
from gp_modulation.experiments.jobs import run_status
from gp_modulation.experiments.kind import ShowProgress
from gp_modulation.experiments.registry import kind_of, run_settings
from gp_modulation.parallel.team import Team
from gp_modulation.report import FIGURE_FORMS
from gp_modulation.report.answer import Answer
from gp_modulation.report.contents import Contents, Link, Table
from gp_modulation.report.page import REPORT, is_written_by_study, make_figures_folder, write_page
from gp_modulation.runs.directory import (
    CHECKPOINTS,
    CONFIG,
    HISTORY,
    RESULT,
    RunDirectory,
    holds_run,
    holds_study,
)
from gp_modulation.runs.experiment import Record
from gp_modulation.runs.study import read_summary

log = logging.getLogger(__name__)


def write_report(path: Path, team: Team, progress: ShowProgress, form: str = "svg") -> Path:
    """Write the page, with its figures as files of this form, and return the page's path."""
    if not isinstance(form, str) or form not in FIGURE_FORMS:
        raise InputError(f"figures should be one of {', '.join(FIGURE_FORMS)}, not {form!r:.60}")
    if holds_study(path):
        return _study_report(path, team, progress, form)
    run = RunDirectory(path)
    kind = kind_of(run.table())
    make_figures_folder(path)
    return _write_run_page(run, kind.run_page(run, team), form)


def _task(run: RunDirectory) -> str:
    return kind_of(run.table()).task_in_words(run_settings(run))


def _state(run: RunDirectory) -> str:
    status = run_status(run.path)
    return f"{status['state']}, with {status['done']:,} of {status['planned']:,} {status['unit']}"


def _write_run_page(
    run: RunDirectory, contents: Contents, form: str, advice: str = "", study: Link | None = None
) -> Path:
    if contents.answer is None:
        verdict = "The run has only just begun, so there is nothing to draw yet."
        contents = contents._replace(answer=Answer(_task(run), verdict, (), (), ()))
    state = f"This run is {_state(run)} done.{advice}"
    return write_page(run.path, state, contents, "Settings", run.table(), form, study)


def _readable_run(study: Path, row: Record) -> RunDirectory | None:
    """One damaged run must not cost a study its report."""
    within, path = PurePosixPath(row["path"]), study / row["path"]
    if row["state"] == "failed" or within.is_absolute() or ".." in within.parts:
        return None
    if not holds_run(path):
        return None
    try:
        run = RunDirectory(path)
        run_settings(run), run.history(), run.result()
    except InputError as error:
        log.warning(f"{path} is left out: {error}")
        return None
    return run


def _study_report(path: Path, team: Team, progress: ShowProgress, form: str) -> Path:
    summary = read_summary(path)
    rows = [row | {"run": _readable_run(path, row)} for row in summary["runs"]]
    conditions: dict[str, list[RunDirectory]] = {}
    for row in filter(lambda row: row["run"], rows):
        conditions.setdefault(row["condition"], []).append(row["run"])
    table = {k: value for k, value in summary["conditions"][0]["settings"].items() if k != "seed"}
    make_figures_folder(path)
    kind = kind_of(table)
    contents = kind.study_page(conditions, team, progress)
    for row in filter(lambda row: row["run"], rows):
        _write_summary(row, contents, path)
    task = kind.task_in_words(kind.reopened(path, table, {}))
    contents = contents._replace(
        answer=_study_answer(contents, task, summary),
        tables=[*contents.tables[:1], *_run_tables(rows, contents), *contents.tables[1:]],
    )
    finished = sum(run.state() == "finished" for runs in conditions.values() for run in runs)
    state = f"A study with {finished:,} of {len(rows):,} runs finished."
    title = "Settings of the first condition" if len(summary["conditions"]) > 1 else "Settings"
    return write_page(path, state, contents, title, table, form)


def _study_answer(contents: Contents, task: str, summary: Record) -> Answer:
    """Given the task of the first condition."""
    seeds, count = len(summary["seeds"]), len(summary["conditions"])
    seeded = f"{seeds:,} {'seeds' if seeds > 1 else 'seed'}"
    plan = f"The study runs it with {seeded}."
    if count > 1:
        plan = f"That is the first of the study's {count:,} conditions. Each runs with {seeded}."
    answer = contents.answer or Answer("", "No run has finished yet.", (), (), ())
    return answer._replace(task=f"{task} {plan}")


def _write_summary(row: Record, study: Contents, path: Path) -> None:
    """The page that the study links to. Full pages for all of its runs would take too long."""
    run: RunDirectory = row["run"]
    member = study.members.get(run.path)
    advice = " For its figures and generations, run `gpmod report` on this run's folder."
    up = "/".join(".." for _ in PurePosixPath(row["path"]).parts)
    back = Link(f"The study {path.resolve().name}", up)
    try:
        if not _has_own_page(run.path):
            _write_run_page(run, member.summary if member else Contents(), "svg", advice, back)
    except (Failure, OSError) as error:
        log.warning(f"the link to {run.path} may lead nowhere: {error}")


def _has_own_page(path: Path) -> bool:
    """Whether the run has a full page, which was written after its last change."""
    page, sources = path / REPORT, (path / name for name in (CONFIG, HISTORY, RESULT, CHECKPOINTS))
    changed = max(source.stat().st_mtime_ns for source in sources if source.exists())
    return page.exists() and page.stat().st_mtime_ns > changed and not is_written_by_study(page)


def _run_tables(rows: list[Record], contents: Contents) -> list[Table]:
    """For each condition, a row on each of its runs."""
    by_condition: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        by_condition.setdefault(row["condition"], []).append(_run_cells(row, contents))
    tables: list[Table] = []
    for name, runs in by_condition.items():
        headings = max((list(cells) for cells in runs), key=len)
        if all(cells["state"] == "finished" for cells in runs):
            headings.remove("state")
        lines = [[cells.get(heading, "") for heading in headings] for cells in runs]
        title = f"Runs with {condition_title(name)}" if name else "The runs"
        tables.append(Table(title, headings, lines, "" if tables else contents.on_members))
    return tables


def _run_cells(row: Record, contents: Contents) -> dict[str, Any]:
    run, label = row["run"], PurePosixPath(row["path"]).name.replace("-", " ")
    if run is None:
        states = {"failed": f"failed: {row.get('error')}", "waiting": "waiting"}
        return {"run": label, "state": states.get(row["state"], "missing or damaged")}
    member = contents.members.get(run.path)
    state = "finished" if run.state() == "finished" else _state(run)
    return {"run": Link(label, row["path"]), "state": state, **(member.cells if member else {})}
