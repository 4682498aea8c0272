"""The first experiment's evaluator and generations, beside plain DEAP and at larger sizes."""

import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from deap import gp

from benchmarks import Figure, _baseline
from gp_modulation.api.kinds import load_settings
from gp_modulation.evolution.search import ProgramSearch
from gp_modulation.language.forest import Forest
from gp_modulation.language.primitives import to_tree
from gp_modulation.numerics.target import vector_width
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import PERCEPTRON, perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.arrays import encode
from gp_modulation.search.paper import Generation

PROGRAMS, REPLICAS = 300, 256
KEY = np.uint64(1)


def _seconds(work: Callable[[], Any], repeats: int) -> float:
    """The quickest of some repeats, which other processes can only slow down."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def random_trees() -> list[gp.PrimitiveTree]:
    random.seed(1)
    trees = []
    while len(trees) < PROGRAMS:
        tree = gp.PrimitiveTree(gp.genHalfAndHalf(_baseline.PRIMITIVES, 3, 7))
        trees += [tree] * (38 <= len(tree) <= 60)
    return trees


def random_forest() -> Forest:
    return Forest.of((perceptron_rule(str(tree)) for tree in random_trees()), PERCEPTRON)


def evaluation_seconds() -> float:
    """Compiling included."""
    forest, evaluator = random_forest(), Evaluator(Task(), Team(1))
    return _seconds(lambda: evaluator.curves(forest, KEY, REPLICAS), 15)


def _evaluation() -> Iterator[Figure]:
    trees = random_trees()
    theirs, steps = (
        _seconds(lambda: _baseline.curves(trees, REPLICAS), 3),
        PROGRAMS * REPLICAS / 1e4,
    )
    times = {vector_width(): evaluation_seconds()}
    if 512 in times:
        code = "from benchmarks.evaluator import *; print(evaluation_seconds())"
        avx2 = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2"}
        times[256] = float(subprocess.check_output([sys.executable, "-c", code], env=avx2))
    nodes = np.mean([len(tree) for tree in trees])
    for bits, ours in times.items():
        yield (
            f"Evaluation on one thread, {nodes:.0f} nodes, {bits}-bit vectors",
            "200× with 512 bits",
            f"{theirs / ours:.0f}× ({steps / ours:.0f} against {steps / theirs:.2f} "
            "million learning steps a second)",
        )


def _threads() -> Iterator[Figure]:
    """Two evaluators that share nothing show what the machine's two cores can give at most."""
    forest = random_forest()
    one, other, two = (Evaluator(Task(), Team(threads)) for threads in (1, 1, 2))

    def work(evaluator: Evaluator) -> None:
        evaluator.curves(forest, KEY, 1024)

    with ThreadPoolExecutor(2) as pool:
        trials = lambda: work(one), lambda: work(two), lambda: list(pool.map(work, (one, other)))
        alone, shared, apart = np.median([[_seconds(t, 1) for t in trials] for _ in range(15)], 0)
    measured = f"{alone / shared:.2f}×; two separate jobs gain {2 * alone / apart:.2f}×"
    yield "Evaluation on two threads against one, 1,024 replicas", "1.8×", measured


def _next_generation(state: Generation, changes: dict[str, int], threads: int = 1) -> tuple:
    """The seconds to breed, score and pack it, and the nodes evaluated."""
    settings = load_settings("paper", changes)
    experiment = ProgramSearch(settings, Team(threads))
    nodes = len(experiment.advance(state, 1, 1)[0].state.population.forest.nodes)
    seconds = _seconds(lambda: encode(experiment.advance(state, 1, 1)[0].population), 7)
    return seconds, nodes * settings.task.replicas * settings.task.examples


def _tenfold(state: Generation) -> Generation:
    slots = np.tile(np.arange(len(state.curves)), 10)
    return state.take(slots)


def _generations() -> Iterator[Figure]:
    experiment, state, log = ProgramSearch(load_settings("paper"), Team(1)), None, []
    for index in range(300):
        start = time.perf_counter()
        (step,) = experiment.advance(state, index, 1)
        stepped, state = time.perf_counter(), step.state
        encode(step.population)
        end = time.perf_counter()
        log.append((end - start, end - stepped, len(state.population.forest.nodes)))
    seconds, packing, nodes = np.transpose(log[2:])  # the first two load kernels

    forest, ours = state.population.forest, seconds[-10:].mean()
    trees = [to_tree(forest[slot], PERCEPTRON) for slot in range(len(forest))]
    theirs = _seconds(lambda: _baseline.generation(trees, 64), 1)
    work = f"A mature generation on one thread, {forest.sizes.mean():.0f} nodes"
    yield work, "100×", f"{theirs / ours:.0f}× ({1000 * ours:.0f} ms against {theirs:.1f} s)"
    share = packing.sum() / seconds.sum()
    yield "Compressing the populations, share of a default run", "under 10%", f"{share:.1%}"
    many = {"task.replicas": 1024}
    turns = [[_next_generation(state, many, threads)[0] for threads in (1, 2)] for _ in range(3)]
    one, two = np.min(turns, axis=0)
    yield "A mature generation on two threads, 1,024 replicas", "1.8×", f"{one / two:.2f}×"

    base = np.divide(*_next_generation(state, {}))
    ratios = {
        "replicas": np.divide(*_next_generation(state, {"task.replicas": 640})) / base,
        "examples": np.divide(*_next_generation(state, {"task.examples": 1000})) / base,
        "population": np.divide(*_next_generation(_tenfold(state), {"evolution.population": 5000}))
        / base,
        "generations": (seconds.sum() / nodes.sum()) / (seconds[:30].sum() / nodes[:30].sum()),
    }
    for name, ratio in ratios.items():
        yield f"Time per node evaluated, at ten times the {name}", "at most 1×", f"{ratio:.2f}×"


def figures() -> Iterator[Figure]:
    yield from _evaluation()
    yield from _threads()
    yield from _generations()
