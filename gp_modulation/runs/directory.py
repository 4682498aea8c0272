"""Reading a run directory. It needs no lock, and works while the run is being written.

Each file is checked here, so that no other code meets a damaged one. The newest checkpoint has a
copy or a checksum of the other files; without it, only their form can be checked.
"""

import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

from gp_modulation.common.callers import warn_once, worded
from gp_modulation.common.errors import InputError
from gp_modulation.common.plain import as_list
from gp_modulation.runs.arrays import Arrays, decode
from gp_modulation.runs.checkpoint import Checkpoint, NewerFormat
from gp_modulation.runs.configuration import read_table
from gp_modulation.runs.lease import is_written
from gp_modulation.runs.records import HistoryRecord, Result, Start, Summary
from gp_modulation.runs.settings import flatten

CONFIG = "config.toml"
HISTORY = "history.jsonl"
RESULT = "result.json"
PROVENANCE = "provenance.json"
CHECKPOINTS = "checkpoints"
POPULATIONS = "populations"
SUMMARY = "summary.json"

_MOST_EDITS_NAMED = 10

_Line = TypeVar("_Line", bound=HistoryRecord)
_Result = TypeVar("_Result", bound=Result)

log = logging.getLogger(__name__)


def step_file(folder: str, step: int) -> str:
    return f"{folder}/{step:010}.npz"


def read_json(path: Path) -> Any:
    """The file's content, or None if there is no such file."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {error}") from None


def _holds(path: str | Path, name: str) -> bool:
    try:
        return Path(path, name).is_file()
    except (OSError, ValueError):  # a long rule is not even a possible path
        return False


def holds_run(path: str | Path) -> bool:
    return _holds(path, CONFIG)


def holds_study(path: str | Path) -> bool:
    return _holds(path, SUMMARY)


def read_summary(study: Path) -> Summary:
    path = study / SUMMARY
    return Summary.from_json(read_json(path), f"{path} is not the summary of a study: {{}}")


class RunDirectory:
    """Reads the files of one run."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not holds_run(path):
            raise InputError(f"{path} is not a run directory: it has no {CONFIG}")

    def written_table(self) -> dict[str, Any]:
        """config.toml as it stands, where a user may have raised the run's length to resume it."""
        try:
            return read_table(self.path / CONFIG)
        except InputError:
            return self.table()

    def table(self) -> dict[str, Any]:
        """The configuration that the run was made with, whatever has become of config.toml."""
        header, path = self._newest_header(), self.path / CONFIG
        try:
            written = read_table(path)
        except InputError as error:
            if header is None:
                raise
            warn_once(log, f"{error}; using the checkpoint's copy")
            return header.configuration
        if header is None or not (edits := self._edits(written, header)):
            return written
        heading = f"{path} is not what the run was made with, so the checkpoint's copy is used:"
        warn_once(log, "\n".join([heading, *edits[:_MOST_EDITS_NAMED]]))
        return header.configuration

    def _edits(self, written: Mapping[str, Any], header: Checkpoint) -> list[str]:
        """A line for each setting that is not the checkpoint's."""
        now, then = flatten(written), flatten(header.configuration)
        # A later release that resumes the run adds its new settings before it next saves.
        keys = then | now if (self.path / RESULT).exists() else then

        def text(table: Mapping[str, Any], key: str) -> str:
            return f"{json.dumps(table[key], default=str):.80}" if key in table else "not set"

        def is_edited(key: str) -> bool:
            if key in header.free_keys and type(now.get(key)) in (int, float):
                return False
            return now.get(key) != then.get(key)

        return [
            f"  {key} was {text(then, key)}, and is now {text(now, key)}"
            for key in filter(is_edited, keys)
        ]

    def _newest_header(self) -> Checkpoint | None:
        """The newest checkpoint's header, which the other files are checked against.

        One that agrees with neither the history nor the configuration belongs to another run.
        """
        for step in self.steps_in(CHECKPOINTS)[-1:]:
            header = Checkpoint.read_header(self.path / step_file(CHECKPOINTS, step))
            if header is None or header.fits(self._history_lines()):
                return header
            with suppress(InputError):
                if not self._edits(read_table(self.path / CONFIG), header):
                    return header
        return None

    def _history_bytes(self) -> bytes:
        try:
            return (self.path / HISTORY).read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise InputError(f"cannot read {self.path / HISTORY}: {error.strerror}") from None

    def _history_lines(self) -> bytes:
        """With the line ends as they were written, which a copy by way of Windows may lose."""
        return self._history_bytes().replace(b"\r\n", b"\n")

    def history(self, schema: type[_Line]) -> list[_Line]:
        """The records so far, without a last line that is still being written."""
        header, path = self._newest_header(), self.path / HISTORY
        content, records = self._history_lines(), list[_Line]()
        for number, line in enumerate(content.split(b"\n")[:-1], 1):
            if not line.strip():
                continue
            try:
                record = schema.model_validate(json.loads(line))
            except (ValueError, RecursionError):
                record = None
            if record is None or record.steps != (len(records) + 1) * schema.steps_apart:
                raise InputError(f"line {number} of {path} is damaged; {self._remedy}")
            records.append(record)
        if header and len(content) < header.history_length:  # as in a copy of a running run
            warn_once(log, f"{path} is missing or cut short; {self._remedy}")
        elif header and not header.fits(content):
            raise InputError(f"{path} has been changed, or is not this run's; {self._remedy}")
        return records

    @property
    def _remedy(self) -> str:
        return worded("resume to mend it", "evolve it again with resume=True to mend it")

    def result(self, schema: type[_Result]) -> _Result | None:
        """None until the run has finished. The checkpoint's copy overrules result.json."""
        header, path = self._newest_header(), self.path / RESULT
        refusal = f"{path} is damaged: {{}}; {self._remedy}"
        try:
            written = read_json(path)
        except InputError:
            written = None
        if written is None and not path.exists():
            return None
        if header and header.result is not None:
            if written != header.result:
                fault = f"{path} is damaged or not this run's, so the checkpoint's copy is used"
                warn_once(log, f"{fault}; {self._remedy}")
            return schema.from_json(header.result, refusal)
        if header and self._is_unfinished() and path.exists():
            warn_once(log, f"{path} is ignored, as this run has not finished")
            return None
        result = schema.from_json(written, refusal)
        last = self._last_state(header) if header else None
        if last and not result.may_come_from(last):
            raise InputError(f"{path} is not this run's; {self._remedy}")
        return result

    def _last_state(self, newest: Checkpoint) -> Arrays | None:
        """None if the checkpoint is damaged, or if a later one has been deleted."""
        with suppress(OSError, ValueError):
            if newest.history_length == len(self._history_lines()) and newest.steps:
                return Checkpoint.read(self.path / step_file(CHECKPOINTS, newest.steps)).arrays
        return None

    def _is_unfinished(self) -> bool:
        """By the provenance, which says so before a result is written."""
        with suppress(InputError, IndexError):
            return self.provenance()[-1].outcome != "finished"
        return False

    def intact_result(self, schema: type[_Result]) -> _Result | None:
        """The result, unless it or the configuration has to be written again."""
        with suppress(InputError):
            result, header = self.result(schema), self._newest_header()
            copy = header.result if header else None
            has_own_table = read_table(self.path / CONFIG) == self.table()
            if has_own_table and copy in (None, read_json(self.path / RESULT)):
                return result
        return None

    def provenance(self) -> list[Start]:
        starts, refusal = read_json(self.path / PROVENANCE), f"{self.path / PROVENANCE} is damaged"
        return [Start.from_json(start, f"{refusal}: {{}}") for start in as_list(starts or [])]

    def state(self, schema: type[Result]) -> Literal["finished", "running", "stopped"]:
        if self.result(schema) is not None:
            return "finished"
        return "running" if is_written(self.path) else "stopped"

    def steps_in(self, folder: str) -> list[int]:
        """The steps that have a file in `CHECKPOINTS` or `POPULATIONS`, oldest first."""
        paths = (self.path / folder).glob("*.npz")
        return sorted(int(path.stem) for path in paths if path.stem.isdecimal())

    def population(self, step: int) -> Arrays:
        path = self.path / step_file(POPULATIONS, step)
        try:
            return decode(path.read_bytes())
        except FileNotFoundError:
            raise InputError(f"{self.path} has not stored generation {step}") from None
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {path}: {error}") from None

    def checkpoint(self) -> Checkpoint | None:
        """The newest checkpoint that is sound and fits the history; None before the first."""
        steps = self.steps_in(CHECKPOINTS)
        history, faults = self._history_bytes(), []
        for step in reversed(steps):
            path = self.path / step_file(CHECKPOINTS, step)
            try:
                checkpoint = Checkpoint.read(path)
            except NewerFormat:
                raise
            except (OSError, ValueError) as error:
                if step not in self.steps_in(CHECKPOINTS):  # a writer has pruned it meanwhile
                    return self.checkpoint()
                faults.append(f"{path} is damaged: {error}")
                continue
            if not checkpoint.fits(history):
                faults.append(f"{self.path / HISTORY} is torn or damaged before step {step}")
                continue
            for fault in faults:
                log.warning(f"{fault}; falling back to step {step}")
            return checkpoint
        if steps or history:
            heading = f"{self.path} has no usable checkpoint; its {CONFIG} repeats the run anew"
            raise InputError("\n".join([heading, *faults]))
        return None
