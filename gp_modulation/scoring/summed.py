"""The scorer of one task. All of its figures follow from a few sums over replicas."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.score import Measure, Pairing, Score
from gp_modulation.scoring.sums import CLIPPED, CURVE, NEGATIVE, PRODUCTS, SQUARES, TOTAL

_STRAY_SHARE = 0.001
"""Of losses. With no more negative ones than this, a cost still counts as positive."""
_FLOAT32_NOISE, _LEAST_SCALE = 1e-4, 1e-30


class SummedScorer(LearnerScorer):
    """A learner supplies `sums`, `confirms` and `situations`."""

    steps = 0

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

        The losses by age are needed only if `curves`. Their squares and the products of costs are
        needed only if it is also `paired`.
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
        rows = self.sums(forest, key, replicas, curves=True, paired=True)
        variances, covariances = self._uncertainties(forest, key, replicas, rows).tolist()
        losses, means = replicas * self.examples, (rows[:, TOTAL] / replicas).tolist()
        is_signed = (rows[:, NEGATIVE] > _STRAY_SHARE * losses) | (rows[:, TOTAL] < 0)
        scale = self._scale(rows[0], replicas) if is_signed[0] else max(means[0], _LEAST_SCALE)
        scores = []
        for place, row in enumerate(rows[1:], 1):
            error, clipped = math.sqrt(variances[place]), float(row[CLIPPED] / losses)
            curve = Measure.from_sums(replicas, *np.split(row[CURVE:], 2))
            score = Score(means[place], error, curve.curve, replicas, clipped=clipped)
            score = replace(score, curve_error=curve.curve_error)
            own_scale = scale if is_signed[0] or is_signed[place] else None
            moments = variances[place], variances[0], covariances[place]
            scores.append(
                score.paired(Pairing(means[0], *moments, own_scale)) if baseline else score
            )
        return scores

    def _uncertainties(
        self, forest: Forest, key: np.uint64, replicas: int, rows: np.ndarray
    ) -> np.ndarray:
        """The variance of each program's mean cost, and its covariance with the first one's."""
        if replicas < 2:
            return np.full((2, len(rows)), np.nan)
        means = rows[:, TOTAL] / replicas
        squares = np.maximum(rows[:, SQUARES] - means * rows[:, TOTAL], 0)
        products = rows[:, PRODUCTS] - means[0] * rows[:, TOTAL]
        return np.array([squares, products]) / (replicas * (replicas - 1))

    def _scale(self, row: np.ndarray, replicas: int) -> float:
        """What takes the place of a cost, in shares, where costs have no natural zero.

        It is how far the cost lies above the lowest point of its own learning curve, plus its
        spread between lives. So adding a constant to the loss does not change it.
        """
        mean, curve = row[TOTAL] / replicas, row[CURVE : CURVE + self.examples] / replicas
        lowest = self.life_weight * curve.min()
        spread = math.sqrt(max(row[SQUARES] / replicas - mean * mean, 0))
        return float(max(mean - lowest + spread, _FLOAT32_NOISE * abs(mean), _LEAST_SCALE))

    def baseline_score(self, key: np.uint64, replicas: int) -> Score:
        assert self.baseline
        return self.scores([self.baseline], key, replicas)[0]
