"""One live writer to a folder, without the file locks that fail on cluster file systems.

The writer owns `writer-N.lock` and keeps touching it. A successor takes over by creating number
N + 1, which only one process can do. It does so at once if it sees that the process is gone,
and otherwise once the touches have stopped. No two machines' clocks are compared.
"""

import json
import logging
import os
import re
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from gp_modulation.common.errors import Failure, InputError, Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.runs.folder import Folder

BEAT_SECONDS = 1.0
PATIENCE_SECONDS = 15.0


def _name(number: int) -> str:
    return f"writer-{number}.lock"


def _numbers(folder: Path) -> list[int]:
    matches = (re.fullmatch(r"writer-(\d+)\.lock", path.name) for path in folder.iterdir())
    return sorted(int(match[1]) for match in matches if match)


def _identity(folder: Path) -> dict[str, Any]:
    namespace = Path("/proc/self/ns/pid")  # containers can share a host name but not their pids
    return {
        "host": socket.gethostname(),
        "pids": namespace.stat().st_ino if namespace.exists() else 0,
        "folder": folder.stat().st_ino,
        "pid": os.getpid(),
        "born": psutil.Process().create_time(),
    }


def _inspect(lock: Path) -> tuple[dict[str, Any], float]:
    """The holder and the last touch. Opening the file makes NFS look again."""
    with lock.open("rb") as file:
        touched = os.fstat(file.fileno()).st_mtime
        with suppress(ValueError, TypeError):
            return dict(json.load(file)), touched
    return {}, touched


def _is_alive(holder: dict[str, Any], folder: Path) -> bool | None:
    """Whether the holder still writes here, or None if this host cannot tell."""
    here = _identity(folder)
    if any(holder.get(key) != here[key] for key in ("host", "pids")):
        return None
    try:
        process = psutil.Process(holder["pid"])
        if process.status() == psutil.STATUS_ZOMBIE:
            return False
        same = abs(process.create_time() - holder["born"]) < 2
    except psutil.NoSuchProcess:
        return False
    return True if same and holder["folder"] == here["folder"] else None


def is_written(folder: Path) -> bool:
    """Whether a writer seems to be at work. This is for display, so it does not wait."""
    with suppress(FileNotFoundError, IndexError):
        holder, touched = _inspect(folder / _name(_numbers(folder)[-1]))
        alive = _is_alive(holder, folder)
        return time.time() - touched < PATIENCE_SECONDS if alive is None else alive
    return False


def _outlive(lock: Path, halt: Halt) -> None:
    """Return once the lock's holder is known to be gone."""
    holder, touched = _inspect(lock)
    alive = _is_alive(holder, lock.parent)
    who = f"process {holder.get('pid', '?')} on {holder.get('host', '?')}"
    if alive is None:
        logging.getLogger(__name__).info(f"Checking whether {who} still writes {lock.parent}.")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not alive and time.monotonic() < deadline:
            if halt.reason:
                raise Stopped(f"stopped by {halt.reason}")
            time.sleep(BEAT_SECONDS / 4)
            alive = _inspect(lock)[1] != touched
    if alive:
        raise InputError(f"{lock.parent} is in use by another job: {who}")


class Lease:
    """The right to write a folder, which one process holds at a time."""

    def __init__(self, folder: Folder, halt: Halt) -> None:
        self._folder = folder
        earlier = _numbers(folder.path)
        if earlier:
            with suppress(FileNotFoundError):
                _outlive(folder.path / _name(earlier[-1]), halt)
        number = max(earlier, default=0) + 1
        self._name = _name(number)
        self._content = json.dumps(_identity(folder.path)).encode()
        rival = InputError(f"{folder.path} is in use by another job, which has just started")
        with folder.writing(self._name):
            try:
                with folder.open(self._name, "xb") as file:
                    file.write(self._content)
            except FileExistsError:
                raise rival from None
            except OSError:
                folder.remove(self._name)
                raise
        if not set(_numbers(folder.path)) <= {*earlier, number}:
            folder.remove(self._name)
            raise rival
        for dead in earlier:
            folder.remove(_name(dead))
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()

    def _beat(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            with suppress(OSError):
                os.utime(self._name, dir_fd=self._folder.descriptor)

    def _is_held(self) -> bool:
        with suppress(FileNotFoundError):
            return self._folder.read(self._name) == self._content
        return False

    def confirm(self) -> None:
        """Call before writing: a writer that was frozen for long may have been replaced."""
        if not self._is_held():
            raise Failure(f"{self._folder.path} was removed, or another job has taken it over")

    def release(self) -> None:
        self._released.set()
        self._heart.join()
        if self._is_held():
            self._folder.remove(self._name)
