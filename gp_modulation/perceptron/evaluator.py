"""The fast evaluator: compiles programs, and shares their replicas out over a team."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gp_modulation.errors import InputError, suggestion
from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.perceptron.cores import Cores
from gp_modulation.perceptron.kernel import CURVE, PRODUCTS, SQUARES, TOTAL
from gp_modulation.perceptron.score import Score, standard_error
from gp_modulation.perceptron.sharing import Device, Job
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import World
from gp_modulation.perceptron.yardstick import yardstick
from gp_modulation.runs.team import Team


def _open_device(world: World, team: Team) -> Device:
    if team.device == "cpu":
        return Cores(world, team)
    if team.device != "cuda":
        advice = suggestion(str(team.device), ("cpu", "cuda"))
        raise InputError(f"unknown device {team.device!r}: {advice}")
    from gp_modulation.perceptron.cuda.discovery import find_card

    index = find_card()
    from gp_modulation.perceptron.cuda.card import Card  # only now is it sure to import

    return Card(world, team, index)


class Evaluator:
    def __init__(self, task: Task, team: Team) -> None:
        self.task, self.team = task, team
        self.steps = 0
        """Learning steps simulated so far."""
        self._device = _open_device(World.of(task), team)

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

        def work(job: Job) -> np.ndarray:
            if paired:
                job = job._replace(programs=np.concatenate(([0], job.programs)))
            return self._device.simulate(code, key, job, columns)[:, paired:]

        for jobs in self._device.rounds(code, first, replicas, columns):
            for job, segments in zip(jobs, self.team.map(work, jobs), strict=True):
                for segment in segments:
                    sums[job.programs] += segment
        return sums[code.distinct]
