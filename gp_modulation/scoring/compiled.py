"""The fast scorer: it compiles programs, and shares their replicas out over a team."""

from functools import partial

import numpy as np

from gp_modulation.language.compiler import compile_forest, compile_programs, distinct_code
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.batches import Batch, Device, ranges
from gp_modulation.scoring.summed import SummedScorer
from gp_modulation.scoring.sums import CURVE, SLICE
from gp_modulation.scoring.task import age_weights

_FEWEST_COMPILED = 32
"""Programs that are worth handing to another worker."""
_FEWEST_GLANCED_LOSSES = 50  # in a life
_BRIEF_EFFORT = 3 * 10**11
"""The programs' effort times that of their lives, which one worker does in about 0.1 s or less."""


class CompiledScorer(SummedScorer):
    """The scorer of one task, for any learner whose kernel runs compiled code on a `Device`."""

    def __init__(
        self,
        language: Language,
        device: Device,
        team: Team,
        examples: int,
        replicas: int,
        objective: str,
        baseline: Program | None,
    ) -> None:
        super().__init__(language, team, examples, replicas)
        self.baseline, self._device = baseline, device
        self._counted_losses = np.count_nonzero(age_weights(objective, examples))

    @property
    def glance(self) -> int:
        """As few as a slice, unless so few lives would have too few losses."""
        if self._counted_losses < _FEWEST_GLANCED_LOSSES:
            return self.replicas
        return min(self.replicas, max(SLICE, self.replicas // 4))

    def sums(
        self,
        forest: Forest,
        key: np.uint64,
        replicas: int,
        first: int = 0,
        curves: bool = False,
        paired: bool = False,
    ) -> np.ndarray:
        team, workers = self.team, self.team.free_workers
        slots = ranges(len(forest), workers, _FEWEST_COMPILED)
        if len(slots) == 1:
            code = compile_forest(forest)
        else:
            parts = team.map_arrays(partial(compile_programs, forest), slots, brief=True)
            code = distinct_code(parts, forest.language)
        columns = CURVE + self.examples * curves * (1 + paired)
        sums = np.zeros((len(code.spans), columns))
        if not paired:
            self._count_steps(len(code.spans) * replicas * self.examples)

        def work(batch: Batch) -> list[np.ndarray]:
            if not paired:
                return [self._device.simulate(code, key, batch, columns)]
            with_partner = batch._replace(programs=np.concatenate(([0], batch.programs)))
            return [self._device.simulate(code, key, with_partner, columns)[:, 1:]]

        effort = int(code.effort.sum()) * replicas * self.effort // min(workers, len(sums))
        for batches in self._device.rounds(code, first, replicas, columns):
            found = team.map_arrays(work, batches, brief=effort < _BRIEF_EFFORT)
            for batch, (segments,) in zip(batches, found, strict=True):
                for segment in segments:
                    sums[batch.programs] += segment
        return sums[code.distinct]
