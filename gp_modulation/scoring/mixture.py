"""Several tasks as one. Each is a *part*, and a program's cost is the geometric mean over them.

That mean needs no scale for the parts: a gain of 1% is worth the same in each. But a cost near 0
would decide it alone, and a negative one has no root. `Mixture.combined` says what happens there.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gp_modulation.common.caching import cached_property
from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.scoring.score import Pairing, Score
from gp_modulation.scoring.scorer import Situations

_FAR_AHEAD = 1 / 3
"""A part is far ahead if its share is less than this times the average."""
_NEAR_ZERO = 0.01
_LEAST_COST, _NUDGE = 1e-30, 1e-6


def part_key(key: np.uint64, place: int) -> np.uint64:
    """The parts have independent replicas, so that their errors add as squares."""
    return derive_key(int(key), "part", place)


def geometric_mean(rows: Any) -> Any:
    """Over the rows. It takes only square roots, since the last bits of exp and log vary by CPU."""
    powers = np.maximum(rows, _LEAST_COST)
    roots, exponent = np.ones_like(powers), 1 / len(powers)
    while exponent:  # one binary digit of the exponent at a time
        if exponent >= 1:
            roots, exponent = roots * powers, exponent - 1
        powers, exponent = np.sqrt(powers), 2 * exponent
    return math.prod(roots)


def _without_a_runaway(table: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The geometric mean, in which a part that is far ahead of the others gains ever less.

    The parts are compared by their shares of their usual costs. If those shares are
    negative on average, the mean goes on below 0 in proportion to that average.
    """
    shares = table / usual
    average = sum(shares) / len(shares)
    knee = np.maximum(_FAR_AHEAD * average, _LEAST_COST)
    bent = knee * knee / (2 * knee - np.minimum(shares, knee))  # it joins on smoothly at the knee
    mean = geometric_mean(np.where(shares < knee, bent * usual, table))
    return np.where(average > 0, mean, average * geometric_mean(usual))


class Mixture(LearnerScorer):
    """Scores programs on each of its parts. Each part's gap is to that part's own baseline."""

    def __init__(
        self, parts: Sequence[LearnerScorer], conditions: Sequence[Mapping[str, Any]]
    ) -> None:
        """A part's condition is its values of the settings that are mixed."""
        self.parts, self._conditions = parts, conditions
        self._costliest = max(parts, key=lambda part: part.effort)
        examples = max(part.examples for part in parts)
        super().__init__(parts[0].language, parts[0].team, examples, parts[0].replicas)
        self.stays_positive = all(part.stays_positive for part in parts)

    @property
    def steps(self) -> int:  # type: ignore[override]
        return sum(part.steps for part in self.parts)

    def _yardstick(self, program: Program) -> Score:
        return self.whole([part.yardstick(program) for part in self.parts])

    @property
    def effort(self) -> int:
        return sum(part.effort for part in self.parts)

    @property
    def glance(self) -> int:
        return max(part.glance for part in self.parts)

    def affordable(self, replicas: int) -> int:
        return min(part.affordable(replicas) for part in self.parts)

    def _keyed(self, key: np.uint64) -> list[tuple[LearnerScorer, np.uint64]]:
        return [(part, part_key(key, place)) for place, part in enumerate(self.parts)]

    @cached_property
    def _idle(self) -> list[Score]:
        """In each part, the score of the program whose rules are all 0."""
        return [part.yardstick((0.0,) * len(self.language.rules)) for part in self.parts]

    @cached_property
    def _usual(self) -> np.ndarray:
        """The baselines' costs, or those of not learning if a baseline is near 0 in some part."""
        idle = np.array([score.cost for score in self._idle])
        known = [part.yardstick(part.baseline) for part in self.parts if part.baseline]
        if not known or any(score.gap_scale for score in known):
            return idle
        costs = np.array([score.cost for score in known])
        return costs if min(costs / idle) > _NEAR_ZERO * max(costs / idle) else idle

    def combined(self, table: Any, places: Sequence[int] | None = None) -> Any:
        """One cost for each column, from a row for each part, or for those at these places."""
        if self.stays_positive or len(self.parts) == 1:
            return geometric_mean(table) if len(table) > 1 else np.asarray(table)[0]
        places = list(range(len(self.parts)) if places is None else places)
        if all(score.cost > 0 and score.gap_scale is None for score in self._idle):
            return _without_a_runaway(np.asarray(table), self._usual[places, None])
        # These costs have no natural zero, so they are averaged, each in units of its own scale.
        idle = (self._idle[place] for place in places)
        weights = [1 / (score.gap_scale or abs(score.cost) or 1) for score in idle]
        return sum(w * row for w, row in zip(weights, np.asarray(table), strict=True)) / sum(
            weights
        )

    def _with_slopes(self, costs: Sequence[float]) -> tuple[float, np.ndarray]:
        """The whole cost, and how fast it changes with each part's."""
        column = np.array(costs)[:, None]
        steps = _NUDGE * np.maximum(abs(column[:, 0]), _NUDGE * abs(column).max()) + _LEAST_COST
        whole, *nudged = self.combined(np.hstack([column, column + np.diag(steps)]))
        return float(whole), (np.array(nudged) - whole) / steps

    def whole(self, parts: Sequence[Score]) -> Score:
        """One program's score on the mixture. The parts' errors are independent."""
        cost, slopes = self._with_slopes([part.cost for part in parts])
        variance = math.fsum((slopes * [part.standard_error for part in parts]) ** 2)
        clipped = math.fsum(part.clipped for part in parts) / len(parts)
        score = Score(cost, math.sqrt(variance), np.empty(0), parts[0].replicas)
        score = replace(score, parts=tuple(parts), clipped=clipped)
        pairs = [part.pairing for part in parts if part.pairing]
        if len(pairs) < len(parts):
            return score
        baseline, its_slopes = self._with_slopes([pair.baseline for pair in pairs])
        scales = [pair.scale or pair.baseline for pair in pairs]
        is_signed = any(pair.scale for pair in pairs)
        return score.paired(
            Pairing(
                baseline,
                math.fsum(slopes * slopes * [pair.variance for pair in pairs]),
                math.fsum(its_slopes * its_slopes * [pair.baseline_variance for pair in pairs]),
                math.fsum(slopes * its_slopes * [pair.covariance for pair in pairs]),
                math.fsum(its_slopes * scales) if is_signed else None,
            )
        )

    def _named(self, parts: Sequence[Score]) -> Score:
        named = zip(parts, self._conditions, strict=True)
        return self.whole([replace(score, task=dict(condition)) for score, condition in named])

    def costs(self, forest: Forest, key: np.uint64, replicas: int, first: int = 0) -> np.ndarray:
        keyed = self._keyed(key)
        return self.combined([part.costs(forest, own, replicas, first) for part, own in keyed])

    def curves(
        self, forest: Forest, key: np.uint64, replicas: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The parts' curves stand one after the other."""
        found = [part.curves(forest, own, replicas) for part, own in self._keyed(key)]
        costs, curves = zip(*found, strict=True)
        return self.combined(costs), np.hstack(curves)

    def scores(
        self,
        programs: Sequence[Program],
        key: np.uint64,
        replicas: int,
        baseline: Program | None = None,
    ) -> list[Score]:
        table = [part.scores(programs, own, replicas, baseline) for part, own in self._keyed(key)]
        return [self._named(parts) for parts in zip(*table, strict=True)]

    def baseline_score(self, key: np.uint64, replicas: int) -> Score:
        return self._named([part.baseline_score(own, replicas) for part, own in self._keyed(key)])

    def confirms(self, program: Program, key: np.uint64, replicas: int) -> bool:
        return all(part.confirms(program, own, replicas) for part, own in self._keyed(key))

    def situations(self, program: Program) -> Situations:
        return self._costliest.situations(program)
