"""Makes the archive's members fit to be read: honest, simplified, polished and rounded."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import compress

import numpy as np

from gp_modulation.common.callers import tell_progress
from gp_modulation.language.algebra import tidy
from gp_modulation.language.program import Program, rounded
from gp_modulation.language.protections import guarded, poles
from gp_modulation.language.readable import readable
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.scorer import Situations
from gp_modulation.scoring.sums import BLOCK
from gp_modulation.search.fitting import fitted
from gp_modulation.search.honesty import honest, honest_forms, poles_within_reach
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.pruning import pruned
from gp_modulation.search.rounding import with_fewest_digits
from gp_modulation.search.settings import SearchSettings
from gp_modulation.search.sizes import front
from gp_modulation.search.tuning import polished

TOLERANCE = 0.001
"""The share of the cost that a better reading may add, in each of its steps."""
_REPLICAS, _HONESTY_REPLICAS, _SURE = 2048, 256, 3
_SHARE_OF_CHOICE = 4  # it takes no more replicas than this part of `final.choose_replicas`
_MARGINS = (0.1, 0.01, 0.001, 1e-4, 1e-6, 1e-8)
_NODES_A_GUARD = 3
_MOST_DIGITS = 6  # where lives are chaotic, chance may refuse every rounding
_NEARLY_BEST, _MOST_PRUNED = 1.025, 2


def finished(
    members: Sequence[Program], settings: SearchSettings, scorer: LearnerScorer
) -> dict[Program, Program]:
    """The final forms of the members that may be on the front. Each is the key to its member."""
    finisher = _Finisher(settings, scorer)
    repairs = finisher.honest_forms(members)
    rewritten = dict(zip(finisher.rewritten(*repairs), repairs.values(), strict=True))
    nearly_best, each = finisher.nearly_best(list(rewritten)), scorer.team.each
    for form, smaller in zip(nearly_best, each(finisher.pruned, nearly_best), strict=True):
        rewritten = dict.fromkeys(smaller, rewritten[form]) | rewritten
    finalists = finisher.front(list(rewritten))
    sample = cache(partial(scorer.situations, finalists[-1]))  # the best one's stands for all

    def final_form(place: int) -> Program:
        tell_progress(f"polishing finalist {len(finalists) - place} of {len(finalists)}")
        return rounded(finisher.final_form(finalists[place], sample), _MOST_DIGITS)

    forms = each(final_form, range(len(finalists))[::-1])[::-1]  # the largest take longest
    return {form: rewritten[finalist] for form, finalist in zip(forms, finalists, strict=True)}


class _Finisher:
    """Each step is taken only if the result is honest, and costs hardly more."""

    def __init__(self, settings: SearchSettings, scorer: LearnerScorer) -> None:
        self._scorer, self._language = scorer, settings.run_language
        self._key, self._most = derive_key(settings.seed, "finish"), settings.final.choose_replicas
        self._replicas = min(
            max(BLOCK, self._most // _SHARE_OF_CHOICE), scorer.affordable(_REPLICAS)
        )
        self._honesty = scorer, self._language, self._key, min(self._replicas, _HONESTY_REPLICAS)
        self._known: dict[Program, float] = {}

    def _costs(self, programs: Sequence[Program]) -> np.ndarray:
        if new := [program for program in programs if program not in self._known]:
            costs = self._scorer.costs(self._scorer.forest(new), self._key, self._replicas)
            self._known |= zip(new, costs.tolist(), strict=True)
        return np.array([self._known[program] for program in programs])

    def _highest(self, program: Program) -> float:
        """What another form of it may cost."""
        costs = self._costs([program])
        origin = origin_of(self._scorer, [program], costs)
        return float(origin + above(origin, costs[0]) * (1 + TOLERANCE))

    def _is_honest(self, program: Program) -> bool:
        return bool(honest([program], *self._honesty))

    def honest_forms(self, programs: Sequence[Program]) -> dict[Program, Program]:
        """If there is none, the program that does nothing stands for the first."""
        forms = honest_forms(programs, *self._honesty)
        return forms or {(0.0,) * len(self._language.rules): programs[0]}

    def front(self, programs: list[Program]) -> list[Program]:
        return [programs[place] for place in front(map(len, programs), self._costs(programs))]

    def nearly_best(self, programs: list[Program]) -> list[Program]:
        """The smallest few of the front that are, since the recommended one is among them."""
        on_front = self.front(programs)
        costs = self._costs(on_front)
        costs = above(origin_of(self._scorer, on_front, costs), costs)
        return list(compress(on_front, costs <= _NEARLY_BEST * costs.min()))[:_MOST_PRUNED]

    def pruned(self, program: Program) -> list[Program]:
        """Smaller forms, which the search may have missed as it saw the program unsimplified."""
        origin = origin_of(self._scorer, [program], self._costs([program]))

        def costs(forms: list[Program], times: int) -> np.ndarray:
            forest = self._scorer.forest(forms)
            replicas = min(self._replicas, times * self._scorer.replicas)
            return above(origin, self._scorer.costs(forest, self._key, replicas))

        refit = partial(fitted, language=self._language, scorer=self._scorer, key=self._key)
        forms = list(pruned(program, costs, partial(tidy, language=self._language), refit))
        return self.rewritten(*self.honest_forms(forms)) if forms else []

    def rewritten(self, *programs: Program) -> list[Program]:
        forms = [readable(program, self._language) for program in programs]
        self._costs([*programs, *forms])  # at once, so that each replica is drawn only once
        return [self._first_as_good(*pair) for pair in zip(programs, zip(forms), strict=True)]

    def _first_as_good(self, program: Program, forms: Sequence[Program]) -> Program:
        """Or else the program itself. Mere rounding sends chaotic lives apart, hence the error."""

        def is_as_good(form: Program) -> bool:
            if self._costs([form])[0] <= self._highest(program):
                return True
            (score,) = self._scorer.scores([form], self._key, self._replicas, baseline=program)
            return score.figures().least_share(_SURE) <= TOLERANCE

        others = (form for form in forms if form != program)
        return next(
            (form for form in others if is_as_good(form) and self._is_honest(form)), program
        )

    def final_form(self, program: Program, sample: Callable[[], Situations]) -> Program:
        form = polished(self._scorer, self._without_poles(program, sample), self._key, self._most)
        form = self._rounded(form)
        (shorter,) = self.rewritten(form)
        if shorter != form:  # a number may have become 1
            form = self._rounded(shorter)
        return form if self._is_honest(form) else program

    def _without_poles(self, program: Program, sample: Callable[[], Situations]) -> Program:
        if not (inputs := poles_within_reach(program, self._language, sample)):
            return program
        forms = [guarded(program, inputs, margin) for margin in _MARGINS]
        lost = len(set(inputs) - set(poles(forms[0], self._language)))
        is_worth_it = lost and len(forms[0]) - len(program) <= _NODES_A_GUARD * lost
        return self._first_as_good(program, forms) if is_worth_it else program

    def _rounded(self, program: Program) -> Program:
        highest = self._highest(program)

        def first_accepted(forms: list[Program]) -> Program | None:
            pairs = zip(forms, self._costs(forms), strict=True)
            return next((form for form, cost in pairs if cost <= highest), None)

        return with_fewest_digits(program, first_accepted)
