"""A run's best program: chosen on new replicas, checked in float64, and reported on others."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from gp_modulation.evolution.results import Candidate, ProgramResult
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.printers import infix, program_text
from gp_modulation.language.program import Program, depth
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.search.sizes import front

_MOST_CHECKS = 50


class Chosen(NamedTuple):
    """The programs that a result is about. Only the archive scheme has a front."""

    best: Program
    confirmed: bool
    front: Sequence[Program] = ()
    recommended: Program | None = None


def choose(
    finalists: Sequence[Program], settings: ProgramSettings, scorer: LearnerScorer
) -> Chosen:
    """By the search's own scorer, on replicas that the search has not seen."""
    final, finalists = settings.final, list(dict.fromkeys(finalists))
    key = derive_key(settings.seed, "choose")
    found = scorer.costs(scorer.forest(finalists), key, final.choose_replicas)
    costs = dict(zip(finalists, found.tolist(), strict=True))

    def is_confirmed(program: Program) -> bool:
        """Whether float64 agrees, which it does not for a rule that lives on rounding."""
        return scorer.confirms(program, derive_key(settings.seed, "check"), final.check_replicas)

    ranked = sorted(costs, key=costs.__getitem__)
    confirmed = next(filter(is_confirmed, ranked[:_MOST_CHECKS]), None)
    if confirmed is None:
        logging.getLogger(__name__).warning("the float64 reference confirms none of the finalists")
    best = confirmed or ranked[0]
    if settings.evolution.scheme != "archive":
        return Chosen(best, confirmed is not None)
    honest = [program for program, cost in costs.items() if cost >= costs[best]]
    programs = [honest[i] for i in front(map(len, honest), map(costs.__getitem__, honest))]
    *near, last = (p for p in programs if costs[p] <= (1 + final.within) * costs[best])
    return Chosen(best, confirmed is not None, programs, next(filter(is_confirmed, near), last))


def measured(
    chosen: Chosen, settings: ProgramSettings, held_out: LearnerScorer, replicas: int
) -> ProgramResult:
    """The chosen programs and the known ones, on replicas that no choice has seen."""
    learner, language = settings.learner, settings.run_language
    key, rivals = derive_key(settings.seed, "report"), list(learner.known.values())[1:]
    programs = list(dict.fromkeys([chosen.best, *chosen.front, *rivals]))
    scores = dict(zip(programs, held_out.scores(programs, key, replicas), strict=True))
    known = [held_out.baseline_score(key, replicas)] if learner.known else []
    known += [scores[program] for program in rivals]

    def candidate(program: Program) -> Candidate:
        return Candidate(
            **dict(scores[program].figures()),
            size=len(program),
            program=program_text(program, language),
            infix=program_text(program, language, infix),
        )

    best = candidate(chosen.best)
    return settings.result_record(
        **dict(best),
        best_program=best.program,
        depth=depth(chosen.best),
        confirmed=chosen.confirmed,
        replicas=replicas,
        front=list(map(candidate, chosen.front)),
        recommended=candidate(chosen.recommended) if chosen.recommended else None,
        good=best.cost <= (1 + learner.good_gap) * known[0].cost if known else None,
        known={name: score.figures() for name, score in zip(learner.known, known, strict=True)},
    )
