"""A run's best program: chosen on new replicas, checked in float64, and reported on others."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gp_modulation.language.printers import infix, lisp, program_text
from gp_modulation.language.program import Program, depth
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.experiment import Record
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.score import Score
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.sizes import front

_MOST_CHECKS = 50


@dataclass(frozen=True)
class FinalSelection:
    """Turns the last generation's finalists into the run's result."""

    settings: SearchSettings
    scorer: LearnerScorer
    """The search's own."""
    held_out_scorer: LearnerScorer
    """The one for reported figures. It differs if data were kept from the search."""

    def confirms(self, program: Program) -> bool:
        """Whether float64 agrees, which it does not for a rule that lives on rounding."""
        key = derive_key(self.settings.seed, "check")
        return self.scorer.confirms(program, key, self.settings.final.check_replicas)

    @property
    def _reported_replicas(self) -> tuple[np.uint64, int]:
        return derive_key(self.settings.seed, "report"), self.settings.final.report_replicas

    def held_out(self, programs: Sequence[Program]) -> list[Score]:
        """Scores on replicas that no choice has seen."""
        return self.held_out_scorer.scores(programs, *self._reported_replicas)

    def held_out_baseline(self) -> Score:
        return self.held_out_scorer.baseline_score(*self._reported_replicas)

    def result(self, finalists: list[Program], with_front: bool) -> Record:
        finalists = list(dict.fromkeys(finalists))
        key, replicas = (
            derive_key(self.settings.seed, "choose"),
            self.settings.final.choose_replicas,
        )
        found = self.scorer.costs(self.scorer.forest(finalists), key, replicas)
        costs = dict(zip(finalists, found.tolist(), strict=True))
        best, confirmed = self._first_confirmed(sorted(costs, key=costs.__getitem__))
        (score,) = self.held_out([best])
        result = {
            "best_program": self._text(best, lisp),
            "infix": self._text(best, infix),
            "size": len(best),
            "depth": depth(best),
            **score.figures(),
            "confirmed": confirmed,
            "replicas": score.replicas,
        }
        return result | self._front(costs, best) if with_front else result

    def _text(self, program: Program, form: Callable[[Program], str]) -> str:
        return program_text(program, self.settings.run_language, form)

    def _first_confirmed(self, ranked: list[Program]) -> tuple[Program, bool]:
        for program in ranked[:_MOST_CHECKS]:
            if self.confirms(program):
                return program, True
        logging.getLogger(__name__).warning("the float64 reference confirms none of the finalists")
        return ranked[0], False

    def _front(self, costs: dict[Program, float], best: Program) -> Record:
        """Chosen on one set of replicas, and reported on another."""
        honest = [program for program, cost in costs.items() if cost >= costs[best]]
        programs = [honest[i] for i in front(map(len, honest), map(costs.__getitem__, honest))]
        highest = (1 + self.settings.final.within) * costs[best]
        near = [program for program in programs if costs[program] <= highest]
        short = next(program for program in near if program == near[-1] or self.confirms(program))
        rows = [
            {"size": len(program), **score.figures()}
            | {"program": self._text(program, lisp), "infix": self._text(program, infix)}
            for program, score in zip(programs, self.held_out(programs), strict=True)
        ]
        return {"front": rows, "recommended": rows[programs.index(short)]}
