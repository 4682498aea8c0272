"""The threads and MPI ranks that work on one job.

Every rank runs the same code, and there is only one kind of exchange. So a rank that fails anywhere
needs to send its failure just once: that meets whatever exchange the others reach next, and all of
them end together.
"""

import pickle
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import closing, contextmanager
from operator import call
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from gp_modulation.common.caching import cached_property
from gp_modulation.common.errors import Failure, InputError, Stopped
from gp_modulation.parallel.exchange import Letter, arrays_to_bytes, bytes_to_arrays, exchange
from gp_modulation.parallel.halt import Halt
from gp_modulation.parallel.launcher import MAX_THREADS
from gp_modulation.parallel.resources import available_cores
from gp_modulation.parallel.threads import Job, Threads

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


def _pickled(value: Any) -> np.ndarray:
    return np.frombuffer(pickle.dumps(value), np.uint8)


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
        self._threads = Threads(self.threads)

    @property
    def workers(self) -> int:
        return self.threads * self.ranks

    @property
    def free_workers(self) -> int:
        """Those that could work for the caller now. All ranks get the same answer."""
        return self.workers if self.ranks > 1 else 1 + max(0, self._threads.idle)

    @cached_property
    def halt_flag(self) -> np.ndarray:
        """What a long kernel polls with `simd.is_set`, to return early."""
        return np.frombuffer(self.halt.flag, np.uint8)

    def _exchange(
        self, content: np.ndarray, to_all: bool = True, heeds_halt: bool = False
    ) -> list[np.ndarray]:
        """Every rank's bytes. To heed a halt is to raise `Stopped` if any rank was told to stop."""
        letters = exchange(self._communicator, Letter(content, self.halt.flag[0]), to_all)
        for letter in letters:
            if letter.is_alarm:
                self._alarmed = True
                raise pickle.loads(letter.content.data)
        if heeds_halt:
            self._heed(max(letter.halt for letter in letters))
        return [letter.content for letter in letters]

    def _heed(self, cause: int) -> None:
        if cause:
            self.halt.request(cause)
            raise Stopped(f"stopped by {self.halt.reason}")

    def share(self, value: Item, heeds_halt: bool = False) -> list[Item]:
        """Every rank's value, by rank. All ranks must call this at the same point."""
        if self.ranks == 1:
            self._heed(heeds_halt and self.halt.flag[0])
            return [value]
        contents = self._exchange(_pickled(value), heeds_halt=heeds_halt)
        return [pickle.loads(content.data) for content in contents]

    def gather(self, value: Item, heeds_halt: bool = False) -> list[Item]:
        """Like `share`, but only rank 0 gets the values. The others get an empty list."""
        if self.ranks == 1:
            return self.share(value, heeds_halt)
        contents = self._exchange(_pickled(value), to_all=False, heeds_halt=heeds_halt)
        return [] if self.rank else [pickle.loads(content.data) for content in contents]

    def split(self, group: int) -> "Team":
        """The team of the ranks that name the same group."""
        self.share(None)  # which an alarm can meet
        return Team(self.threads, self._communicator.Split(group), self.halt, self.device)

    def lead(self, action: Callable[[], Outcome]) -> Outcome:
        """Do something on rank 0 alone, and give every rank its outcome."""
        outcome: Any = action() if self.rank == 0 else None
        return self.share(outcome)[0]

    def agree(self, claim: bool) -> bool:
        """Whether the claim holds on all ranks. Raises `Stopped` on all if one was told to stop."""
        return all(self.share(claim, heeds_halt=True))

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """The function's outcome for each item, in order, on every rank.

        Item i goes to rank i mod ranks.
        """
        own = self._do_patiently(function, items[self.rank :: self.ranks])
        return interleaved(self.share(own), len(items))

    def map_arrays(
        self, function: Callable[[Item], Sequence[np.ndarray]], items: Sequence[Item], brief: bool
    ) -> list[Sequence[np.ndarray]]:
        """Like `map`, for a function that gives a fixed number of arrays. They travel as they are.

        Work is brief if a signal can wait for its end, and its items are of about equal size.
        """
        do = self._do_at_once if brief else self._do_patiently
        own = do(function, items[self.rank :: self.ranks])
        if self.ranks == 1:
            self._heed(self.halt.flag[0])
            return own
        content = arrays_to_bytes([array for outcome in own for array in outcome])
        parts = list(map(bytes_to_arrays, self._exchange(content, heeds_halt=True)))
        width = len(parts[0]) // len(items[:: self.ranks])
        grouped = [[part[i : i + width] for i in range(0, len(part), width)] for part in parts]
        return interleaved(grouped, len(items))

    def each(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """The function's outcome for each item, where the function itself gives the team work.

        Threads take whole items. Ranks, and the users of a GPU, go through all of them together.
        """
        if self.ranks > 1 or self.device != "cpu":
            return list(map(function, items))
        return self._do_at_once(function, items)

    def at_once(self, *actions: Callable[[], Any]) -> list[Any]:
        """Like `each`, for pieces of work that have nothing in common."""
        return self.each(call, actions)

    def _do_at_once(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Any]:
        """The calling thread takes a part, which saves waking another."""
        if len(items) == 1 or self.threads == 1:
            return list(map(function, items))
        with self._halting_on_failure():
            return self._threads.share(function, items)

    def _do_patiently(
        self, function: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> list[Any]:
        """The calling thread only waits, so that signals are handled while kernels run."""
        job, finished = Job(function, items), False
        with self._halting_on_failure(), self._threads.waiting(), closing(job):
            futures = self._threads.start(job, len(items), least=1)
            while not finished:
                done, pending = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()  # a failure does not wait for the rest of the work
                finished = self.agree(not pending)
        return job.outcomes

    @contextmanager
    def _halting_on_failure(self) -> Iterator[None]:
        """Or the kernels that are running would keep the process alive."""
        try:
            yield
        except BaseException:
            self.halt.request()
            raise

    @contextmanager
    def together(self) -> Iterator[None]:
        """Let all ranks leave the block at once, and with the same failure if any rank has one."""
        try:
            yield
            self.share(None)
        except Exception as error:
            if self.ranks > 1:
                self.halt.request()  # for any work that runs ahead
            if self.ranks > 1 and not self._alarmed:
                described = Failure(f"rank {self.rank}: {describe(error)}")
                failure = error if isinstance(error, Failure) else described
                letters = exchange(self._communicator, Letter(_pickled(failure), 0, is_alarm=True))
                first = next(letter for letter in letters if letter.is_alarm)
                raise pickle.loads(first.content.data) from None
            raise


def interleaved(parts: Sequence[Sequence[Any]], count: int) -> list[Any]:
    """Undoes a dealing out, in which item i went to part i mod parts."""
    return [parts[index % len(parts)][index // len(parts)] for index in range(count)]
