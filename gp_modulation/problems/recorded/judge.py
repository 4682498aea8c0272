"""Judges programs that have personal numbers, by the searched trials alone."""

import math

import numpy as np

from gp_modulation.language.program import Program
from gp_modulation.problems.recorded.replayer import Losses
from gp_modulation.problems.recorded.scorer import RecordedScorer
from gp_modulation.problems.recorded.sessions import Sessions


class Judge(RecordedScorer):
    """The numbers were fitted to these very trials, so each subject is charged for theirs."""

    def cost(self, program: Program) -> float:
        return math.fsum(self.losses(program).counted) / self.sessions.trials

    def losses(self, program: Program, sessions: Sessions | None = None) -> Losses:
        assert sessions is None
        losses, subjects = super().losses(program), self.sessions.by_trial(self.sessions.subjects)
        shares = self.personal(program).charges[subjects] / np.bincount(subjects)[subjects]
        return losses._replace(counted=losses.counted + shares)
