"""The programs that a run puts forward: chosen on new replicas, and checked in float64.

A *rival* is a known program with its numbers tuned. The *ladder* is the shortest program that
clearly beats the best rival, the recommended one, and the best.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.score import Score
from gp_modulation.search.finishing import finished
from gp_modulation.search.sizes import front
from gp_modulation.search.tuning import tuned

KEPT_GAIN = 0.9
"""The share of the best program's gain over the rival that the recommended one keeps."""
_MOST_CHECKS = 50


class Chosen(NamedTuple):
    """The programs that a result is about. Only the archive scheme has a front and a ladder."""

    best: Program
    confirmed: bool
    tuned: Mapping[str, Program] = {}
    """The rivals, by name."""
    front: Sequence[Program] = ()
    recommended: Program | None = None
    shortest: Program | None = None
    evolved: Mapping[Program, Program] = {}
    """The member of the last generation that each program was made from."""


def choose(
    finalists: Sequence[Program], settings: ProgramSettings, scorer: LearnerScorer
) -> Chosen:
    """By the search's own scorer, on replicas that the search has not seen."""
    forms, rivals = scorer.team.at_once(
        partial(final_forms, finalists, settings, scorer), partial(tuned_rivals, settings, scorer)
    )
    return choose_among(forms, rivals, settings, scorer)


def final_forms(
    finalists: Sequence[Program], settings: ProgramSettings, scorer: LearnerScorer
) -> dict[Program, Program]:
    """Each is the key to its finalist. The paper's scheme leaves them as they are."""
    if settings.evolution.scheme == "archive":
        return finished(list(dict.fromkeys(finalists)), settings, scorer)
    return {program: program for program in finalists}


def choose_among(
    evolved: Mapping[Program, Program],
    rivals: Mapping[str, Program],
    settings: ProgramSettings,
    scorer: LearnerScorer,
    node_price: float = 0.0,
) -> Chosen:
    """A node has a price where the scorer has no replicas that are new to the search."""
    final, programs = settings.final, list(evolved)
    scores = _against_best_rival(programs, list(rivals.values()), settings, scorer)

    @cache
    def is_confirmed(program: Program) -> bool:
        """Whether float64 agrees, which it does not for a rule that lives on rounding."""
        return scorer.confirms(program, derive_key(settings.seed, "check"), final.check_replicas)

    def scale(program: Program) -> float:
        return scorer.scale_of(program) or abs(scores[program].cost)

    price = node_price * scale(min(programs, key=lambda one: scores[one].cost)) if node_price else 0
    charged = {program: scores[program].cost + price * len(program) for program in programs}
    ranked = sorted(programs, key=lambda program: (charged[program], len(program)))
    confirmed = next(filter(is_confirmed, ranked[:_MOST_CHECKS]), None)
    if confirmed is None:
        logging.getLogger(__name__).warning("the float64 reference confirms none of the finalists")
    best = confirmed or ranked[0]
    if settings.evolution.scheme != "archive":
        return Chosen(best, confirmed is not None, rivals)
    kept = ranked[ranked.index(best) :]
    on_front = [kept[i] for i in front(map(len, kept), (charged[one] for one in kept))]
    margin = final.within * scale(best)
    rungs = ladder({program: scores[program] for program in on_front}, margin, is_confirmed)
    return Chosen(best, confirmed is not None, rivals, on_front, *rungs, evolved)


def ladder(
    on_front: Mapping[Program, Score], margin: float, is_confirmed: Callable[[Program], bool]
) -> tuple[Program, Program | None]:
    """The recommended program and the shortest, from a front whose gaps are to the best rival.

    Unless the best program clearly beats that, the recommended one may cost the margin more.
    """
    *others, best = on_front
    lowest = on_front[best]

    def smallest(will_do: Callable[[Score], bool]) -> Program:
        return next((one for one in others if will_do(on_front[one]) and is_confirmed(one)), best)

    if not lowest.figures().is_clearly_lower:
        return smallest(lambda own: own.cost <= lowest.cost + margin), None
    highest = lowest.cost + (1 - KEPT_GAIN) * lowest.gain
    recommended = smallest(lambda own: own.figures().is_clearly_lower and own.cost <= highest)
    return recommended, smallest(lambda own: own.figures().is_clearly_lower)


def tuned_rivals(settings: ProgramSettings, scorer: LearnerScorer) -> dict[str, Program]:
    learner, key = settings.learner, derive_key(settings.seed, "tune")
    known = learner.known if learner.tunes_known else {}
    programs = tuned(scorer, list(known.values()), key, settings.final.choose_replicas)
    return dict(zip(known, programs, strict=True))


def _against_best_rival(
    programs: list[Program], rivals: list[Program], settings: ProgramSettings, scorer: LearnerScorer
) -> dict[Program, Score]:
    """Without rivals, the gaps are to the scorer's own baseline, if it has one."""
    key, replicas = derive_key(settings.seed, "choose"), settings.final.choose_replicas
    costs = [score.cost for score in scorer.scores(rivals, key, replicas)] if rivals else []
    rival = rivals[costs.index(min(costs))] if rivals else None
    scores = scorer.scores(programs, key, replicas, baseline=rival)
    return dict(zip(programs, scores, strict=True))
