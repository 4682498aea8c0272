"""The one writer of a run directory. Its order of writes makes a kill safe at any moment."""

import json
import logging
import os
import time
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError
from gp_modulation.parallel.team import Team
from gp_modulation.runs import directory as layout
from gp_modulation.runs.arrays import Arrays, encode
from gp_modulation.runs.checkpoint import FORMAT, Checkpoint
from gp_modulation.runs.directory import RunDirectory, holds_run, holds_study, step_file
from gp_modulation.runs.experiment import Step
from gp_modulation.runs.folder import Folder, to_json
from gp_modulation.runs.lease import Lease
from gp_modulation.runs.provenance import describe_start
from gp_modulation.runs.records import Result
from gp_modulation.runs.settings import RunSettings, flatten, validate

_RECENT_CHECKPOINTS = 2  # the first is kept as well: from there, anything can be made again
_MOST_WAITING = 256  # populations
_OWN_FILES = (layout.CONFIG, layout.HISTORY, layout.RESULT, layout.CHECKPOINTS, layout.POPULATIONS)

log = logging.getLogger(__name__)


def already_holds(path: Path, what: str) -> InputError:
    how = worded("--resume", "resume=True, or give another out=")
    return InputError(f"{path} already holds a {what}; continue it with {how}")


def _free_keys(settings: RunSettings) -> tuple[str, ...]:
    return ("checkpoint.seconds", settings.length_key, *settings.free_keys)


def check_same_run(settings: RunSettings, table: dict[str, Any], done: int, path: Path) -> None:
    """Refuse settings that would not give the steps that the table's settings have given."""
    new = flatten(settings.model_dump(mode="json"))
    old = {**new, "experiment": table.get("experiment", settings.experiment)}
    if old == new:
        old = flatten(validate(type(settings), table).model_dump(mode="json"))
    free = _free_keys(settings)
    changed = [key for key in old | new if key not in free and old.get(key) != new.get(key)]
    if changed:
        heading = f"cannot resume {path} with settings that would change its results:"
        changes = (
            f"  {key} was {json.dumps(old.get(key)):.80}, and is now {json.dumps(new.get(key)):.80}"
            for key in changed
        )
        raise InputError("\n".join([heading, *changes, *settings.advice(changed)]))
    if done > settings.planned_steps:
        raise InputError(f"{settings.length_key} cannot be under the {done} that {path} has done")


class RunWriter:
    """Opens the directory, or creates it, and takes it back to its newest usable checkpoint."""

    def __init__(
        self, path: Path, settings: RunSettings, team: Team, resume: bool, cleanup: ExitStack
    ) -> None:
        self._settings, self._table = settings, settings.model_dump(mode="json")
        self._folder = Folder(path)
        cleanup.callback(self._folder.close)
        self._lease = Lease(self._folder, team.halt)
        cleanup.callback(self._lease.release)
        self._storer = cleanup.enter_context(ThreadPoolExecutor(1)) if team.workers > 1 else None
        self._storing: deque[Future[None]] = deque()

        self.origin = self._find_origin(resume)
        self.steps = self.origin.steps if self.origin else 0
        self.result = self._stored_result() if self.steps == settings.planned_steps else None
        if self.result is None:
            self._rewind()
            versions = {"format": FORMAT, "engine": settings.engine, "from_step": self.steps}
            self._starts = [*self._earlier_starts(), describe_start(team) | versions]
            self._began, self._saving = time.monotonic(), 0.0
            self.note("running")

    def _find_origin(self, resume: bool) -> Checkpoint | None:
        path, engine = self._folder.path, self._settings.engine
        if holds_study(path):
            raise InputError(f"{path} holds a study, so it cannot hold a single run")
        if not (found := list(filter(self._folder.holds, _OWN_FILES))):
            return None
        if not holds_run(path):
            raise InputError(f"{path} holds {found[0]} but no {layout.CONFIG}; use another folder")
        if not resume:
            raise already_holds(path, "run")
        run = RunDirectory(path)
        origin = run.checkpoint()
        table, done = (origin.configuration, origin.steps) if origin else (run.table(), 0)
        check_same_run(self._settings, table, done, path)
        if origin and origin.engine != engine:
            log.warning(
                f"{path} was started with engine {origin.engine}, and this is {engine}: "
                "it will continue, but differ from an unbroken run"
            )
        return origin

    def _stored_result(self) -> Result | None:
        """The result, unless it or the history's end is damaged, and so must be made again."""
        with suppress(InputError, OSError):
            if self.origin and len(self._folder.read(layout.HISTORY)) == self.origin.history_length:
                return RunDirectory(self._folder.path).intact_result(self._settings.result_record)
        return None

    def _earlier_starts(self) -> list[dict[str, Any]]:
        try:
            return [start.as_json() for start in RunDirectory(self._folder.path).provenance()]
        except InputError as error:
            log.warning(f"{error}; beginning it anew")
            return []

    def _rewind(self) -> None:
        folder, origin = self._folder, self.origin
        folder.remove(layout.RESULT)
        for name, content in self._settings.files.items():
            folder.write(name, content)
        folder.write(layout.CONFIG, tomli_w.dumps(self._table).encode())
        run = RunDirectory(folder.path)
        self._saved = [step for step in run.steps_in(layout.CHECKPOINTS) if step <= self.steps]
        for name, first in ((layout.CHECKPOINTS, self.steps + 1), (layout.POPULATIONS, self.steps)):
            for step in run.steps_in(name):
                if step >= first:
                    folder.remove(step_file(name, step))
        self._length, self._crc = (origin.history_length, origin.history_crc) if origin else (0, 0)
        with folder.writing(layout.HISTORY), folder.open(layout.HISTORY, "ab") as history:
            if history.tell() and not folder.read(layout.HISTORY).endswith(b"\n"):
                log.warning(f"{folder.path / layout.HISTORY} ends in a torn line; falling back")
            history.truncate(self._length)

    def record(self, step: Step) -> None:
        if step.population is not None and self._storer:
            self._wait_for_populations(_MOST_WAITING)
            self._storing.append(self._storer.submit(self._store, self.steps, step.population))
        elif step.population is not None:
            self._store(self.steps, step.population)
        if step.record is not None:
            self._lease.confirm()
            line = json.dumps(step.record.as_json()).encode() + b"\n"
            with self._folder.writing(layout.HISTORY), self._folder.open(layout.HISTORY, "ab") as f:
                f.write(line)
            self._length, self._crc = self._length + len(line), zlib.crc32(line, self._crc)
        self.steps += 1

    def _store(self, step: int, population: Arrays | bytes) -> None:
        """With other threads or ranks this runs beside the search, so that they need not wait."""
        self._lease.confirm()
        content = population if isinstance(population, bytes) else encode(population)
        self._folder.write(step_file(layout.POPULATIONS, step), content, durable=False)

    def _wait_for_populations(self, leaving: int = 0) -> None:
        """Raises what went wrong in storing one."""
        while self._storing and (len(self._storing) > leaving or self._storing[0].done()):
            self._storing.popleft().result()

    def save(self, arrays: Arrays) -> None:
        """Write a checkpoint, and drop old ones only once it and its history are on the disk."""
        self._wait_for_populations()
        began = time.monotonic()
        self._lease.confirm()
        folder, name = self._folder, step_file(layout.CHECKPOINTS, self.steps)
        engine, free = self._settings.engine, _free_keys(self._settings)
        saved = Checkpoint(self.steps, engine, self._table, self._length, self._crc, arrays, free)
        with folder.writing(layout.HISTORY), folder.open(layout.HISTORY, "ab") as history:
            os.fsync(history.fileno())
        folder.write(name, saved.encode())
        self._saved = sorted({*self._saved, self.steps})
        while len(self._saved) > 1 + _RECENT_CHECKPOINTS:
            folder.remove(step_file(layout.CHECKPOINTS, self._saved.pop(1)))
        self.note("running")
        self._saving += time.monotonic() - began

    def finish(self, result: Result) -> None:
        """The last checkpoint gets a copy of the result, by which readers know result.json."""
        self.note("finished")
        name = step_file(layout.CHECKPOINTS, self.steps)
        with self._folder.writing(name):
            last = Checkpoint.decode(self._folder.read(name), Path(name))
        last = replace(last, configuration=self._table, result=result.as_json())
        self._folder.write(name, last.encode())
        self._folder.write(layout.RESULT, to_json(last.result))

    def note(self, outcome: str) -> None:
        """Bring this start's entry in the provenance up to date."""
        self._lease.confirm()
        self._starts[-1] |= {
            "to_step": self.steps,
            "seconds": round(time.monotonic() - self._began, 3),
            "checkpoint_seconds": round(self._saving, 4),
            "outcome": outcome,
        }
        self._folder.write(layout.PROVENANCE, to_json(self._starts), durable=outcome != "running")
