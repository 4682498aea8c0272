"""Several tasks as one. Each is a *part*, and a program's cost is the geometric mean over them.

That mean needs no scale for the parts: a gain of 1% is worth the same in each.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.learner import LearnerScorer, Situations
from gp_modulation.scoring.score import Score

_LEAST_COST = 1e-30  # so that a perfect score in one part does not hide all the others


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


def whole_score(parts: Sequence[Score]) -> Score:
    """One program's score on a mixture, from those on its parts."""

    def with_error(values: list[Any], errors: list[Any]) -> tuple[float, float]:
        mean, shares = geometric_mean(values), np.divide(errors, np.maximum(values, _LEAST_COST))
        return float(mean), float(mean * math.sqrt(math.fsum(shares * shares)) / len(values))

    cost, error = with_error([p.cost for p in parts], [p.standard_error for p in parts])
    whole = Score(cost, error, np.empty(0), parts[0].replicas, parts=tuple(parts))
    ratios = [1 + part.gap for part in parts if part.gap is not None]
    if len(ratios) < len(parts):
        return whole
    ratio, gap_error = with_error(ratios, [part.gap_error for part in parts])
    return replace(whole, gap=ratio - 1, gap_error=gap_error)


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

    @property
    def steps(self) -> int:  # type: ignore[override]
        return sum(part.steps for part in self.parts)

    @property
    def effort(self) -> int:
        return sum(part.effort for part in self.parts)

    def affordable(self, replicas: int) -> int:
        return min(part.affordable(replicas) for part in self.parts)

    def _keyed(self, key: np.uint64) -> list[tuple[LearnerScorer, np.uint64]]:
        return [(part, part_key(key, place)) for place, part in enumerate(self.parts)]

    def _whole(self, parts: Sequence[Score]) -> Score:
        named = zip(parts, self._conditions, strict=True)
        return whole_score([replace(score, task=dict(condition)) for score, condition in named])

    def costs(self, forest: Forest, key: np.uint64, replicas: int, first: int = 0) -> np.ndarray:
        keyed = self._keyed(key)
        return geometric_mean([part.costs(forest, own, replicas, first) for part, own in keyed])

    def curves(
        self, forest: Forest, key: np.uint64, replicas: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The parts' curves stand one after the other."""
        found = [part.curves(forest, own, replicas) for part, own in self._keyed(key)]
        costs, curves = zip(*found, strict=True)
        return geometric_mean(costs), np.hstack(curves)

    def scores(
        self,
        programs: Sequence[Program],
        key: np.uint64,
        replicas: int,
        baseline: Program | None = None,
    ) -> list[Score]:
        table = [part.scores(programs, own, replicas, baseline) for part, own in self._keyed(key)]
        return [self._whole(parts) for parts in zip(*table, strict=True)]

    def baseline_score(self, key: np.uint64, replicas: int) -> Score:
        return self._whole([part.baseline_score(own, replicas) for part, own in self._keyed(key)])

    def confirms(self, program: Program, key: np.uint64, replicas: int) -> bool:
        return all(part.confirms(program, own, replicas) for part, own in self._keyed(key))

    def situations(self, program: Program) -> Situations:
        return self._costliest.situations(program)
