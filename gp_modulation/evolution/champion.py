"""A run's best program: chosen on new replicas, checked by the reference, reported on others."""

import logging

import numpy as np

from gp_modulation.evolution.archive import front
from gp_modulation.evolution.settings import ModulationSettings
from gp_modulation.language.forest import Forest
from gp_modulation.language.printers import infix, lisp
from gp_modulation.language.program import Program, depth
from gp_modulation.language.rules import read_rule
from gp_modulation.numerics.streams import derive_key
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.score import Score
from gp_modulation.perceptron.yardstick import yardstick, yardstick_name
from gp_modulation.runs.experiment import Record

GOOD_GAP = 0.04
_NEAR = 0.01  # of the best cost, for the recommended rule
_REFERENCE_NUMBERS = 10**8  # the check takes fewer replicas where N·P makes it slow
_FEWEST_CHECKED = 32
_MOST_CHECKS = 50


class Jury:
    def __init__(self, settings: ModulationSettings, evaluator: Evaluator) -> None:
        self._settings, self._final, self._evaluator = settings, settings.final, evaluator

    def _key(self, purpose: str) -> np.uint64:
        return derive_key(self._settings.seed, purpose)

    def costs(self, programs: list[Program]) -> np.ndarray:
        """Costs on the replicas that choices are made on."""
        replicas = self._key("choose"), self._final.choose_replicas
        return self._evaluator.costs(Forest.of(programs), *replicas)

    def held_out(self, programs: list[Program]) -> list[Score]:
        """Scores on replicas that no choice has seen."""
        return self._evaluator.scores(programs, self._key("report"), self._final.report_replicas)

    def confirms(self, program: Program) -> bool:
        """Whether float64 vectors agree, which they do not for a rule that lives on rounding."""
        from gp_modulation.perceptron.reference import reference_score  # DEAP is slow to import

        task, team = self._settings.task, self._evaluator.team
        affordable = max(_FEWEST_CHECKED, _REFERENCE_NUMBERS // (task.dimension * task.examples))
        replicas, seed = min(self._final.check_replicas, affordable), int(self._key("check"))
        (fast,) = self._evaluator.scores(
            [program], self._key("choose"), self._final.choose_replicas
        )
        (slow,) = team.map(lambda p: reference_score(p, task, replicas, seed, team.halt), [program])
        return fast.agrees_with(slow)

    def first_confirmed(self, ranked: list[Program]) -> tuple[Program, bool]:
        for program in ranked[:_MOST_CHECKS]:
            if self.confirms(program):
                return program, True
        logging.getLogger(__name__).warning("the float64 reference confirms none of the finalists")
        return ranked[0], False

    def verdict(self, finalists: list[Program], with_front: bool) -> Record:
        finalists = list(dict.fromkeys(finalists))
        costs = dict(zip(finalists, self.costs(finalists).tolist(), strict=True))
        best, confirmed = self.first_confirmed(sorted(costs, key=costs.__getitem__))
        task = self._settings.task
        score, hebb, bound = self.held_out([best, read_rule("hebb"), yardstick(task)])
        return {
            "best_program": lisp(best),
            "infix": infix(best),
            "size": len(best),
            "depth": depth(best),
            **score.figures(),
            "good": score.cost <= (1 + GOOD_GAP) * bound.cost,
            "confirmed": confirmed,
            "replicas": score.replicas,
            "hebb": hebb.figures(),
            "bound": {"name": yardstick_name(task), **bound.figures()},
            **(self._front(costs, best) if with_front else {}),
        }

    def _front(self, costs: dict[Program, float], best: Program) -> Record:
        """Chosen on one set of replicas, and reported on another."""
        programs = [program for program, cost in costs.items() if cost >= costs[best]]
        programs = [
            programs[i] for i in front(map(len, programs), map(costs.__getitem__, programs))
        ]
        near = [program for program in programs if costs[program] <= (1 + _NEAR) * costs[best]]
        short = next(program for program in near if program == near[-1] or self.confirms(program))
        rows = [
            {"size": len(p), **score.figures(), "program": lisp(p), "infix": infix(p)}
            for p, score in zip(programs, self.held_out(programs), strict=True)
        ]
        return {"front": rows, "recommended": rows[programs.index(short)]}
