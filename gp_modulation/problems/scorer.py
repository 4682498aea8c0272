"""The scorer that a problem's settings describe."""

from collections.abc import Sequence

import numpy as np

from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.problems.defaults import affordable, life_work
from gp_modulation.problems.traced import TracedProblem
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.task import TaskSettings
from gp_modulation.tracing.scorer import TracedScorer


class ProblemScorer(TracedScorer):
    """Scores on what the search sees, or on the held-out rows where a table has some."""

    def __init__(
        self, traced: TracedProblem, task: TaskSettings, team: Team, held_out: bool
    ) -> None:
        self.trace = traced.held_out_trace if held_out and traced.held_out_trace else traced.trace
        super().__init__(
            self.trace,
            traced.description.language,
            team,
            examples=task.examples,
            replicas=task.replicas,
            objective=task.objective,
            worst=traced.description.worst,
            baseline=next(iter(traced.description.known_programs.values()), None),
        )

    def reference_scores(
        self, programs: Sequence[Program], key: np.uint64, replicas: int
    ) -> list[Score]:
        return [self.reference_score(program, key, replicas) for program in programs]

    @property
    def effort(self) -> int:
        return life_work(self.trace, self.examples)

    def affordable(self, replicas: int) -> int:
        """Fewer of large steps too, and not only of long lives."""
        return min(super().affordable(replicas), affordable(replicas, self.trace, self.examples))
