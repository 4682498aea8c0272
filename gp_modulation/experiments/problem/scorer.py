"""The scorer that a problem's settings describe."""

from gp_modulation.experiments.problem.defaults import affordable, life_work
from gp_modulation.experiments.problem.settings import ProblemSettings
from gp_modulation.parallel.team import Team
from gp_modulation.tracing.scorer import TracedScorer


class ProblemScorer(TracedScorer):
    """Scores on what the search sees, or on the held-out rows where a table has some."""

    def __init__(self, settings: ProblemSettings, team: Team, held_out: bool) -> None:
        traced, task = settings.traced, settings.task
        self.trace = (held_out and traced.held_out_trace) or traced.trace
        super().__init__(
            self.trace,
            settings.learner_language,
            team,
            examples=task.examples,
            replicas=task.replicas,
            objective=task.objective,
            worst=traced.description.worst,
            baseline=next(iter(settings.known.values()), None),
        )

    @property
    def effort(self) -> int:
        return life_work(self.trace, self.examples)

    def affordable(self, replicas: int) -> int:
        """Fewer of large steps too, and not only of long lives."""
        return min(super().affordable(replicas), affordable(replicas, self.trace, self.examples))
