"""How good a default run's best rule is after how much time, on the median and the worst seed."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import Figure
from gp_modulation.api.kinds import kind_named, load_settings
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.runs.experiment import Experiment
from gp_modulation.runs.loop import drive

TUNED_ON = ("archive", "committee", "covariance", "soft-committee", "reward", "choices", "valley")
HELD_OUT = ("robust", "error-signal", "alignment", "optimiser", "quantile", "clusters")
NEW = ("pursuit", "unmixing", "values")
"""Problems that were written after the tuning."""
_FILES = {path.stem: path for path in sorted(Path(__file__).with_name("_problems").glob("*.py"))}
SEEDS = range(201, 211)
"""The search was tuned on none of these."""
_SHARES = (1 / 4, 1 / 2, 1)  # of the generations
_REPLICAS = 8192


class _Course(NamedTuple):
    """One run. The arrays have an entry for each share of its generations, and one for its end."""

    seconds: np.ndarray
    costs: np.ndarray
    learning_steps: int
    recommended_size: int
    gap: float


def _search(settings: Any, team: Team) -> Experiment:
    return kind_named(settings.experiment).experiment(settings, team)


def _course(name: str, seed: int) -> _Course:
    """On one thread. The best rules of all seeds are scored on the same new replicas."""
    began, team = time.process_time(), Team(1)
    settings: Any = load_settings(_FILES.get(name, name), {"seed": seed})
    seconds, records = list[float](), list[Any]()

    def watch(done: int, planned: int, record: Any) -> None:
        seconds.append(time.process_time() - began)
        records.append(record)

    with tempfile.TemporaryDirectory() as folder:
        result: Any = drive(_search(settings, team), settings, Path(folder), team, False, watch)
    marks = [max(1, round(share * len(records))) - 1 for share in _SHARES]
    times = [*(seconds[mark] for mark in marks), time.process_time() - began]
    rules = [*(records[mark].best_program for mark in marks), result.best_program]
    scorer = settings.scorer(team)
    forest, key = scorer.forest(map(settings.read, rules)), derive_key(0, "benchmark")
    costs = scorer.costs(forest, key, scorer.affordable(_REPLICAS))
    steps = records[-1].learning_steps
    return _Course(np.array(times), costs, steps, result.answer.size, result.gap)


def _figures_of(name: str, seeds: Sequence[int]) -> Iterator[Figure]:
    courses = [_course(name, seed) for seed in seeds]
    seconds, costs, steps, sizes, gaps = map(np.array, zip(*courses, strict=True))
    title = f"`{name}`{' (tuned on)' * (name in TUNED_ON)}"
    stages = [*(f"{share:.0%} of its generations" for share in _SHARES), "finished"]
    for stage, times, found in zip(stages, seconds.T, costs.T, strict=True):
        measured = f"cost {np.median(found):.5g} in the median, {found.max():.5g} at worst"
        yield f"{title}, {stage}", "", f"{np.median(times):.1f} CPU s; {measured}"
    measured = f"{np.median(steps):.2g} learning steps; {np.median(sizes):g} nodes recommended"
    yield f"{title}, in the median", "", measured
    listed = ", ".join(f"{gap:+.2%}" for gap in gaps)
    yield f"{title}, the best rule's gap by seed", "", listed
    excess = costs[:, -1].max() / costs[:, -1].min() - 1
    yield f"{title}, the worst of {len(seeds)} seeds over the best", "10%", f"{excess:.1%}"


def figures(
    configurations: Sequence[str] = (*TUNED_ON, *HELD_OUT, *NEW), seeds: Sequence[int] = SEEDS
) -> Iterator[Figure]:
    for name in configurations:
        settings: Any = load_settings(_FILES.get(name, name), {"evolution.population": 20})
        search = _search(settings, Team(1))  # no timing includes compiling
        search.advance(search.advance(search.start(), 0, 1)[-1].state, 1, 1)
        yield from _figures_of(name, seeds)
