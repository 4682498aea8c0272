"""The fast evaluator: compiles programs, and shares their replicas out over a team.

Replicas are cut into segments whose length depends on the task alone, and the segments' sums
are added in order. So a score is the same bits for any threads and ranks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np

from gp_modulation.language.compiler import Code, compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.perceptron.kernel import CURVE, PRODUCTS, SQUARES, TOTAL, Workspace, simulate
from gp_modulation.perceptron.score import Score, standard_error
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import BLOCK, World
from gp_modulation.perceptron.yardstick import yardstick
from gp_modulation.runs.team import Team

_STEPS_PER_SEGMENT = 100_000
_PROGRAMS_PER_JOB = 1024
_SUMS_IN_FLIGHT = 2**22
_JOBS_PER_WORKER = 16


class _Job(NamedTuple):
    programs: np.ndarray
    first: int
    count: int


class Evaluator:
    def __init__(self, task: Task, team: Team) -> None:
        self.task, self.team = task, team
        self.steps = 0
        """Learning steps simulated so far."""
        self._world = World.of(task)

    def costs(self, forest: Forest, key: np.uint64, replicas: int, first: int = 0) -> np.ndarray:
        """Each program's mean cost on the key's replicas from `first` on."""
        return self.sums(forest, key, replicas, first)[:, TOTAL] / replicas

    def curves(
        self, forest: Forest, key: np.uint64, replicas: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each program's mean cost, and its mean e_g by age with the shape (programs, P)."""
        sums = self.sums(forest, key, replicas, curves=True)
        sums /= replicas
        return sums[:, TOTAL], sums[:, CURVE:]

    def scores(
        self,
        programs: Sequence[Program],
        key: np.uint64,
        replicas: int,
        baseline: Program | None = None,
    ) -> list[Score]:
        """Scores, with gaps from the paired differences to the baseline or the task's yardstick."""
        forest = Forest.of([baseline or yardstick(self.task), *programs])
        bound, *rows = self.sums(forest, key, replicas, curves=True, paired=True)
        scores = []
        for row in rows:
            ratio = row[TOTAL] / bound[TOTAL]
            residue = row[SQUARES] - 2 * ratio * row[PRODUCTS] + ratio * ratio * bound[SQUARES]
            error = standard_error(replicas, 0, residue) * replicas / bound[TOTAL]
            score = Score.from_sums(replicas, row[TOTAL], row[SQUARES], row[CURVE:])
            scores.append(replace(score, gap=float(ratio - 1), gap_error=float(error)))
        return scores

    def sums(
        self,
        forest: Forest,
        key: np.uint64,
        replicas: int,
        first: int = 0,
        curves: bool = False,
        paired: bool = False,
    ) -> np.ndarray:
        """The kernel's sums, a row a program. Their products are valid only if `paired`."""
        code = compile_forest(forest)
        columns = CURVE + curves * self.task.examples
        sums = np.zeros((len(code.spans), columns))
        self.steps += len(code.spans) * replicas * self.task.examples

        def work(job: _Job) -> np.ndarray:
            programs = np.concatenate(([0], job.programs)) if paired else job.programs
            part = np.zeros((len(programs), columns))
            space = Workspace.of(self._world, len(programs), code.registers)
            spans, halt = code.spans[programs], self.team.halt_flag
            simulate(self._world, key, job.first, job.count, code.words, spans, part, space, halt)
            return part[paired:]

        jobs = self._jobs(code, first, replicas)
        rounds = _SUMS_IN_FLIGHT // (
            min(len(sums), _PROGRAMS_PER_JOB) * columns * self.team.workers
        )
        at_once = self.team.workers * max(1, min(rounds, _JOBS_PER_WORKER))
        while batch := list(islice(jobs, at_once)):
            for job, part in zip(batch, self.team.map(work, batch), strict=True):
                sums[job.programs] += part
        return sums[code.distinct]

    def _jobs(self, code: Code, first: int, replicas: int) -> Iterator[_Job]:
        length = BLOCK * ceil(_STEPS_PER_SEGMENT / (BLOCK * self.task.examples))
        segments, workers = range(first, first + replicas, length), self.team.workers
        # Each share draws the examples anew, so programs are split only when segments are few.
        shares = 1 if len(segments) >= 8 * workers else workers
        shares *= ceil(len(code.spans) / (shares * _PROGRAMS_PER_JOB))
        dealt = deal(code.effort, shares)
        for start in segments:
            for programs in dealt:
                yield _Job(programs, start, min(length, first + replicas - start))


def deal(effort: np.ndarray, hands: int) -> list[np.ndarray]:
    """Indices in hands of nearly equal effort: sorted, then dealt forth and back."""
    order = np.argsort(-effort, kind="stable")
    place = np.arange(len(order)) % (2 * hands)
    hand = np.minimum(place, 2 * hands - 1 - place)
    return [order[hand == index] for index in range(min(hands, len(order)))]
