"""Turns scores into probabilities, by how well the scores foretold rows that were not yet learnt.

The probabilities are the softmax of the scores times one number, the sharpness. So the likeliest
class is always the one with the highest score.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from gp_modulation.common.caching import cached_property

MOST_GUESSES = 2000
_LOG_SHARPNESS = np.linspace(-10, 10, 101)
_LOG_PRIOR = -2 * np.log1p((_LOG_SHARPNESS - 0.5) ** 2 / 3)
"""Student's t with 3 degrees of freedom: most rules give scores near 1, but any size can come."""


@dataclass(frozen=True, eq=False)
class Guesses:
    """The scores that the latest rows got just before they were learnt, the oldest first."""

    scores: np.ndarray
    """(rows, students)."""
    classes: np.ndarray

    @classmethod
    def none(cls, students: int) -> Self:
        return cls(np.empty((0, students)), np.empty(0, int))

    def extended(self, scores: np.ndarray, classes: np.ndarray) -> Self:
        pairs = (self.scores, scores), (self.classes, classes)
        return type(self)(*(np.concatenate(pair)[-MOST_GUESSES:] for pair in pairs))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(rows, classes), from the scores of (rows, students)."""
        return self._probabilities(_by_class(scores), self._sharpness).T

    @cached_property
    def _sharpness(self) -> float:
        """Its geometric mean under the posterior. Later guesses are more like the next one."""
        scores, rows = _by_class(self.scores), np.arange(len(self.classes))
        weights = (rows + 1) / len(rows)
        evidence = [
            weights @ np.log(self._probabilities(scores, sharpness)[self.classes, rows])
            for sharpness in np.exp(_LOG_SHARPNESS)
        ]
        return np.exp(softmax(evidence + _LOG_PRIOR) @ _LOG_SHARPNESS)

    def _probabilities(self, scores: np.ndarray, sharpness: float) -> np.ndarray:
        """A share that is spread evenly keeps one wild row from deciding the sharpness."""
        doubt = 1 / (len(self.classes) + 2)
        return (1 - doubt) * softmax(sharpness * scores, axis=0) + doubt / len(scores)


def _by_class(scores: np.ndarray) -> np.ndarray:
    """(classes, rows). A single student's score is split between its two classes."""
    if scores.shape[1] == 1:
        return np.array([-scores[:, 0], scores[:, 0]]) / 2
    return np.ascontiguousarray(scores.T)
