"""The threads and MPI ranks that work on one job.

Every rank runs the same code, and the only exchange is `Team.share`. So a rank that fails
anywhere needs to share its failure just once: that meets whatever exchange the others reach
next, and all of them end together.
"""

import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from gp_modulation.common.errors import Failure, InputError, Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.parallel.launcher import MAX_THREADS
from gp_modulation.parallel.resources import available_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

POLL_SECONDS = 0.2


def describe(error: BaseException) -> str:
    """An error in one message, for where a traceback cannot go."""
    if isinstance(error, Failure):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    place = "".join(f" ({Path(frame.filename).name}, line {frame.lineno})" for frame in frames)
    return f"{type(error).__name__}: {error}{place}"


@dataclass(frozen=True)
class _Alarm:
    """What a rank that has failed shares, in place of a value."""

    failure: Failure


class Team:
    """This process's threads and, given a communicator, its fellow ranks."""

    def __init__(
        self,
        threads: int | None = None,
        communicator: Any = None,
        halt: Halt | None = None,
        device: str = "cpu",
    ) -> None:
        if threads is not None and not 1 <= threads <= MAX_THREADS:
            raise InputError(f"threads must be between 1 and {MAX_THREADS}, not {threads}")
        self.threads = threads or (available_cores() if communicator is None else 1)
        self.rank: int = 0 if communicator is None else communicator.rank
        self.ranks: int = 1 if communicator is None else communicator.size
        self.halt = halt or Halt()
        self.device = device
        self._communicator = communicator
        self._alarmed = False

    @property
    def workers(self) -> int:
        return self.threads * self.ranks

    @cached_property
    def halt_flag(self) -> np.ndarray:
        """What a long kernel polls with `simd.is_set`, to return early."""
        return np.frombuffer(self.halt.flag, np.uint8)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads)

    def share(self, value: Item) -> list[Item]:
        """Every rank's value, by rank. All ranks must call this at the same point."""
        if self.ranks == 1:
            return [value]
        values = self._communicator.allgather(value)
        for other in values:
            if isinstance(other, _Alarm):
                self._alarmed = True
                raise other.failure
        return values

    def lead(self, action: Callable[[], Outcome]) -> Outcome:
        """Do something on rank 0 alone, and give every rank its outcome."""
        outcome: Any = action() if self.rank == 0 else None
        return self.share(outcome)[0]

    def agree(self, claim: bool) -> bool:
        """Whether the claim holds on all ranks. Raises `Stopped` on all if one was told to stop."""
        reports = self.share((self.halt.reason, claim))
        for reason, _ in reports:
            if reason:
                self.halt.request()
                raise Stopped(f"stopped by {reason}")
        return all(holds for _, holds in reports)

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """The function's outcome for each item, in order, on every rank.

        Item i goes to rank i mod ranks. The calling thread only waits, so that signals are
        handled while kernels run.
        """
        futures = [self._pool.submit(function, item) for item in items[self.rank :: self.ranks]]
        try:
            finished = False
            while not finished:
                done, pending = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
                finished = self.agree(not pending)
                for future in done:
                    future.result()  # a failure does not wait for the rest of the work
        except BaseException:
            self.halt.request()  # or the kernels that are running would keep the process alive
            for future in futures:
                future.cancel()
            raise
        parts = self.share([future.result() for future in futures])
        return [parts[index % self.ranks][index // self.ranks] for index in range(len(items))]

    @contextmanager
    def together(self) -> Iterator[None]:
        """Let all ranks leave the block at once, and with the same failure if any rank has one."""
        try:
            yield
            self.share(None)
        except Exception as error:
            if self.ranks > 1 and not self._alarmed:
                described = Failure(f"rank {self.rank}: {describe(error)}")
                self.share(_Alarm(error if isinstance(error, Failure) else described))
            raise
