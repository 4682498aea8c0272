"""Hands whole runs to ranks or cores as they come free."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from gp_modulation.runs.halt import STOP_SIGNALS, Halt
from gp_modulation.runs.team import Team

Job = Callable[[Team], Any]

_POLL_SECONDS = 0.05
_SPAWN = multiprocessing.get_context("spawn")
_inherited: dict[str, Halt] = {}


def _enter_process(flag: Any, level: int) -> None:
    """A worker stops on its parent's flag, and dies with its parent."""
    _inherited["halt"] = Halt(flag)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("gp_modulation").setLevel(level)

    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _work_in_process(job: Job, threads: int, device: str) -> Any:
    return job(Team(threads, halt=_inherited["halt"], device=device))


class _Slot:
    """Does one job at a time: in a thread, or in a process of its own whose crash ends no other."""

    def __init__(self, threads: int, device: str, flag: Any, separate: bool) -> None:
        self._threads, self._device, self._flag, self._separate = threads, device, flag, separate
        self._pool: Any = None
        self.running: tuple[int, Future] | None = None

    def start(self, index: int, job: Job) -> None:
        if not self._separate:
            self._pool = self._pool or ThreadPoolExecutor(1)
            team = Team(self._threads, halt=Halt(self._flag), device=self._device)
            self.running = index, self._pool.submit(job, team)
            return
        level = logging.getLogger("gp_modulation").getEffectiveLevel()
        self._pool = self._pool or ProcessPoolExecutor(
            1, _SPAWN, initializer=_enter_process, initargs=(self._flag, level)
        )
        # The process inherits this mask, so a signal to the whole group reaches its parent only.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        self.running = index, self._pool.submit(_work_in_process, job, self._threads, self._device)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def collect(self) -> list[tuple[int, str | None]]:
        """The job that has ended, if one has, with what it raised."""
        if not (self.running and self.running[1].done()):
            return []
        (index, future), self.running = self.running, None
        if error := future.exception():
            self.close()
        return [(index, error and f"{type(error).__name__}: {error}")]

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def hand_out(jobs: Sequence[Job], team: Team) -> Iterator[tuple[int, str | None]]:
    """Each job's index as it ends, with its error if it has one. After a halt no more start.

    Every rank hears of every free slot and makes the same choice, so none is a master. Without
    MPI the jobs get processes, because the Python in a run would not scale over many threads.
    """
    count = 1 if team.ranks > 1 or team.device != "cpu" else max(1, min(team.threads, len(jobs)))
    flag = _SPAWN.RawArray("B", 1)
    slots = [_Slot(team.threads // count, team.device, flag, count > 1) for _ in range(count)]
    waiting, busy = deque(range(len(jobs))), 0
    with ExitStack() as cleanup:
        for slot in slots:
            cleanup.callback(slot.close)
        cleanup.callback(Halt(flag).request)
        while waiting or busy:
            ended = [outcome for slot in slots for outcome in slot.collect()]
            free = [slot for slot in slots if not slot.running]
            reports = team.share((team.halt.flag[0], ended, len(free)))
            if cause := max(report[0] for report in reports):
                team.halt.request(cause)
                Halt(flag).request(cause)
                waiting.clear()
            for rank, (_, outcomes, vacancies) in enumerate(reports):
                yield from outcomes
                given = [waiting.popleft() for _ in range(min(vacancies, len(waiting)))]
                busy += len(given) - len(outcomes)
                if rank == team.rank:
                    for slot, index in zip(free, given, strict=False):
                        slot.start(index, jobs[index])
            time.sleep(_POLL_SECONDS)
