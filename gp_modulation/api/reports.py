"""The report of a run or a study, finished or not. Its kind says what the page holds."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gp_modulation.api.kinds import kind_of, run_settings, settings_in
from gp_modulation.api.status import run_status
from gp_modulation.common.digits import counted
from gp_modulation.common.errors import Failure, InputError
from gp_modulation.parallel.team import Team
from gp_modulation.report import FIGURE_FORMS
from gp_modulation.report.contents import Answer, Contents, Link, Table
from gp_modulation.report.markup import prose
from gp_modulation.report.page import REPORT, make_figures_folder, write_page
from gp_modulation.report.progress import ShowProgress
from gp_modulation.report.tables import condition_title
from gp_modulation.runs import directory as layout
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study, read_summary
from gp_modulation.runs.records import Member
from gp_modulation.runs.settings import RunSettings

_ONLY_A_SUMMARY = " For its figures and generations, run `gpmod report` on this run's folder."

log = logging.getLogger(__name__)


def write_report(
    path: Path, team: Team, progress: ShowProgress, form: str = "svg", names: bool = False
) -> Path:
    """Write the page, with its figures as files of this form, and return the page's path."""
    if not isinstance(form, str) or form not in FIGURE_FORMS:
        raise InputError(f"figures should be one of {', '.join(FIGURE_FORMS)}, not {form!r:.60}")
    if names and (holds_study(path) or "report" not in RunDirectory(path).table()):
        raise InputError("only the report of one run on recordings has subjects to name")
    if holds_study(path):
        return _study_report(path, team, progress, form)
    run = RunDirectory(path)
    pages = kind_of(run.table()).pages()
    make_figures_folder(path)
    settings = run_settings(run, {"report.names": True} if names else {})
    study = _study_around(path)
    is_linked = study is not None and (study.path / REPORT).exists()
    return _write_run_page(run, pages.run(run, settings, team), form, study, is_linked)


class _Home(NamedTuple):
    """The study that a run is part of."""

    path: Path
    member: Member

    @property
    def link(self) -> Link:
        text = f"Seed {self.member.seed} of the study {self.path.resolve().name}"
        if self.member.condition:
            text += f", with {condition_title(self.member.condition)}"
        return Link(text, "/".join(".." for _ in Path(self.member.path).parts))


def _study_around(path: Path) -> _Home | None:
    """A study keeps its runs in its own folder, or in one for each condition."""
    run = path.resolve()
    for folder in filter(holds_study, run.parents[:2]):
        with suppress(InputError):
            for member in read_summary(folder).runs:
                if folder / member.path == run:
                    return _Home(folder, member)
    return None


def _write_run_page(
    run: RunDirectory,
    contents: Contents,
    form: str,
    study: _Home | None,
    is_linked: bool,
    advice: str = "",
) -> Path:
    """It names the study, and links to that if the study has a page."""
    if contents.answer is None:
        task = kind_of(run.table()).pages().task(run_settings(run))
        verdict = "The run has only just begun, so there is nothing to draw yet."
        contents = contents._replace(answer=Answer(task, verdict))
    state = f"This run is {run_status(run.path).text.replace(':', ', with')} done.{advice}"
    above: Link | str = ""
    if study:
        above = study.link if is_linked else study.link.text
    return write_page(run.path, state, contents, "Settings", run.table(), form, above)


def _state_if_readable(study: Path, member: Member) -> str | None:
    """One damaged run must not cost a study its report."""
    within, path = Path(member.path), study / member.path
    if member.state == "failed" or within.is_absolute() or ".." in within.parts:
        return None
    if not holds_run(path):
        return None
    try:
        run_settings(RunDirectory(path))
        status = run_status(path)
    except InputError as error:
        log.warning(f"{path} is left out: {error}")
        return None
    return "finished" if status.state == "finished" else status.text.replace(":", ", with")


def _study_report(path: Path, team: Team, progress: ShowProgress, form: str) -> Path:
    summary = read_summary(path)
    states = {member.path: _state_if_readable(path, member) for member in summary.runs}
    readable = [member for member in summary.runs if states[member.path]]

    def opened() -> Iterator[tuple[str, RunDirectory, RunSettings]]:
        for done, member in enumerate(readable, 1):
            run = RunDirectory(path / member.path)
            yield member.condition, run, run_settings(run)
            progress(done, len(readable), run.path.name)

    table = {key: value for key, value in summary.conditions[0].settings.items() if key != "seed"}
    make_figures_folder(path)
    pages = kind_of(table).pages()
    contents = pages.study(opened(), team)
    for member in readable:
        _write_summary(member, contents, path)
    seeded, count = counted(len(summary.seeds), "seed"), len(summary.conditions)
    plan = f"The study runs it with {seeded}."
    if count > 1:
        plan = f"That is the first of the study's {count:,} conditions. Each runs with {seeded}."
    answer = contents.answer or Answer("", "No run has finished yet.")
    runs = _run_tables(path, summary.runs, states, contents)
    contents = contents._replace(
        answer=answer._replace(task=f"{pages.task(settings_in(path, table))} {plan}"),
        tables=[*contents.tables, *runs],
    )
    finished = list(states.values()).count("finished")
    state = f"A study with {finished:,} of {len(summary.runs):,} runs finished."
    title = "Settings of the first condition" if count > 1 else "Settings"
    return write_page(path, state, contents, title, table, form)


def _write_summary(member: Member, study: Contents, path: Path) -> None:
    """The page that the study links to. Full pages for all of its runs would take too long."""
    run = RunDirectory(path / member.path)
    page = study.members.get(run.path)
    contents = page.summary if page else Contents()
    try:
        if not _has_own_page(run.path):
            _write_run_page(run, contents, "svg", _Home(path, member), True, _ONLY_A_SUMMARY)
    except (Failure, OSError) as error:
        log.warning(f"the link to {run.path} may lead nowhere: {error}")


def _has_own_page(path: Path) -> bool:
    """Whether the run has a full page, which was written after its last change."""
    page, names = path / REPORT, (layout.CONFIG, layout.HISTORY, layout.RESULT, layout.CHECKPOINTS)
    changed = max((path / name).stat().st_mtime_ns for name in names if (path / name).exists())
    if not page.exists() or page.stat().st_mtime_ns <= changed:
        return False
    return prose(_ONLY_A_SUMMARY).encode() not in page.read_bytes()


def _run_tables(
    study: Path, members: list[Member], states: dict[str, str | None], contents: Contents
) -> list[Table]:
    """For each condition, a row on each of its runs."""
    by_condition: dict[str, list[dict[str, Any]]] = {}
    for member in members:
        label, page = (
            Path(member.path).name.replace("-", " "),
            contents.members.get(study / member.path),
        )
        why_not = {"failed": f"failed: {member.error}", "waiting": "waiting"}
        cells: dict[str, Any] = {
            "run": label,
            "state": why_not.get(member.state, "missing or damaged"),
        }
        if state := states[member.path]:
            cells = {
                "run": Link(label, member.path),
                "state": state,
                **(page.cells if page else {}),
            }
        by_condition.setdefault(member.condition, []).append(cells)
    tables: list[Table] = []
    for name, runs in by_condition.items():
        headings = max((list(cells) for cells in runs), key=len)
        if all(cells["state"] == "finished" for cells in runs):
            headings.remove("state")
        lines = [[cells.get(heading, "") for heading in headings] for cells in runs]
        title = f"Runs with {condition_title(name)}" if name else "The runs"
        tables.append(Table(title, headings, lines, "" if tables else contents.on_members))
    return tables
