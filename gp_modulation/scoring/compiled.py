"""The fast scorer: it compiles programs, and shares their replicas out over a team."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program, expand
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.batches import Batch, Device
from gp_modulation.scoring.score import Score, standard_error
from gp_modulation.scoring.sums import BLOCK, CURVE, PRODUCTS, SQUARES, TOTAL

Situations = Sequence[Mapping[str, np.ndarray]]
"""For each rule, a sample of the inputs that it is shown, by name."""


class CompiledScorer(ABC):
    """A `Scorer` for any learner whose kernel runs compiled code on a `Device`."""

    def __init__(
        self,
        language: Language,
        device: Device,
        team: Team,
        examples: int,
        replicas: int,
        baseline: Program | None,
    ) -> None:
        self.language, self.team, self.examples, self.replicas = language, team, examples, replicas
        self.baseline = baseline
        """The program that gaps are measured from, if there is one."""
        self.steps = 0
        self._device = device

    @abstractmethod
    def situations(self, program: Program) -> Situations:
        """What the program's rules are shown in a few lives."""

    def forest(self, programs: Iterable[Program]) -> Forest:
        """Of the learner's own language, so the programs may come from runs with other atoms."""
        return Forest.of(map(expand, programs), self.language)

    def affordable(self, replicas: int) -> int:
        """For analysis: so many replicas, or fewer of long lives, whose costs also vary less."""
        return min(replicas, max(BLOCK, replicas * 100 // self.examples))

    def costs(self, forest: Forest, key: np.uint64, replicas: int, first: int = 0) -> np.ndarray:
        return self.sums(forest, key, replicas, first)[:, TOTAL] / replicas

    def curves(
        self, forest: Forest, key: np.uint64, replicas: int
    ) -> tuple[np.ndarray, np.ndarray]:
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
        """Scores, with gaps from the paired differences to this baseline or the scorer's own."""
        baseline = baseline or self.baseline
        forest = self.forest([baseline or programs[0], *programs])
        base, *rows = self.sums(forest, key, replicas, curves=True, paired=True)
        scores = []
        for row in rows:
            score = Score.from_sums(replicas, row[TOTAL], row[SQUARES], row[CURVE:])
            if baseline and base[TOTAL] > 0:
                ratio = row[TOTAL] / base[TOTAL]
                residue = row[SQUARES] - 2 * ratio * row[PRODUCTS] + ratio * ratio * base[SQUARES]
                error = standard_error(replicas, 0, residue) * replicas / base[TOTAL]
                score = replace(score, gap=float(ratio - 1), gap_error=float(error))
            scores.append(score)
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
        columns = CURVE + self.examples if curves else CURVE
        sums = np.zeros((len(code.spans), columns))
        self.steps += len(code.spans) * replicas * self.examples

        def work(batch: Batch) -> np.ndarray:
            if not paired:
                return self._device.simulate(code, key, batch, columns)
            with_partner = batch._replace(programs=np.concatenate(([0], batch.programs)))
            return self._device.simulate(code, key, with_partner, columns)[:, 1:]

        for batches in self._device.rounds(code, first, replicas, columns):
            for batch, segments in zip(batches, self.team.map(work, batches), strict=True):
                for segment in segments:
                    sums[batch.programs] += segment
        return sums[code.distinct]
