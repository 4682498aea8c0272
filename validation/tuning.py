"""Whether `tune` finds the best numbers of Oja's rule, from numbers that are far off."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import gp_modulation as gpm
from validation import Claim

SEEDS = range(301, 304)
GRIDS = {
    "{} * y * (x - y * w)": [np.linspace(1, 2, 51)],
    "{} * y * (x - {} * y * w)": [np.linspace(1, 2, 21), np.linspace(0.96, 1.16, 21)],
}
"""Each formula, with the values that a grid tries for each of its numbers."""


def _best_of_grid(formula: str, axes: list[np.ndarray]) -> tuple[float, ...]:
    points = list(itertools.product(*axes))
    scores = gpm.evaluate([formula.format(*point) for point in points], problem="oja")
    best = points[np.argmin([score.cost for score in scores])]
    assert all(axis[0] < number < axis[-1] for axis, number in zip(axes, best, strict=True))
    return best


def _excess_and_seconds(start: str, best: str, seed: int) -> tuple[float, float]:
    """The tuned rule and the grid's best meet the same lives, which neither was chosen on."""
    began = time.perf_counter()
    found = gpm.tune(start, problem="oja", seed=seed, threads=1)
    seconds = time.perf_counter() - began
    return found["cost"] / gpm.evaluate(best, problem="oja", seed=seed).cost - 1, seconds


def claims(work: Path) -> Iterator[Claim]:
    slowest = 0.0
    for formula, axes in GRIDS.items():
        best = _best_of_grid(formula, axes)
        for factor in (30, 100):
            starts = itertools.product(*((number * factor, number / factor) for number in best))
            trials = [
                _excess_and_seconds(formula.format(*start), formula.format(*best), seed)
                for start, seed in itertools.product(starts, SEEDS)
            ]
            excesses, seconds = np.transpose(trials)
            slowest, count = max(slowest, *seconds), sum(excesses <= 0.01)
            claim = f"{formula.format(*'ab')}, {factor} times off: 1% from a grid"
            ours = f"{count}; worst {max(excesses):+.2%}"
            yield claim, f"{len(trials)} of {len(trials)}", ours, count == len(trials)
    yield "the slowest of these, on one thread", "under 10 s", f"{slowest:.1f} s", slowest < 10
