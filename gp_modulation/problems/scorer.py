"""The scorer that a problem's settings describe."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.parallel.team import Team
from gp_modulation.problems.defaults import affordable, life_work
from gp_modulation.problems.traced import TracedProblem
from gp_modulation.scoring.score import Score
from gp_modulation.scoring.sums import BLOCK
from gp_modulation.scoring.task import TaskSettings
from gp_modulation.tracing.rule_functions import rule_functions
from gp_modulation.tracing.scorer import TracedScorer

_SAMPLING_LIVES, _MOST_CARDS = 4096, 10**7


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
        self._traced, self._task, self._is_held_out = traced, task, self.trace is not traced.trace

    def reference_scores(
        self, programs: Sequence[Program], key: np.uint64, replicas: int
    ) -> list[Score]:
        scores = [self.reference_score(program, key, replicas) for program in programs]
        of_rows = np.sqrt(self._of_sampling(programs, key)[0])
        errors = np.hypot([score.standard_error for score in scores], of_rows).tolist()
        return [replace(s, standard_error=e) for s, e in zip(scores, errors, strict=True)]

    def _uncertainties(
        self, forest: Forest, key: np.uint64, replicas: int, rows: np.ndarray
    ) -> np.ndarray:
        of_lives = super()._uncertainties(forest, key, replicas, rows)
        return of_lives + self._of_sampling(list(forest), key) if replicas > 1 else of_lives

    def _of_sampling(self, programs: Sequence[Program], key: np.uint64) -> np.ndarray:
        """What the choice of the held-out rows adds to those. NaN if every life meets them all."""
        if not self._is_held_out:
            return np.zeros((2, len(programs)))
        from gp_modulation.problems.sampling import MOST_DEALT, rows_a_life, sampling_moments

        decks = self._traced.decks
        ages = min([self.examples, *(int(MOST_DEALT * deck.longest_life) for deck in decks)])
        if not (decks and ages) or any(rows_a_life(d, ages) > MOST_DEALT * d.rows for d in decks):
            return np.full((2, len(programs)), np.nan)
        brief = ProblemScorer(
            self._traced, self._task.model_copy(update={"examples": ages}), self.team, True
        )
        dealt = max(rows_a_life(deck, ages) for deck in decks)
        lives = max(BLOCK, min(_SAMPLING_LIVES, _MOST_CARDS // dealt))
        costs = brief.single_costs(programs, key, 0, lives) * (self.life_weight / brief.life_weight)
        return np.sum([sampling_moments(deck, costs, key, ages) for deck in decks], axis=0)

    def typical_loss(self, program: Program) -> float:
        """The median in a few lives, before any is clipped. It is infinite if most overflow."""
        life = self._reference.losses(
            rule_functions(program, self.trace.rules), np.uint64(0), 0, BLOCK
        )
        losses = np.array(list(islice(life, min(self.examples, 1000))))
        return float(np.median(np.where(np.isfinite(losses), losses, np.inf)))

    @property
    def effort(self) -> int:
        return life_work(self.trace, self.examples)

    def affordable(self, replicas: int) -> int:
        """Fewer of large steps too, and not only of long lives."""
        return min(super().affordable(replicas), affordable(replicas, self.trace, self.examples))
