"""The fast scorer of a traced problem."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gp_modulation.common.caching import cached_property
from gp_modulation.common.errors import InputError
from gp_modulation.language.compiler import Code, compile_forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.batches import Batch, ranges
from gp_modulation.scoring.compiled import CompiledScorer
from gp_modulation.scoring.cores import Cores
from gp_modulation.scoring.pairs import evaluators_agree
from gp_modulation.scoring.score import Measure, Score
from gp_modulation.scoring.scorer import Situations
from gp_modulation.scoring.sums import CURVE, SLICE
from gp_modulation.scoring.task import age_weights
from gp_modulation.tracing.compiler import CompiledTrace, compile_trace
from gp_modulation.tracing.graph import Trace
from gp_modulation.tracing.kernel import Lives, Workspace, simulate_lives
from gp_modulation.tracing.losses import LARGEST_WORST, Tally, least_loss
from gp_modulation.tracing.reference import Reference
from gp_modulation.tracing.schedule import LEARNER
from gp_modulation.tracing.situations import situations_in

_LEARNER_BYTES = 2**26  # of one thread's batch
_MEASURED_REPLICAS = 4096
_FEWEST_CHECKED = 1024
"""Replicas for which NumPy's float64 arithmetic outweighs Python, and so gains from a thread."""


class _TracedCores(Cores):
    """Runs the kernel for one compiled problem."""

    def __init__(self, compiled: CompiledTrace, lives: Lives, team: Team) -> None:
        learner = 4 * compiled.lanes * max(1, compiled.rows[LEARNER], compiled.uses)
        super().__init__(lives.examples, team, max(1, _LEARNER_BYTES // learner))
        self._compiled, self._lives = compiled, lives

    def _run(self, code: Code, key: np.uint64, batch: Batch, sums: np.ndarray) -> Workspace:
        rules, spans = len(self._lives.inputs), code.spans[batch.programs]
        space = Workspace.of(self._compiled, rules, len(spans), code)
        replicas, halt = (batch.first, batch.replicas), self._team.halt_flag
        lives = self._lives._replace(active=SLICE) if batch.replicas <= SLICE else self._lives
        simulate_lives(lives, key, *replicas, code.words, spans, sums, space, halt)
        return space

    def single_costs(self, code: Code, key: np.uint64, first: int, count: int) -> np.ndarray:
        """The costs, by distinct program and replica."""
        programs, lanes = np.arange(len(code.spans)), self._lives.lanes
        sums = np.zeros((len(programs), CURVE))
        batches = (Batch(programs, at, lanes) for at in range(first, first + count, lanes))
        return np.hstack([self._run(code, key, batch, sums).costs for batch in batches])[:, :count]


class TracedScorer(CompiledScorer):
    """Scores programs on a trace, on vector lanes: in float32, unless the trace needs more."""

    def __init__(
        self,
        trace: Trace,
        language: Language,
        team: Team,
        *,
        examples: int,
        replicas: int,
        objective: str,
        worst: float,
        baseline: Program | None,
    ) -> None:
        if team.device != "cpu":
            raise InputError(f"a problem runs on the CPU only, not with --device {team.device}")
        if not abs(worst) <= LARGEST_WORST:
            raise InputError(f"worst must be within ±{LARGEST_WORST:g}, not {worst}")
        if examples > trace.longest_life:
            raise InputError(
                f"this problem's code fails in a life of {examples:,} examples, or may do so; "
                f"task.examples can be at most {trace.longest_life:,}"
            )
        compiled = compile_trace(trace, is_wide=examples > trace.float32_life)
        self._weights = age_weights(objective, examples)
        self.life_weight = math.fsum(self._weights)
        lives = lives_of(compiled, language, examples, objective, worst)
        self._cores = _TracedCores(compiled, lives, team)
        super().__init__(language, self._cores, team, examples, replicas, objective, baseline)
        self._trace, self._worst = trace, worst

    @cached_property
    def _reference(self) -> Reference:
        return Reference(self._trace)

    def _tallies(self, program: Program, key: np.uint64, count: int, first: int = 0) -> list[Tally]:
        halt = self.team.halt
        return self._reference.tallies(program, key, count, self._weights, self._worst, halt, first)

    def reference_score(self, program: Program, key: np.uint64, replicas: int) -> Score:
        """The score in float64, on the same random numbers. It is slow, and has no gap."""
        (tallies,) = self.team.map(lambda p: self._tallies(p, key, replicas), [program])
        costs, curve = np.hstack([t.costs for t in tallies]), np.sum([t.curve for t in tallies], 0)
        score = Score.from_sums(replicas, math.fsum(costs), math.fsum(costs * costs), curve)
        return replace(score, clipped=float(np.hstack([t.clipped for t in tallies]).mean()))

    def measures(
        self, programs: Sequence[Program], key: np.uint64, replicas: int
    ) -> list[dict[str, Measure]]:
        """Each takes lives of its own, so on no more than the first few thousand replicas."""
        found: list[dict[str, Measure]] = [{} for _ in programs]
        replicas = min(replicas, self.affordable(_MEASURED_REPLICAS))
        task: Any = {"examples": self.examples, "replicas": replicas, "objective": "mean"}
        for name in self._trace.measures if programs else ():
            trace = self._trace.measuring(name)
            scorer = TracedScorer(
                trace, self.language, self.team, worst=LARGEST_WORST, baseline=None, **task
            )
            rows = scorer.sums(self.forest(programs), key, replicas, curves=True, paired=True)
            for own, row in zip(found, rows, strict=True):
                totals, squares = np.split(row[CURVE:], 2)
                totals[abs(totals) > LARGEST_WORST / 2] = np.nan  # some life gave no number
                own[name] = Measure.from_sums(replicas, totals, squares)
        return found

    def single_costs(
        self, programs: Sequence[Program], key: np.uint64, first: int, count: int
    ) -> np.ndarray:
        """The costs, by program and replica."""
        code = compile_forest(self.forest(programs))
        return self._cores.single_costs(code, key, first, count)[code.distinct]

    def confirms(self, program: Program, key: np.uint64, replicas: int) -> bool:
        def fast_costs(some: range) -> np.ndarray:
            return self.single_costs([program], key, some.start, len(some))[0]

        def slow_costs(some: range) -> np.ndarray:
            return np.hstack(
                [one.costs for one in self._tallies(program, key, len(some), some.start)]
            )

        def both_costs(first: int, count: int) -> list[np.ndarray]:
            parts = ranges(count, self.team.workers, _FEWEST_CHECKED)
            parts = [range(first + part.start, first + part.stop) for part in parts]
            (fast,) = self.team.map(fast_costs, [range(first, first + count)])
            return [fast, np.hstack(self.team.map(slow_costs, parts))]

        rounding = -least_loss(self._worst) * self.life_weight
        return evaluators_agree(both_costs, replicas, 0.1 * rounding)

    def situations(self, program: Program) -> Situations:
        return situations_in(self._reference, self._trace.rules, program, self.examples)


def lives_of(
    compiled: CompiledTrace, language: Language, examples: int, objective: str, worst: float
) -> Lives:
    return Lives(
        compiled.birth,
        compiled.world,
        compiled.learn,
        compiled.lanes,
        active=compiled.lanes,
        inputs=_input_registers(language),
        input_registers=len(language.registers),
        examples=int(examples),
        weighs_by_age=objective == "integrated",
        first_counted_age=int(examples) if objective == "final" else 1,
        scale=1 / examples if objective == "mean" else 1.0,
        least_loss=least_loss(worst),
        worst=float(worst),
        worst_cost=worst * math.fsum(age_weights(objective, examples)),
    )


def _input_registers(language: Language) -> np.ndarray:
    table = np.full((len(language.rules), len(language.inputs) + 1), -1)
    for row, inputs in zip(table, language.rules.values(), strict=True):
        row[: len(inputs)] = [language.registers.index(atom) for atom in inputs]
    return table
