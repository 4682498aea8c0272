"""A study: a run for each seed under each condition, and their summary."""

import logging
import os
import re
import statistics
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gp_modulation.common.errors import Failure, InputError, Stopped
from gp_modulation.numerics.jit import require_compiler
from gp_modulation.parallel.team import Team
from gp_modulation.parallel.workers import hand_out
from gp_modulation.runs.directory import CHECKPOINTS, SUMMARY, RunDirectory, holds_run, holds_study
from gp_modulation.runs.experiment import Experiment
from gp_modulation.runs.folder import Folder, to_json
from gp_modulation.runs.lease import Lease
from gp_modulation.runs.loop import drive, how_to_resume
from gp_modulation.runs.records import Condition, Member, Summary
from gp_modulation.runs.settings import RunSettings, flatten
from gp_modulation.runs.writer import already_holds, check_same_run

MAX_RUNS = 100_000


def condition_name(changes: Mapping[str, str]) -> str:
    """A safe folder name for some settings as the user typed them; empty for none."""
    values = {
        key: re.sub(r"[^\w.]*[^\w.-][^\w.]*", "+", v).strip("+") for key, v in changes.items()
    }
    name = ",".join(f"{key}={value or 'none'}" for key, value in values.items())
    return re.sub(r"[^\w.=,+-]", "_", name)[:120]


def _forget_missing_files(folder: Path) -> None:
    """NFS remembers that a name was missing until the folder above that name is opened."""
    for step in reversed([folder, *folder.parents]):
        with suppress(OSError):
            os.close(os.open(step, os.O_RDONLY))


def _check_in_place(study: Path) -> None:
    if not holds_study(study):
        _forget_missing_files(study)
    if not holds_study(study):
        raise Failure(f"the study is no longer in {study}; resume it where it is now")


class Study(NamedTuple):
    """The plan of a study, which can be carried out and summarised."""

    experiment: Callable[[Any, Team], Experiment]
    conditions: dict[str, RunSettings]
    """By folder name, which is empty where nothing is varied."""
    seeds: list[int]
    path: Path

    def members(self) -> list[Member]:
        """The runs, before any has begun. A seed of all conditions comes first."""
        return [
            Member(condition=name, seed=seed, path=str(Path(name, f"seed-{seed}")), state="waiting")
            for seed in self.seeds
            for name in self.conditions
        ]

    def _settings(self, member: Member) -> RunSettings:
        return self.conditions[member.condition].model_copy(update={"seed": member.seed})

    def conduct(self, team: Team, resume: bool, watch: Callable[[int, int, str], None]) -> Summary:
        """Do all runs that are not finished. `watch` is told of each as it ends."""
        members = self.members()
        self._check_that_runs_can_start(team)
        if team.ranks > 2 * len(members) and not team.rank:
            logging.getLogger(__name__).warning(
                f"each run takes one rank, so {team.ranks - len(members)} of the {team.ranks} "
                "ranks will idle. Give more --seeds, or fewer ranks with more --threads"
            )
        with ExitStack() as cleanup:
            folder = None if team.rank else self._open(team, resume, cleanup)
            rows = team.lead(lambda: list(map(self._as_stored, members)))
            if folder:
                folder.write(SUMMARY, to_json(self._summary_of(rows).as_json()))
            jobs = [
                partial(_run, self.experiment, self._settings(m), self.path, m) for m in members
            ]
            for done, (index, outcome) in enumerate(hand_out(jobs, team), 1):
                row = rows[index] = outcome.value or _now(
                    members[index], "failed", str(outcome.error)
                )
                if folder:
                    _check_in_place(self.path)
                    watch(done, len(members), f"{row.path} {row.state}")
            summary = self._summary_of(rows)
            if folder:
                folder.write(SUMMARY, to_json(summary.as_json()))
        return summary

    def _check_that_runs_can_start(self, team: Team) -> None:
        """Else it is bad input. Rank 0 can tell for all, unless each has a GPU of its own."""
        require_compiler()
        if team.rank == 0 or team.device != "cpu":
            for settings in self.conditions.values():
                self.experiment(settings, Team(team.threads, device=team.device))
        team.share(None)

    def check_complete(self, summary: Summary, team: Team) -> None:
        if any(run.state not in ("finished", "failed") for run in summary.runs):
            reason = team.halt.reason or "a signal"
            raise Stopped(f"stopped by {reason}; {how_to_resume(self.path)}")

    def _open(self, team: Team, resume: bool, cleanup: ExitStack) -> Folder:
        if holds_run(self.path):
            raise InputError(f"{self.path} holds a single run, so it cannot hold a study")
        folder = Folder(self.path)
        cleanup.callback(folder.close)
        cleanup.callback(Lease(folder, team.halt).release)
        begun = [member for member in self.members() if holds_run(self.path / member.path)]
        if (begun or holds_study(self.path)) and not resume:
            raise already_holds(self.path, "study")
        for member in begun:
            run = RunDirectory(self.path / member.path)
            try:
                table = run.table()
            except InputError:
                continue  # this run will fail alone, and say why
            done = max(run.steps_in(CHECKPOINTS), default=0)
            check_same_run(self._settings(member), table, done, run.path)
        for settings in self.conditions.values():
            for name, content in settings.files.items():
                folder.write(name, content)
        return folder

    def _as_stored(self, member: Member) -> Member:
        if not holds_run(self.path / member.path):
            return member
        run, settings = RunDirectory(self.path / member.path), self.conditions[member.condition]
        try:
            result = run.result(settings.result_record)
            length = flatten(run.table()).get(settings.length_key, 0)
        except InputError as error:
            return _now(member, "failed", str(error))
        if result is None:
            return _now(member, run.state(settings.result_record))
        is_to_be_extended = length < settings.planned_steps
        return member if is_to_be_extended else _now(member, "finished", "", **result.measures())

    def summary(self, failed: Iterable[Member]) -> Summary:
        """The runs as they stand on disk, which does not say why some have failed."""
        by_path = {member.path: member for member in failed}
        return self._summary_of([by_path.get(m.path) or self._as_stored(m) for m in self.members()])

    def _summary_of(self, rows: list[Member]) -> Summary:
        grouped = {name: [r for r in rows if r.condition == name] for name in self.conditions}
        conditions = [_condition(name, self.conditions[name], own) for name, own in grouped.items()]
        runs = [row for group in grouped.values() for row in group]
        return Summary(seeds=self.seeds, conditions=conditions, runs=runs)


def _now(member: Member, state: str, error: str = "", **measures: Any) -> Member:
    return Member.model_validate(member.as_json() | {"state": state, "error": error, **measures})


def _run(experiment: Any, settings: RunSettings, study: Path, member: Member, team: Team) -> Member:
    """The run's state and measures travel by message, since another host sees new files late."""
    _check_in_place(study)
    try:
        result = drive(experiment(settings, team), settings, study / member.path, team, resume=True)
    except Stopped:
        return _now(member, "stopped")
    return _now(member, "finished", "", **result.measures())


def _condition(name: str, settings: RunSettings, runs: list[Member]) -> Condition:
    """Over the finished runs: how often each verdict holds, and each number's median."""
    finished = [run.measures for run in runs if run.state == "finished"]
    counts, medians = {}, {}
    for key in dict.fromkeys(key for measures in finished for key in measures):
        values = [value for measures in finished if (value := measures.get(key)) is not None]
        if values and isinstance(values[0], bool):
            counts[key] = values.count(True)
        elif len(values) == len(finished):
            medians[key] = statistics.median(values)
    table = settings.model_dump(mode="json")
    return Condition(
        name=name, finished=len(finished), counts=counts, medians=medians, settings=table
    )
