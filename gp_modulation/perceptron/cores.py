"""The CPU as a device: each job is one segment of the replicas, on one thread."""

from collections.abc import Iterator
from itertools import islice
from math import ceil

import numpy as np

from gp_modulation.language.compiler import Code
from gp_modulation.perceptron.kernel import Workspace, simulate
from gp_modulation.perceptron.sharing import Job, deal, segment_length
from gp_modulation.perceptron.world import World
from gp_modulation.runs.team import Team

_PROGRAMS_PER_JOB = 1024
_SUMS_IN_FLIGHT = 2**22
_JOBS_PER_WORKER = 16


class Cores:
    def __init__(self, world: World, team: Team) -> None:
        self._world, self._team = world, team

    def rounds(self, code: Code, first: int, replicas: int, columns: int) -> Iterator[list[Job]]:
        jobs, workers = self._jobs(code, first, replicas), self._team.workers
        fitting = _SUMS_IN_FLIGHT // (min(len(code.spans), _PROGRAMS_PER_JOB) * columns * workers)
        while batch := list(islice(jobs, workers * max(1, min(fitting, _JOBS_PER_WORKER)))):
            yield batch

    def simulate(self, code: Code, key: np.uint64, job: Job, columns: int) -> np.ndarray:
        sums = np.zeros((1, len(job.programs), columns))
        space = Workspace.of(self._world, len(job.programs), code.registers, job.replicas)
        spans, halt = code.spans[job.programs], self._team.halt_flag
        simulate(self._world, key, job.first, job.replicas, code.words, spans, sums[0], space, halt)
        return sums

    def _jobs(self, code: Code, first: int, replicas: int) -> Iterator[Job]:
        length = segment_length(self._world)
        segments, workers = range(first, first + replicas, length), self._team.workers
        # Each share draws the examples anew, so programs are split only when segments are few.
        shares = 1 if len(segments) >= 8 * workers else workers
        shares *= ceil(len(code.spans) / (shares * _PROGRAMS_PER_JOB))
        dealt = deal(code.effort, shares)
        for start in segments:
            for programs in dealt:
                yield Job(programs, start, min(length, first + replicas - start))
