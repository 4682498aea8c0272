"""The perceptron's fast evaluator, on the CPU or a GPU."""

import math
import threading
from collections import deque
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from gp_modulation.common.callers import worded
from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.language.compiler import Code, compile_forest
from gp_modulation.language.program import Program
from gp_modulation.numerics.meanwhile import compile_meanwhile
from gp_modulation.numerics.simd import aligned_zeros
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.kernel import Workspace, draw_lives, simulate
from gp_modulation.perceptron.language import BAYES_LEARNERS, PERCEPTRON
from gp_modulation.perceptron.paired import paired_costs
from gp_modulation.perceptron.task import Task
from gp_modulation.perceptron.world import World
from gp_modulation.scoring.batches import Batch, Device
from gp_modulation.scoring.compiled import CompiledScorer
from gp_modulation.scoring.cores import Cores
from gp_modulation.scoring.pairs import evaluators_agree
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.scorer import Situations
from gp_modulation.scoring.sums import BLOCK, CURVE

_CHECKED_STEPS, _FEWEST_CHECKED = 10**6, 32  # the float64 check takes fewer of long lives
_KEPT_BYTES, _REMEMBERED_CALLS = 2**24, 32


class _PerceptronCores(Cores):
    """Runs the CPU kernel."""

    def __init__(self, world: World, team: Team) -> None:
        super().__init__(world.examples, team)
        self._world, self._lock = world, threading.Lock()
        self._recent: deque[tuple[int, int]] = deque(maxlen=_REMEMBERED_CALLS * team.threads)
        self._kept: dict[tuple[int, int], np.ndarray] = {}
        if team.ranks == 1 and team.threads > 1 and not simulate.signatures:
            words, spans, sums = np.zeros(1, np.int32), np.zeros((1, 2), int), np.zeros((1, CURVE))
            space, key = Workspace.of(world, 1, 1, BLOCK), np.uint64(0)
            compile_meanwhile(simulate, world, key, 0, 0, words, spans, sums, space, team.halt_flag)

    def _with_examples(self, space: Workspace, key: np.uint64, batch: Batch) -> Workspace:
        """The archive returns to the same replicas again and again, so those are drawn once."""
        start, world = (int(key), batch.first), self._world
        blocks, floats = math.ceil(batch.replicas / BLOCK), world.examples * world.stride
        with self._lock:
            self._recent.append(start)
            if len(self._kept.get(start, ())) < blocks:
                self._kept = {old: kept for old, kept in self._kept.items() if old in self._recent}
                is_wanted = self._recent.count(start) > 2 * self._team.threads
                held = sum(kept.nbytes for kept in self._kept.values())
                if not is_wanted or held + 4 * blocks * floats > _KEPT_BYTES:
                    return space
                self._kept[start] = aligned_zeros(blocks * floats).reshape(blocks, -1)
                draw_lives(world, key, batch.first, self._kept[start], space.scratch[0])
            return space._replace(kept=self._kept[start])

    def _run(self, code: Code, key: np.uint64, batch: Batch, sums: np.ndarray) -> Workspace:
        space = Workspace.of(self._world, len(batch.programs), code.registers, batch.replicas)
        space = self._with_examples(space, key, batch)
        replicas, spans = (batch.first, batch.replicas), code.spans[batch.programs]
        simulate(self._world, key, *replicas, code.words, spans, sums, space, self._team.halt_flag)
        return space

    def single_costs(self, code: Code, key: np.uint64, first: int, count: int) -> np.ndarray:
        """The first program's cost in each replica."""
        batches = (Batch(np.array([0]), at, BLOCK) for at in range(first, first + count, BLOCK))
        spaces = (self._run(code, key, batch, np.zeros((1, CURVE))) for batch in batches)
        return np.concatenate([space.costs[0, 0] for space in spaces])[:count]


@cache
def _test_gpu(index: int) -> None:
    """Once in a process. Each rank tests its own GPU, without the others."""
    from gp_modulation.perceptron.cuda.gpu import Gpu
    from gp_modulation.perceptron.cuda.trial import require_agreement

    alone = Team(1)
    open_gpu = partial(Gpu, team=alone, index=index)
    require_agreement(open_gpu, partial(_PerceptronCores, team=alone), index)


def _open_device(world: World, team: Team) -> Device:
    if team.device == "cpu":
        return _PerceptronCores(world, team)
    if team.device != "cuda":
        advice = suggestion(str(team.device), ("cpu", "cuda"))
        raise InputError(f"unknown device {team.device!r}: {advice}")
    from gp_modulation.perceptron.cuda.discovery import find_gpu

    index = find_gpu()
    from gp_modulation.perceptron.cuda.gpu import Gpu  # only now is it sure to import

    _test_gpu(index)
    return Gpu(world, team, index)


def refuse_gpu(team: Team, work: str) -> None:
    if team.device != "cpu":
        raise InputError(f"{work} has no kernel for the device {team.device!r}; use the CPU")


class Evaluator(CompiledScorer):
    """Scores rules on one task. Gaps are measured from that task's bound."""

    stays_positive = True

    def __init__(self, task: Task, team: Team) -> None:
        device = _open_device(World.of(task), team)
        lives = task.examples, task.replicas, task.objective
        super().__init__(PERCEPTRON, device, team, *lives, optimal_rule(task))
        self.task = task

    def confirms(self, program: Program, key: np.uint64, replicas: int) -> bool:
        """A GPU gives the CPU's bits, so the CPU stands for both."""
        code, task, team = compile_forest(self.forest([program])), self.task, self.team
        cores = _PerceptronCores(World.of(task), team)

        def both_costs(first: int, count: int) -> list[np.ndarray]:
            evaluators = (
                lambda: cores.single_costs(code, key, first, count),
                lambda: paired_costs(program, task, key, first, count, team.halt),
            )
            return team.map(lambda costs: costs(), evaluators)

        affordable = max(_FEWEST_CHECKED, _CHECKED_STEPS // task.examples)
        return evaluators_agree(both_costs, min(replicas, affordable))

    def reference_scores(
        self, programs: Sequence[Program], key: np.uint64, replicas: int
    ) -> list[Score]:
        from gp_modulation.perceptron.reference import reference_score  # DEAP imports slowly

        refuse_gpu(self.team, "--reference")
        lives = self.task, replicas, int(key), self.team.halt
        return self.team.map(lambda program: reference_score(program, *lives), programs)

    def named_score(self, name: str, key: np.uint64, replicas: int) -> Score:
        from gp_modulation.perceptron.bayes import bayes_score  # and so does SciPy

        if (name := name.lower().replace("_", "-")) not in BAYES_LEARNERS:
            raise InputError(
                f"'{name}' is a curve of {worded('gpmod theory', 'predict')}; "
                "evaluate takes variational, bayes-scalar or bayes-full"
            )
        refuse_gpu(self.team, name)
        return bayes_score(name, self.task, replicas, int(key), self.team)

    def situations(self, program: Program) -> Situations:
        from gp_modulation.perceptron.analysis.situations import met_in_life  # DEAP imports slowly

        met = met_in_life(program, self.task)
        return [{name: values[:: 1 + len(values) // 100] for name, values in met.items()}]
