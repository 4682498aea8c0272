"""A study: a run for each seed under each condition, and their summary."""

import logging
import os
import re
import statistics
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import Failure, InputError, Stopped
from gp_modulation.numerics.jit import require_compiler
from gp_modulation.parallel.team import Team
from gp_modulation.parallel.workers import hand_out
from gp_modulation.runs.directory import (
    CHECKPOINTS,
    SUMMARY,
    RunDirectory,
    holds_run,
    holds_study,
    read_json,
)
from gp_modulation.runs.experiment import Experiment, Record
from gp_modulation.runs.folder import Folder, to_json
from gp_modulation.runs.lease import Lease
from gp_modulation.runs.loop import drive, how_to_resume
from gp_modulation.runs.records import Summary, fault_in
from gp_modulation.runs.settings import RunSettings, flatten
from gp_modulation.runs.writer import already_holds, check_same_run, planned_steps

MAX_RUNS = 100_000


def read_summary(path: Path) -> Record:
    summary = read_json(path / SUMMARY)
    if fault := fault_in(summary, Summary):
        raise InputError(f"{path / SUMMARY} is not the summary of a study: {fault}")
    return summary


def failures_in(summary: Record) -> str | None:
    """A message that names the runs that have failed, if any have."""
    runs = summary["runs"]
    lines = [f"{row['path']}: {row['error']}" for row in runs if row["state"] == "failed"]
    return "\n".join([f"{len(lines)} of {len(runs)} runs failed", *lines]) if lines else None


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


def _run(kind: Any, settings: RunSettings, study: Path, path: Path, team: Team) -> Record:
    """The run's state and measures. They travel by message: another host sees new files late."""
    _check_in_place(study)
    try:
        result = drive(kind(settings, team), settings, path, team, resume=True)
    except Stopped:
        return {"state": "stopped"}
    return {"state": "finished"} | kind.measures(result)


@dataclass(frozen=True)
class Study:
    """The plan of a study, which can be carried out and summarised."""

    kind: type[Experiment]
    conditions: dict[str, RunSettings]
    """By folder name, which is empty where nothing is varied."""
    seeds: list[int]
    path: Path

    def members(self) -> list[tuple[str, int, Path]]:
        """Each run's condition, seed and directory. A seed of all conditions comes first."""
        return [
            (name, seed, self.path / name / f"seed-{seed}")
            for seed in self.seeds
            for name in self.conditions
        ]

    def _settings(self, name: str, seed: int) -> RunSettings:
        return self.conditions[name].model_copy(update={"seed": seed})

    def conduct(
        self, team: Team, resume: bool, watch: Callable[[int, int, Record], None]
    ) -> Record:
        """Do all runs that are not finished, and return the summary."""
        members = self.members()
        self._check_that_runs_can_start(team)
        if team.ranks > 2 * len(members) and not team.rank:
            logging.getLogger(__name__).warning(
                f"each run takes one rank, so {team.ranks - len(members)} of the {team.ranks} "
                "ranks will idle. Give more --seeds, or fewer ranks with more --threads"
            )
        with ExitStack() as cleanup:
            folder = None if team.rank else self._open(team, resume, cleanup)
            rows = team.lead(lambda: [self._row(*member, {}) for member in members])
            if folder:
                folder.write(SUMMARY, to_json(self._summary_of(rows)))
            run = partial(_run, self.kind)
            jobs = [partial(run, self._settings(n, s), self.path, p) for n, s, p in members]
            for done, (index, outcome) in enumerate(hand_out(jobs, team), 1):
                news = outcome.value or {"state": "failed", "error": outcome.error}
                rows[index] = self._labels(*members[index]) | news
                if folder:
                    _check_in_place(self.path)
                    watch(done, len(members), rows[index])
            summary = self._summary_of(rows)
            if folder:
                folder.write(SUMMARY, to_json(summary))
        return summary

    def _check_that_runs_can_start(self, team: Team) -> None:
        """Else it is bad input. Rank 0 can tell for all, unless each has a GPU of its own."""
        require_compiler()
        kind: Any = self.kind
        if team.rank == 0 or team.device != "cpu":
            for settings in self.conditions.values():
                kind(settings, Team(team.threads, device=team.device))
        team.share(None)

    def check_complete(self, summary: Record, team: Team) -> None:
        if any(row["state"] not in ("finished", "failed") for row in summary["runs"]):
            reason = team.halt.reason or "a signal"
            raise Stopped(f"stopped by {reason}; {how_to_resume(self.path)}")

    def _open(self, team: Team, resume: bool, cleanup: ExitStack) -> Folder:
        if holds_run(self.path):
            raise InputError(f"{self.path} holds a single run, so it cannot hold a study")
        folder = Folder(self.path)
        cleanup.callback(folder.close)
        cleanup.callback(Lease(folder, team.halt).release)
        begun = [member for member in self.members() if holds_run(member[2])]
        if (begun or holds_study(self.path)) and not resume:
            raise already_holds(self.path, "study")
        for name, seed, path in begun:
            run = RunDirectory(path)
            try:
                table = run.table()
            except InputError:
                continue  # this run will fail alone, and say why
            done = max(run.steps_in(CHECKPOINTS), default=0)
            check_same_run(self.kind, self._settings(name, seed), table, done, path)
        for settings in self.conditions.values():
            for name, content in settings.files.items():
                folder.write(name, content)
        return folder

    def _labels(self, name: str, seed: int, path: Path) -> Record:
        return {"condition": name, "seed": seed, "path": path.relative_to(self.path).as_posix()}

    def _row(self, name: str, seed: int, path: Path, errors: Mapping[Path, str]) -> Record:
        row = self._labels(name, seed, path)
        if path in errors:
            return row | {"state": "failed", "error": errors[path]}
        if not holds_run(path):
            return row | {"state": "waiting"}
        run = RunDirectory(path)
        try:
            result, length = run.result(), flatten(run.table()).get(self.kind.length_key, 0)
        except InputError as error:
            return row | {"state": "failed", "error": str(error)}
        if result and length < planned_steps(self.kind, self.conditions[name]):
            return row | {"state": "waiting"}  # to be extended
        return row | {"state": run.state()} | (self.kind.measures(result) if result else {})

    def summary(self, errors: Mapping[Path, str]) -> Record:
        """The plan, and the runs as they stand on disk."""
        return self._summary_of([self._row(*member, errors) for member in self.members()])

    def _summary_of(self, rows: list[Record]) -> Record:
        grouped = {name: [r for r in rows if r["condition"] == name] for name in self.conditions}
        conditions = [
            {
                "name": name,
                **_aggregate(grouped[name]),
                "settings": settings.model_dump(mode="json"),
            }
            for name, settings in self.conditions.items()
        ]
        runs = [row for group in grouped.values() for row in group]
        return {"seeds": self.seeds, "conditions": conditions, "runs": runs}


LABELS = ("condition", "seed", "path", "state", "error")
"""The keys of a run's row that are not measures."""


def _aggregate(rows: list[Record]) -> Record:
    """Over the finished runs: how often each verdict holds, and each number's median."""
    finished = [row for row in rows if row["state"] == "finished"]
    counts, medians = {}, {}
    for key in dict.fromkeys(key for row in finished for key in row if key not in LABELS):
        values = [row[key] for row in finished if isinstance(row.get(key), int | float)]
        if values and isinstance(values[0], bool):
            counts[key] = sum(values)
        elif len(values) == len(finished):
            medians[key] = statistics.median(values)
    return {"finished": len(finished), "counts": counts, "medians": medians}
