"""The perceptron's fast evaluator, on the CPU or a GPU."""

import numpy as np

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.language.compiler import Code
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.kernel import Workspace, simulate
from gp_modulation.perceptron.language import PERCEPTRON
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import World
from gp_modulation.scoring.batches import Batch, Device
from gp_modulation.scoring.compiled import CompiledScorer, Situations
from gp_modulation.scoring.cores import Cores


class _PerceptronCores(Cores):
    """Runs the CPU kernel."""

    def __init__(self, world: World, team: Team) -> None:
        super().__init__(world.examples, team)
        self._world = world

    def simulate(self, code: Code, key: np.uint64, batch: Batch, columns: int) -> np.ndarray:
        sums = np.zeros((1, len(batch.programs), columns))
        space = Workspace.of(self._world, len(batch.programs), code.registers, batch.replicas)
        replicas, spans = (batch.first, batch.replicas), code.spans[batch.programs]
        halt = self._team.halt_flag
        simulate(self._world, key, *replicas, code.words, spans, sums[0], space, halt)
        return sums


def _open_device(world: World, team: Team) -> Device:
    if team.device == "cpu":
        return _PerceptronCores(world, team)
    if team.device != "cuda":
        advice = suggestion(str(team.device), ("cpu", "cuda"))
        raise InputError(f"unknown device {team.device!r}: {advice}")
    from gp_modulation.perceptron.cuda.discovery import find_gpu

    index = find_gpu()
    from gp_modulation.perceptron.cuda.gpu import Gpu  # only now is it sure to import

    return Gpu(world, team, index)


class Evaluator(CompiledScorer):
    """Scores rules on one task. Gaps are measured from that task's bound."""

    def __init__(self, task: Task, team: Team) -> None:
        device = _open_device(World.of(task), team)
        super().__init__(PERCEPTRON, device, team, task.examples, task.replicas, optimal_rule(task))
        self.task = task

    def situations(self, program: Program) -> Situations:
        from gp_modulation.perceptron.analysis.situations import met_in_life  # DEAP imports slowly

        met = met_in_life(program, self.task)
        return [{name: values[:: 1 + len(values) // 100] for name, values in met.items()}]
