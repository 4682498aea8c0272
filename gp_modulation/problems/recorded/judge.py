"""Judges programs that have personal numbers, by the searched trials alone."""

import math

import numpy as np

from gp_modulation.language.program import Program, rounded, spliced
from gp_modulation.problems.recorded.replayer import Losses
from gp_modulation.problems.recorded.scorer import RecordedScorer
from gp_modulation.problems.recorded.sessions import Sessions

DIGITS = 2
_TINY = 1e-9


class Judge(RecordedScorer):
    """The numbers were fitted to these very trials, so each subject is charged for theirs."""

    def cost(self, program: Program) -> float:
        return math.fsum(self.losses(program).counted) / self.sessions.trials

    def typical_numbers(self, program: Program) -> np.ndarray:
        """The medians over the subjects. A fit counts in multiples of a number, so one that has
        both signs is kept from 0 by half of its usual distance from that median.
        """
        numbers = self.personal(program).numbers[:, np.unique(self.sessions.subjects)]
        medians = np.median(numbers, axis=1)
        spreads = np.median(abs(numbers - medians[:, None]), axis=1)
        return np.copysign(np.maximum(abs(medians), spreads / 2 + _TINY), medians)

    def with_numbers(self, program: Program, numbers: np.ndarray) -> Program:
        values = zip(self.replayer.personal_inputs, numbers.tolist(), strict=False)
        return spliced(self.personal(program).form, {atom: (number,) for atom, number in values})

    def typical(self, program: Program) -> Program:
        """The program of a typical subject."""
        return rounded(self.with_numbers(program, self.typical_numbers(program)), DIGITS)

    def losses(self, program: Program, sessions: Sessions | None = None) -> Losses:
        assert sessions is None
        losses, subjects = super().losses(program), self.sessions.by_trial(self.sessions.subjects)
        shares = self.personal(program).charges[subjects] / np.bincount(subjects)[subjects]
        return losses._replace(counted=losses.counted + shares)
