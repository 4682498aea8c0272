"""Reading a run directory. It needs no lock, and works while the run is being written."""

import json
import logging
import zlib
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import InputError
from gp_modulation.runs.arrays import decode
from gp_modulation.runs.checkpoint import Checkpoint, NewerFormat
from gp_modulation.runs.configuration import read_table
from gp_modulation.runs.experiment import Arrays, Record
from gp_modulation.runs.lease import is_written

CONFIG = "config.toml"
HISTORY = "history.jsonl"
RESULT = "result.json"
PROVENANCE = "provenance.json"
CHECKPOINTS = "checkpoints"
POPULATIONS = "populations"
SUMMARY = "summary.json"


def step_file(folder: str, step: int) -> str:
    return f"{folder}/{step:010}.npz"


def read_json(path: Path) -> Any:
    """The file's content, or None if there is no such file."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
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


class RunDirectory:
    """Reads the files of one run."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if not holds_run(path):
            raise InputError(f"{path} is not a run directory: it has no {CONFIG}")

    def table(self) -> dict[str, Any]:
        """The resolved configuration."""
        return read_table(self.path / CONFIG)

    def _history_bytes(self) -> bytes:
        path = self.path / HISTORY
        return path.read_bytes() if path.exists() else b""

    def history(self) -> list[Record]:
        """The records so far, without a last line that is still being written."""
        records = []
        for number, line in enumerate(self._history_bytes().split(b"\n")[:-1], 1):
            try:
                records.append({**json.loads(line)})
            except (ValueError, TypeError):
                message = f"line {number} of {self.path / HISTORY} is damaged; resume to mend it"
                raise InputError(message) from None
        return records

    def result(self) -> Record | None:
        result = read_json(self.path / RESULT)
        if not isinstance(result, dict | None):
            raise InputError(f"{self.path / RESULT} is damaged; resume to mend it")
        return result

    def provenance(self) -> list[Record]:
        return read_json(self.path / PROVENANCE) or []

    def state(self) -> str:
        if (self.path / RESULT).exists():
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
            if zlib.crc32(history[: checkpoint.history_length]) != checkpoint.history_crc:
                faults.append(f"{self.path / HISTORY} is torn or damaged before step {step}")
                continue
            for fault in faults:
                logging.getLogger(__name__).warning(f"{fault}; falling back to step {step}")
            return checkpoint
        if steps or history:
            heading = f"{self.path} has no usable checkpoint; its {CONFIG} repeats the run anew"
            raise InputError("\n".join([heading, *faults]))
        return None
