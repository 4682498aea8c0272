"""The first experiment's evaluator and generations, beside plain DEAP and at larger sizes."""

import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from deap import gp

from benchmarks import Figure, _baseline
from gp_modulation.evolution.experiment import Modulation
from gp_modulation.experiments import load_settings
from gp_modulation.language.forest import Forest
from gp_modulation.language.primitives import from_tree, to_tree
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.arrays import encode
from gp_modulation.runs.provenance import vector_width
from gp_modulation.runs.team import Team

PROGRAMS, REPLICAS, SHORT_RUN = 300, 256, 40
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


def evaluation_seconds(replicas: int = REPLICAS, threads: int = 1) -> float:
    """Compiling included."""
    forest, evaluator = Forest.of(map(from_tree, random_trees())), Evaluator(Task(), Team(threads))
    return _seconds(lambda: evaluator.curves(forest, KEY, replicas), 15)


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
    gain = evaluation_seconds(1024) / evaluation_seconds(1024, threads=2)
    yield "Evaluation on two threads against one, 1,024 replicas", "1.8×", f"{gain:.2f}×"


def _evolve(generations: int, changes: dict[str, int], threads: int = 1) -> Iterator[tuple]:
    """Each generation's state, seconds, nodes evaluated, and seconds spent packing it."""
    settings = load_settings("paper", changes)
    experiment, state = Modulation(settings, Team(threads)), None
    for index in range(generations):
        start = time.perf_counter()
        step = experiment.step(state, index)
        packing = _seconds(lambda step=step: encode(step.population), 1)
        state, steps = step.state, settings.task.replicas * settings.task.examples
        yield (
            state,
            time.perf_counter() - start,
            len(state.population.forest.nodes) * steps,
            packing,
        )


def _generations() -> Iterator[Figure]:
    states, seconds, _, packing = zip(*_evolve(300, {}), strict=True)
    forest, ours = states[-1].population.forest, np.mean(seconds[-10:])
    trees = [to_tree(forest[slot]) for slot in range(len(forest))]
    theirs = _seconds(lambda: _baseline.generation(trees, 64), 1)
    work = f"A mature generation on one thread, {forest.sizes.mean():.0f} nodes"
    yield work, "100×", f"{theirs / ours:.0f}× ({1000 * ours:.0f} ms against {theirs:.1f} s)"
    share = sum(packing[2:]) / sum(seconds[2:])
    yield "Compressing the populations, share of a default run", "under 10%", f"{share:.1%}"
    wide = {"task.replicas": 1024}
    one, two = (sum(row[1] for row in _evolve(2 * SHORT_RUN, wide, n)) for n in (1, 2))
    yield "Generations on two threads against one, 1,024 replicas", "1.8×", f"{one / two:.2f}×"


def _scaling() -> Iterator[Figure]:
    def per_node(generations: int, changes: dict[str, int]) -> float:
        seconds, nodes = np.sum([row[1:3] for row in _evolve(generations, changes)], axis=0)
        return seconds / nodes

    base = per_node(SHORT_RUN, {})
    for name, generations, changes in (
        ("replicas", SHORT_RUN, {"task.replicas": 640}),
        ("examples", SHORT_RUN, {"task.examples": 1000}),
        ("population", SHORT_RUN, {"evolution.population": 5000}),
        ("generations", 10 * SHORT_RUN, {}),
    ):
        ratio = per_node(generations, changes) / base
        yield f"Time per node evaluated, at ten times the {name}", "at most 1×", f"{ratio:.2f}×"


def figures() -> Iterator[Figure]:
    yield from _evaluation()
    yield from _generations()
    yield from _scaling()
