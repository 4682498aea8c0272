"""The scorer of one task. All of its figures follow from a few sums over replicas."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.score import Score, standard_error
from gp_modulation.scoring.sums import CURVE, PRODUCTS, SQUARES, TOTAL


class SummedScorer(LearnerScorer):
    """A learner supplies `sums`, `confirms` and `situations`."""

    steps = 0
    baseline: Program | None = None
    """The program that gaps are measured from, if there is one."""

    @abstractmethod
    def sums(
        self,
        forest: Forest,
        key: np.uint64,
        replicas: int,
        first: int = 0,
        curves: bool = False,
        paired: bool = False,
    ) -> np.ndarray:
        """A row for each program, with the columns of `sums.py`.

        The losses by age are needed only if `curves`, and the products only if `paired`.
        """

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

    def baseline_score(self, key: np.uint64, replicas: int) -> Score:
        assert self.baseline
        return self.scores([self.baseline], key, replicas)[0]
