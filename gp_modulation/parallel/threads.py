"""The threads of one process. Work that is shared among them may share its own work again.

Whoever has work does it, and takes on as helpers only the threads that are idle just then. So large
pieces run side by side, and a thread whose piece has ended helps with the work inside the others.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from gp_modulation.common.errors import Stopped


class Job:
    """A function and its items. Each thread that works on it takes the next item that is left."""

    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self._function, self._lock = function, threading.Lock()
        self._left = list(enumerate(items))[::-1]
        self.outcomes: list[Any] = [None] * len(items)

    def _take(self) -> tuple[int, Any] | None:
        with self._lock:
            return self._left.pop() if self._left else None

    def work(self) -> None:
        try:
            for place, item in iter(self._take, None):
                self.outcomes[place] = self._function(item)
        finally:
            self.close()

    def close(self) -> None:
        with self._lock:
            self._left.clear()


class Threads:
    """So many of them, of which the caller's is one."""

    def __init__(self, count: int) -> None:
        self.idle, self._lock = count - 1, threading.Lock()
        self._pool = ThreadPoolExecutor(4 * count)  # those that only wait do not count

    def _add_idle(self, change: int) -> None:
        with self._lock:
            self.idle += change

    def start(self, job: Job, most: int, least: int = 0) -> list[Future]:
        """Set as many threads to work on it as are idle, within these bounds."""
        with self._lock:
            count = max(least, min(most, self.idle))
            self.idle -= count
        return [self._pool.submit(copy_context().run, self._help, job) for _ in range(count)]

    def _help(self, job: Job) -> None:
        try:
            job.work()
        finally:
            self._add_idle(1)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """The caller does no work in this block, so another thread may take its place."""
        self._add_idle(1)
        try:
            yield
        finally:
            self._add_idle(-1)

    def share(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """The function's outcome for each item, in order. The caller takes part."""
        job = Job(function, items)
        helpers = self.start(job, len(items) - 1)
        try:
            job.work()
        except Stopped:  # a helper's failure may be the cause
            self._join(helpers)
            raise
        self._join(helpers)
        return job.outcomes

    def _join(self, helpers: list[Future]) -> None:
        if helpers:
            with self.waiting():
                wait(helpers)
        for helper in sorted(helpers, key=lambda one: isinstance(one.exception(), Stopped)):
            helper.result()
