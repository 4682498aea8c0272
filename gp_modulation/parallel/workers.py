"""Hands whole runs to ranks or cores as they come free."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import ExitStack, contextmanager, nullcontext
from types import ModuleType
from typing import Any, NamedTuple

from gp_modulation.parallel.halt import STOP_SIGNALS, Halt
from gp_modulation.parallel.notices import show_notices
from gp_modulation.parallel.output import outliving
from gp_modulation.parallel.team import POLL_SECONDS, Team, describe

RunJob = Callable[[Team], Any]

_SPAWN = multiprocessing.get_context("spawn")
_inherited: dict[str, Halt] = {}


class Outcome(NamedTuple):
    """What a job returned, or else what went wrong."""

    value: Any = None
    error: str | None = None


def _enter_process(flag: Any, speaks: bool) -> None:
    """A worker stops on its parent's flag, and dies with its parent."""
    _inherited["halt"] = Halt(flag)
    sys.stderr = outliving(sys.stderr, _inherited["halt"])
    show_notices(speaks)

    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _attempt(job: RunJob, threads: int, device: str, halt: Halt | None = None) -> Outcome:
    try:
        return Outcome(job(Team(threads, halt=halt or _inherited["halt"], device=device)))
    except Exception as error:
        return Outcome(error=describe(error))


@contextmanager
def _deaf() -> Iterator[None]:
    """Processes started inside never hear a stop signal, even one to the whole group."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _without_main_module() -> Iterator[None]:
    """Or a new process would first run the user's script again. A job needs nothing from it."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


class _Slot:
    """Does one job at a time: in a thread, or in a process of its own whose crash ends no other."""

    def __init__(self, threads: int, device: str, separate: bool, speaks: bool) -> None:
        self._threads, self._device, self._separate = threads, device, separate
        self._speaks = speaks
        self._pool: Any = None
        self.halt = Halt()
        self.running: tuple[int, Future] | None = None

    def _open(self) -> None:
        """A job that fails halts its own kernels, so the next one needs a new flag."""
        if not self._separate:
            self.halt, self._pool = Halt(), ThreadPoolExecutor(1)
            return
        self.halt = Halt(_SPAWN.RawArray("B", 1))
        with _deaf():  # the first pool starts Python's resource tracker
            self._pool = ProcessPoolExecutor(
                1, _SPAWN, initializer=_enter_process, initargs=(self.halt.flag, self._speaks)
            )

    def start(self, index: int, job: RunJob) -> None:
        if not self._pool:
            self._open()
        halt = None if self._separate else self.halt
        with _deaf(), _without_main_module() if self._separate else nullcontext():
            future = self._pool.submit(_attempt, job, self._threads, self._device, halt)
        self.running = index, future

    def collect(self) -> list[tuple[int, Outcome]]:
        """The job that has ended, if one has, with its outcome."""
        if not (self.running and self.running[1].done()):
            return []
        (index, future), self.running = self.running, None
        crash = future.exception()
        outcome = Outcome(error=f"its process ended: {crash}") if crash else future.result()
        if outcome.error:
            self.close()
        return [(index, outcome)]

    def close(self) -> None:
        self.halt.request()
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def hand_out(jobs: Sequence[RunJob], team: Team) -> Iterator[tuple[int, Outcome]]:
    """Each job's index and outcome as it ends, on every rank. After a halt no more start.

    Every rank hears of every free slot and makes the same choice, so none is a master. Without
    MPI the jobs get processes, because the Python in a run would not scale over many threads.
    """
    count = 1 if team.ranks > 1 or team.device != "cpu" else max(1, min(team.threads, len(jobs)))
    slots = [_Slot(team.threads // count, team.device, count > 1, not n) for n in range(count)]
    waiting, busy = deque(range(len(jobs))), 0
    with ExitStack() as cleanup:
        for slot in slots:
            cleanup.callback(slot.close)
        while waiting or busy:
            ended = [outcome for slot in slots for outcome in slot.collect()]
            free = [slot for slot in slots if not slot.running]
            reports = team.share((team.halt.flag[0], ended, len(free)))
            if cause := max(report[0] for report in reports):
                waiting.clear()
                for halt in (team.halt, *(slot.halt for slot in slots)):
                    halt.request(cause)
            for rank, (_, outcomes, vacancies) in enumerate(reports):
                yield from outcomes
                given = [waiting.popleft() for _ in range(min(vacancies, len(waiting)))]
                busy += len(given) - len(outcomes)
                if rank == team.rank:
                    for slot, index in zip(free, given, strict=False):
                        slot.start(index, jobs[index])
            if futures := [slot.running[1] for slot in slots if slot.running]:
                wait(futures, POLL_SECONDS, FIRST_COMPLETED)
            elif busy:
                time.sleep(POLL_SECONDS)  # MPI would spin while it waits
