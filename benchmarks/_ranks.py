"""Many ranks in one process. Each is a thread, and they take turns on one core.

They run the real code and send the real bytes. So the time that each takes between two exchanges
says how long a cluster with a core for each would take.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.parallel.team import Team

_PATIENCE = 600  # seconds
_TURN = threading.Lock()
"""The rank that holds it is the one that runs."""


class Phase(NamedTuple):
    """The work up to one exchange, and that exchange."""

    seconds: list[float]
    """By rank."""
    size: int
    """The bytes that a rank receives."""


class _Group:
    """What the ranks of one communicator have in common."""

    def __init__(self, size: int) -> None:
        self.barrier = threading.Barrier(size, timeout=_PATIENCE)
        self.posted: list[Any] = [None] * size
        self.phases: list[Phase] = []


class Communicator:
    """The few methods of MPI's that we use."""

    def __init__(self, group: _Group, rank: int) -> None:
        self.rank, self.size, self._group = rank, len(group.posted), group
        self._began = time.thread_time()

    def _meet(self, value: Any) -> list[Any]:
        group = self._group
        group.posted[self.rank] = value
        with without_turn():
            group.barrier.wait()
            values = list(group.posted)
            group.barrier.wait()
        return values

    def Iallgather(self, header: np.ndarray, headers: np.ndarray) -> "Communicator":
        posted, seconds = zip(*self._meet((header, time.thread_time() - self._began)), strict=True)
        headers[:] = posted
        if self.rank == 0:
            self._group.phases.append(Phase(list(seconds), int(headers[:, 0].sum())))
        self._began = time.thread_time()
        return self

    def Iallgatherv(self, content: np.ndarray, room: tuple[np.ndarray, Any]) -> "Communicator":
        contents = self._meet(content)
        if len(room[0]):
            np.concatenate(contents, out=room[0])
        self._began = time.thread_time()
        return self

    Igatherv = Iallgatherv

    def Test(self) -> bool:
        return True

    def Split(self, colour: int) -> "Communicator":
        colours = self._meet(colour)
        groups = self._meet(_Group(colours.count(colour)))
        return Communicator(groups[colours.index(colour)], colours[: self.rank].count(colour))


class _Rank(Team):
    """Its work stays on its own thread, whose time is measured."""

    _do_patiently = Team._do_at_once

    def elapsed(self) -> int:
        """The phases so far, as rank 0 knows them."""
        return len(self._communicator._group.phases)


@contextmanager
def turn() -> Iterator[None]:
    """For another thread of a rank. Those that wait for the core go first."""
    time.sleep(0.001)
    with _TURN:
        yield


@contextmanager
def without_turn() -> Iterator[None]:
    """For a rank that only waits."""
    _TURN.release()
    try:
        yield
    finally:
        _TURN.acquire()


def on_ranks(ranks: int, job: Callable[[Team], Any]) -> tuple[list[Any], list[Phase]]:
    """Each rank's outcome or exception, and the phases of the job."""
    group = _Group(ranks)

    def run(rank: int) -> Any:
        with _TURN:
            team = _Rank(1, Communicator(group, rank))
            with team.together():
                return job(team)

    with ThreadPoolExecutor(ranks) as threads:
        futures = [threads.submit(run, rank) for rank in range(ranks)]
    return [future.exception() or future.result() for future in futures], group.phases
