"""Scores from the losses of single trials, with errors over subjects.

The trials of one subject are not independent, so each subject's losses are added up first. With few
subjects the spread of those sums is itself uncertain. So an error is widened by Student's t, until
two errors cover as much as they would with many subjects: 95%.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gp_modulation.common.caching import cached_property
from gp_modulation.problems.recorded.design import Design
from gp_modulation.problems.recorded.replayer import Losses
from gp_modulation.problems.recorded.sessions import Sessions
from gp_modulation.scoring.score import Measure, Pairing, Score
from gp_modulation.tracing.losses import least_loss

_TRIALS_A_POINT = 100  # of a curve
_STRAY_SHARE = 0.001
"""Of losses. With no more negative ones than this, a cost still counts as positive."""


class _Means:
    """Of trials in several groups. A *cell* is the trials of one unit in one group."""

    def __init__(self, groups: np.ndarray, units: np.ndarray) -> None:
        from scipy.special import ndtr, stdtrit  # it imports slowly, and only recordings need it

        width = units.max() + 1
        cells, self._cell = np.unique(groups * width + units, return_inverse=True)
        self._group, self._sizes = cells // width, np.bincount(self._cell)
        self._trials, self.units = self.added(self._sizes), np.bincount(self._group)
        # A few large cells among many small ones count as fewer.
        equals = self._trials * self._trials / self.added(self._sizes * self._sizes)
        with np.errstate(all="ignore"):
            widening = stdtrit(np.maximum(equals - 1, 1), ndtr(2)) / 2 / np.sqrt(1 - 1 / equals)
        # Three decimals, as the last bits vary by CPU.
        self._factor = np.where(self.units > 1, np.round(widening, 3), np.nan) / self._trials

    def added(self, by_cell: np.ndarray) -> np.ndarray:
        return np.bincount(self._group, by_cell)

    def of(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's mean, and by cell the deviations whose squares add up to its variance."""
        sums = np.bincount(self._cell, values)
        means = self.added(sums) / self._trials
        return means, (sums - means[self._group] * self._sizes) * self._factor[self._group]

    def with_errors(self, values: np.ndarray) -> Measure:
        means, deviations = self.of(values)
        return Measure(means, np.sqrt(self.added(deviations * deviations)))


class Sample:
    """The trials that are scored, from one search or from several."""

    def __init__(self, design: Design, scored: Sequence[Sessions], worst: float) -> None:
        self._design, self._worst = design, worst
        self._rows = np.concatenate([one.rows[one.is_scored] for one in scored])
        self._ages = np.concatenate(list(map(_scored_ages, scored)))
        self.sessions = sum(one.size for one in scored)

    @cached_property
    def _whole(self) -> _Means:
        return _Means(np.zeros_like(self._rows), self._design.units[self._rows])

    @cached_property
    def _stretches(self) -> np.ndarray:
        """For each age, the stretch of ages that it is averaged with. One alone has few trials."""
        counts = np.bincount(self._ages)
        before, last = np.cumsum(counts) - counts, max(0, len(self._ages) // _TRIALS_A_POINT - 1)
        return np.unique(np.minimum(before // _TRIALS_A_POINT, last), return_inverse=True)[1]

    @cached_property
    def _by_stretch(self) -> _Means:
        return _Means(self._stretches[self._ages], self._design.units[self._rows])

    @property
    def examples(self) -> int:
        """A curve ends where a single subject is left, since it would have no error."""
        units = self._by_stretch.units[self._stretches]
        return int(np.count_nonzero(units >= min(2, units[0])))

    def curve(self, values: np.ndarray) -> Measure:
        return self._by_stretch.with_errors(values).at(self._stretches[: self.examples])

    def in_groups(self, groups: np.ndarray, values: np.ndarray) -> Measure:
        return _Means(groups, self._design.units[self._rows]).with_errors(values)

    def scale_of(self, losses: np.ndarray) -> float | None:
        """Where losses go negative, their spread stands for the cost in shares."""
        mean = math.fsum(losses) / len(losses) if losses.min() < 0 else 0.0
        if mean >= 0 and np.mean(losses < least_loss(self._worst)) <= _STRAY_SHARE:
            return None
        return max(math.sqrt(math.fsum((losses - mean) ** 2) / len(losses)), 1e-4 * abs(mean))

    def score(self, losses: Losses, baseline: Losses | None = None) -> Score:
        (cost,), own = self._whole.of(losses.counted)
        variance, (curve, errors) = math.fsum(own * own), self.curve(losses.counted)
        score = Score(float(cost), math.sqrt(variance), curve, self.sessions, curve_error=errors)
        score = replace(score, clipped=float(losses.is_clipped.mean()))
        if baseline is None:
            return score
        (its_cost,), its = self._whole.of(baseline.counted)
        scale = self.scale_of(baseline.counted)
        if scale is None and self.scale_of(losses.counted):
            scale = max(float(its_cost), 1e-30)
        moments = variance, math.fsum(its * its), math.fsum(own * its)
        return score.paired(Pairing(float(its_cost), *moments, scale))

    def by_subject(self, losses: Losses) -> dict[int, dict[str, Any]]:
        """The trials and the cost of those who have any."""
        subjects = self._design.subjects[self._rows]
        trials, totals = np.bincount(subjects), np.bincount(subjects, losses.counted)
        return {
            place: {"trials": int(trials[place]), "cost": float(totals[place] / trials[place])}
            for place in np.flatnonzero(trials).tolist()
        }


def _scored_ages(sessions: Sessions) -> np.ndarray:
    """How many trials of its session were scored before each scored trial."""
    before = np.cumsum(sessions.is_scored) - sessions.is_scored
    return (before - sessions.by_trial(before[sessions.starts[:-1]]))[sessions.is_scored]
