"""The CPU as a device: each batch is one segment of the replicas, on one thread."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice
from math import ceil

import numpy as np

from gp_modulation.language.compiler import Code
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.batches import Batch, deal, segment_length

_MOST_PROGRAMS = 1024
_SUMS_IN_FLIGHT = 2**22
_BATCHES_PER_WORKER = 16


class Cores(ABC):
    """Plans batches for a team's threads. A learner adds the kernel that simulates one."""

    def __init__(self, examples: int, team: Team, most_programs: int = _MOST_PROGRAMS) -> None:
        self._team, self._segment = team, segment_length(examples)
        self._most_programs = min(most_programs, _MOST_PROGRAMS)

    @abstractmethod
    def _run(self, code: Code, key: np.uint64, batch: Batch, sums: np.ndarray) -> object:
        """Add the batch's replicas to each program's row of sums."""

    def simulate(self, code: Code, key: np.uint64, batch: Batch, columns: int) -> np.ndarray:
        sums = np.zeros((1, len(batch.programs), columns))
        self._run(code, key, batch, sums[0])
        return sums

    def rounds(self, code: Code, first: int, replicas: int, columns: int) -> Iterator[list[Batch]]:
        workers = self._team.free_workers
        batches = self._batches(code, first, replicas, workers)
        programs = min(len(code.spans), self._most_programs)
        fitting = _SUMS_IN_FLIGHT // (programs * columns * workers)
        while some := list(islice(batches, workers * max(1, min(fitting, _BATCHES_PER_WORKER)))):
            yield some

    def _batches(self, code: Code, first: int, replicas: int, workers: int) -> Iterator[Batch]:
        segments = range(first, first + replicas, self._segment)
        # Each share draws the examples anew, so programs are split only when segments are few.
        shares = 1 if len(segments) >= 8 * workers else workers
        shares *= ceil(len(code.spans) / (shares * self._most_programs))
        dealt = deal(code.effort, shares)
        for start in segments:
            for programs in dealt:
                yield Batch(programs, start, min(self._segment, first + replicas - start))
