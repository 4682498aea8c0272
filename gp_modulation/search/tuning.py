"""Tunes the numbers of programs, and leaves the rest of their formulas alone.

A number is only ever multiplied, so its size does not matter, and a 0 stays. There are four parts:

1. A *scan* tries large factors. A rate that is far too large or small lies on a plateau of the
   cost, where small steps would learn nothing.
2. In a *descent*, CMA-ES moves the logarithms of all numbers at once, on ever more lives. Then
   another scan also tries other signs, and any clear gain starts another descent.
3. The numbers are rounded as far as the cost allows.
4. Large factors are tried on two numbers at once. If that clearly gains, all begins again there.

A *polish* is one short descent, for numbers that are nearly right already.

Programs that are compared always meet the same lives, and each generation has new ones.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from gp_modulation.common.callers import tell_progress
from gp_modulation.language.operators import MULTIPLY
from gp_modulation.language.program import Program, rounded, trees
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.sums import BLOCK
from gp_modulation.search.adaptation import Cloud, exp, next_cloud, normals
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.tunable import MOST_NUMBERS, tunable

_MOST_REPLICAS, _POLISH_REPLICAS = 16_384, 4096
# Shares of the most replicas. A scorer takes fewer of long lives.
_FEW, _SOME, _MANY, _LAST = 1 / 64, 1 / 16, 1 / 4, 1.0
# Shares of the cost.
_WORTH_A_JUMP, _WORTH_A_SIGN, _WORTH_A_DIGIT = 0.003, 0.01, 0.001

_FACTORS = (3, 0.3, 10, 0.1, 30, 0.03, 100, 0.01, 300, 0.003)
_PAIRED_FACTORS = _FACTORS[:6]
_GUESSES, _MOST_GUESSES = 200, 2000  # for each number, and in all
_GUESS_WIDTH, _FIRST_WIDTH, _POLISH_WIDTH = 3.0, 0.5, 0.1  # in the logarithm of a number
_SHORTLIST, _MOST_JUMPS, _MOST_DESCENTS = 6, 6, 3
_AVERAGED = 8  # generations
_REACH = 1e4
"""The largest factor by which a number changes. One that is best left out would shrink for ever."""
_LARGEST = 1e300


def _jumps(count: int) -> np.ndarray:
    """Rows of factors for so many numbers: for each on its own, and for all alike."""
    choices = itertools.product((1, *_FACTORS), (1, -1), np.eye(count, dtype=bool))
    alone = [np.where(single, sign * factor, 1.0) for factor, sign, single in choices]
    return np.array([*alone, *(np.full(count, factor) for factor in _FACTORS)])


def _paired_jumps(count: int) -> np.ndarray:
    """Rows of factors for every two numbers. Of too many rows, a random sample is kept."""
    pairs = itertools.combinations(range(count), 2)
    choices = list(itertools.product(pairs, itertools.product(_PAIRED_FACTORS, repeat=2)))
    rows = np.ones((len(choices), count))
    for row, (pair, factors) in zip(rows, choices, strict=True):
        row[list(pair)] = factors
    lots = normals(derive_key(0, "paired jumps"), len(rows), 1).ravel()
    return rows[np.sort(np.argsort(lots, kind="stable")[:_MOST_GUESSES])]


def _guesses(count: int, key: np.uint64) -> np.ndarray:
    """Rows of random factors, as numbers may be wrong together. Half of them flip one sign."""
    draws = normals(key, min(_GUESSES * count, _MOST_GUESSES), count)
    flipped = np.arange(len(draws))[:, None] % (2 * count) == np.arange(count)
    return np.where(flipped, -1, 1) * exp(_GUESS_WIDTH * draws)


class _Tuner:
    """Of one program. A *form* is that program with other numbers."""

    def __init__(
        self, scorer: LearnerScorer, given: Program, key: np.uint64, most_replicas: int
    ) -> None:
        self._scorer, self._given, self._places = scorer, given, tunable(given)
        self._most_replicas = min(most_replicas, scorer.affordable(_MOST_REPLICAS))
        self._keys = (derive_key(int(key), "tuning", count) for count in itertools.count())

    def _numbers(self, form: Program) -> np.ndarray:
        return np.array([form[places[0]] for places in self._places])

    def _form(self, numbers: np.ndarray) -> Program:
        nodes = list(self._given)
        for places, number in zip(self._places, numbers.tolist(), strict=True):
            for place in places:
                nodes[place] = number
        return tuple(nodes)

    def _times(self, form: Program, factors: np.ndarray) -> Program:
        with np.errstate(over="ignore"):
            numbers, given = self._numbers(form) * factors, abs(self._numbers(self._given))
            sizes = np.clip(abs(numbers), given / _REACH, np.minimum(given * _REACH, _LARGEST))
        return self._form(np.copysign(sizes, numbers))

    def _costs(self, forms: Sequence[Program], share: float, key: np.uint64) -> np.ndarray:
        """On whole blocks of replicas, since part of one takes as long."""
        replicas = min(self._most_replicas, BLOCK * math.ceil(share * self._most_replicas / BLOCK))
        return self._scorer.costs(self._scorer.forest(forms), key, replicas)

    def _clearly_best(self, form: Program, others: Sequence[Program], may_flip: bool) -> Program:
        """The form itself, unless another is clearly better. Other signs must gain more."""
        signs, kept, flipped = np.sign(self._numbers(form)), list[Program](), list[Program]()
        for other in dict.fromkeys(others):
            keeps_signs = np.array_equal(np.sign(self._numbers(other)), signs)
            (kept if keeps_signs else flipped).append(other)
        kept, flipped = self._shortlist(kept), self._shortlist(flipped) if may_flip else []

        forms = [form, *kept, *flipped]
        prices = np.repeat([0, _WORTH_A_JUMP, _WORTH_A_SIGN], [1, len(kept), len(flipped)])
        costs = self._costs(forms, _MANY, next(self._keys))
        return forms[np.argmin(above(origin_of(self._scorer, forms, costs), costs) * (1 + prices))]

    def _shortlist(self, forms: Sequence[Program]) -> list[Program]:
        glance = int(np.clip(self._scorer.glance, BLOCK // 4, BLOCK))
        for replicas, count in (glance, 4 * _SHORTLIST), (BLOCK, _SHORTLIST):
            if not forms:
                break
            costs = self._scorer.costs(self._scorer.forest(forms), next(self._keys), replicas)
            forms = [forms[place] for place in np.argsort(costs, kind="stable")[:count]]
        return list(forms)

    def _from_given(self, form: Program, factors: np.ndarray) -> Program:
        """The factors apply to the given numbers, since the form's may have shrunk to nothing."""
        numbers = np.where(factors == 1, self._numbers(form), self._numbers(self._given))
        return self._times(self._form(numbers), factors)

    def _scanned(self, form: Program, may_flip: bool) -> Program:
        count = len(self._places)
        guesses = [self._times(self._given, row) for row in _guesses(count, next(self._keys))]
        for _ in range(_MOST_JUMPS):
            jumps = []
            for row in _jumps(count):
                jumps += [self._times(form, row), self._from_given(form, row)]
            best = self._clearly_best(form, [*jumps, *guesses], may_flip)
            if best == form:
                break
            form, guesses = best, []
        return form

    def _descent(self, start: Program, width: float, stages: Mapping[float, int]) -> np.ndarray:
        """The way of CMA-ES, in so many generations on each share of replicas.

        It has a row for each, with the logarithms of the numbers' factors. So no sign changes.
        """

        def costs(share: float, points: np.ndarray) -> np.ndarray:
            forms = [self._times(start, factors) for factors in exp(points)]
            return self._costs(forms, share, next(self._keys))

        cloud, way = Cloud.around_zero(len(self._places), width), []
        for share, generations in stages.items():
            for _ in range(generations):
                cloud = next_cloud(cloud, partial(costs, share), next(self._keys))
                way.append(cloud.mean)
        return np.array(way)

    def _shortest_of_the_best(self, forms: Sequence[Program]) -> Program:
        """On the last lives. The given program, or any of its numbers, stays if it will do."""
        key, forms = next(self._keys), [self._given, *forms]
        costs = self._costs(forms, _LAST, key)
        origin = origin_of(self._scorer, forms, costs)
        allowed = origin + above(origin, costs.min()) * (1 + _WORTH_A_DIGIT)
        if costs[0] <= allowed:
            return self._given

        best = forms[np.argmin(costs)]
        for place, given in enumerate(self._numbers(self._given)):
            numbers = self._numbers(best)
            shorter = (self._numbers(rounded(best, digits))[place] for digits in (1, 2, 3, 4, 6))
            is_changed = np.arange(len(numbers)) == place
            tried = [self._form(np.where(is_changed, one, numbers)) for one in (given, *shorter)]
            passes = self._costs(tried, _LAST, key) <= allowed
            best = next(itertools.compress(tried, passes), best)
        return best

    def _settled(self, form: Program) -> Program:
        passed, count = [form], len(self._places)
        stages = {_FEW: 6 + 6 * count, _SOME: 4 + 2 * count, _MANY: 4}
        for _ in range(_MOST_DESCENTS):
            descended = self._times(form, exp(self._descent(form, _FIRST_WIDTH, stages)[-1]))
            form = self._scanned(descended, may_flip=True)
            passed += [descended, form]
            if form == descended:
                break
        return self._shortest_of_the_best(passed)

    def tuned(self) -> Program:
        """Two numbers may gain only together: in w * average(x, r), a poor r drives w to 0, and
        then r no longer matters."""
        form = self._settled(self._scanned(self._given, may_flip=False))
        jumps = [self._from_given(form, row) for row in _paired_jumps(len(self._places))]
        escaped = self._clearly_best(form, jumps, may_flip=True)
        return form if escaped == form else self._settled(escaped)

    def polished(self) -> Program:
        """In noise a descent ends by wandering round the best numbers, so its mean competes too."""
        stages = {2 * _FEW: 6 + 2 * len(self._places), _SOME: 2}
        late = self._descent(self._given, _POLISH_WIDTH, stages)[-_AVERAGED:]
        ends = late[-1], sum(late) / len(late)
        forms = [self._given, *(self._times(self._given, exp(end)) for end in ends)]
        return forms[np.argmin(self._costs(forms, _LAST, next(self._keys)))]


def with_rates(program: Program) -> Program:
    """A rule without a number gets the factor 1, so that its rate can be tuned."""

    def with_rate(tree: Program) -> Program:
        return tree if tunable(tree) or tree == (0.0,) else (MULTIPLY, 1.0, *tree)

    return sum(map(with_rate, trees(program)), ())


def _can_be_tuned(program: Program) -> bool:
    return 0 < len(tunable(program)) <= MOST_NUMBERS


def tuned(
    scorer: LearnerScorer,
    programs: Sequence[Program],
    key: np.uint64,
    most_replicas: int = _MOST_REPLICAS,
) -> list[Program]:
    """Each program with the best numbers found, which do not depend on the other programs.

    None costs more than it did as given, on the last lives of its tuning. A program with more than
    `MOST_NUMBERS` comes back as it is.
    """
    distinct = [one for one in dict.fromkeys(programs) if _can_be_tuned(with_rates(one))]

    def tuned_form(place: int) -> Program:
        tell_progress(f"tuning program {place + 1:,} of {len(distinct):,}")
        best = _Tuner(scorer, with_rates(distinct[place]), key, most_replicas).tuned()
        pairs = zip(trees(distinct[place]), trees(best), strict=True)
        return sum((old if new == with_rates(old) else new for old, new in pairs), ())

    found = dict(zip(distinct, scorer.team.each(tuned_form, range(len(distinct))), strict=True))
    return [found.get(program, program) for program in programs]


def polished(
    scorer: LearnerScorer, program: Program, key: np.uint64, most_replicas: int
) -> Program:
    if not _can_be_tuned(program):
        return program
    replicas = min(most_replicas, scorer.affordable(_POLISH_REPLICAS))
    return _Tuner(scorer, program, key, replicas).polished()
