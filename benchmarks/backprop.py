"""The second experiment's speed on What, as ratios of times taken in turns."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import numpy as np

from gp_modulation.api.kinds import load_settings
from gp_modulation.backprop import reference
from gp_modulation.backprop.experiment import Backprop
from gp_modulation.backprop.genes import NAMES
from gp_modulation.backprop.layout import lay_out, layers
from gp_modulation.parallel.resources import available_cores
from gp_modulation.parallel.team import Team
from gp_modulation.runs.study import Study

ROUNDS = 7
YEARS_A_ROUND = 100

Timer = Callable[[], float]
"""Does some work, and returns the seconds that a year took."""


def _timer(year: Callable[[], None], years: int) -> Timer:
    def timed() -> float:
        start = time.perf_counter()
        for _ in range(years):
            year()
        return (time.perf_counter() - start) / years

    return timed


def _ours(fixed: dict[str, float], threads: int = 1) -> Timer:
    """Whole years: training, counting, deaths, births and the history's records."""
    experiment = Backprop(load_settings("backprop", {"learning.fixed": fixed}), Team(threads))
    state, indices = experiment.start(), count()

    def year() -> None:
        nonlocal state
        state = experiment.step(state, next(indices)).state

    return _timer(year, YEARS_A_ROUND)


def _numpy(precision: type) -> Timer:
    """Training and counting alone, by the reference. Mild genes keep it clear of denormals."""
    mild = dict.fromkeys(NAMES, 0.1)
    settings, rng = load_settings("backprop", {"learning.fixed": mild}), np.random.default_rng(0)
    mapping, learning = settings.patterns, settings.learning
    experiment = Backprop(settings, Team(1))
    state = experiment.step(experiment.start(), 0).state
    start = layers(lay_out(mapping, learning), state.weights)
    weights: list[np.ndarray] = [layer.astype(precision, order="C") for layer in start]
    networks = reference.Networks(state.genes.astype(precision), weights, [0 * w for w in weights])
    patterns = np.tile(np.arange(len(mapping.inputs)), (len(state.genes), 1))

    def year() -> None:
        for _ in range(learning.epochs):
            reference.train(networks, mapping, learning, rng.permuted(patterns, axis=1))
        (reference.misses(networks, mapping) > 0.2).sum(axis=(1, 2))

    return _timer(year, 3)


def _busy_cores(cores: int) -> float:
    """The CPU time of a study's workers, over the time that the study takes."""
    names = "backprop", "backprop-ce", "backprop-quasireg", "backprop-quasireg-ce"
    conditions = {name: load_settings(name, {"evolution.years": 2000}) for name in names}
    with tempfile.TemporaryDirectory() as folder:
        study, before = Study(Backprop, conditions, [1, 2], Path(folder)), os.times()
        study.conduct(Team(cores), False, lambda *_: None)
        after = os.times()
    return (sum(after[:4]) - sum(before[:4])) / (after.elapsed - before.elapsed)


def figures() -> Iterator[tuple[str, str, str]]:
    cores = min(2, available_cores())
    shrunk = dict.fromkeys(("iw_hb", "iw_ob", "eta_hb", "eta_ob", "alpha", "spo1", "toff"), 1e-12)
    timers = {
        "ours": _ours({}),
        "float64": _numpy(np.float64),
        "float32": _numpy(np.float32),
        "shrunk": _ours(shrunk),
        "all tiny": _ours(dict.fromkeys(NAMES, 1e-12)),
        "threads": _ours({}, cores),
    }
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(1 + ROUNDS)][1:]

    def ratio(slow: str, fast: str) -> float:
        return statistics.median(times[slow] / times[fast] for times in rounds)

    for precision in ("float64", "float32"):
        work = f"Backprop on one thread, against {precision} NumPy over the population"
        yield work, "≥ 12×", f"{ratio(precision, 'ours'):.1f}×"
    year = statistics.median(times["ours"] for times in rounds)
    yield "45,000 years on one thread", "about 2 min", f"{45_000 * year / 60:.1f} min"
    slowest = min(ratio("ours", "shrunk"), ratio("ours", "all tiny"))
    yield "Backprop's speed with genes at 1e-12, against the usual", "no fall", f"{slowest:.2f}×"
    yield f"Backprop on {cores} threads, against one", "≥ 1×", f"{ratio('ours', 'threads'):.2f}×"
    yield f"Cores that a backprop study keeps busy, of {cores}", "all", f"{_busy_cores(cores):.2f}"
