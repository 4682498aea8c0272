"""A GPU beside one core and all cores of the same machine, on the same work."""

import os
import random
import statistics
import time
from collections.abc import Iterator

import numpy as np
from deap import gp

from gp_modulation import primitive_set
from gp_modulation.common.errors import InputError
from gp_modulation.language.forest import Forest
from gp_modulation.language.operators import PAPER_OPERATORS
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.resources import available_cores
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.cuda.discovery import SIMULATOR, find_gpu
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import PAPER_TERMINALS, PERCEPTRON, perceptron_rule
from gp_modulation.perceptron.task import Task

PROGRAMS, REPLICAS, ROUNDS = 500, 16_384, 3
NODES = range(40, 57)


def _population() -> Forest:
    random.seed(1)
    primitives = primitive_set(PAPER_TERMINALS, PAPER_OPERATORS)
    programs: list[Program] = []
    while len(programs) < PROGRAMS:
        tree = gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 4, 7))
        if len(tree) in NODES:
            programs.append(perceptron_rule(str(tree)))
    return Forest.of(programs, PERCEPTRON)


def _measure(team: Team, forest: Forest) -> tuple[float, np.ndarray]:
    """Learning steps a second, with compiling the programs and copying included; and the costs."""
    evaluator, key, rates = Evaluator(Task(), team), derive_key(1, "benchmark"), []
    evaluator.costs(forest, key, 1)
    for _ in range(ROUNDS):
        before, start = evaluator.steps, time.perf_counter()
        costs = evaluator.costs(forest, key, REPLICAS)
        rates.append((evaluator.steps - before) / (time.perf_counter() - start))
    return statistics.median(rates), costs


def _gpu_name() -> str | None:
    if os.environ.get(SIMULATOR, "0") != "0":
        return None
    try:
        index = find_gpu()
    except InputError:
        return None
    from numba import cuda

    return str(cuda.gpus[index].name)


def figures() -> Iterator[tuple[str, str, str]]:
    work, target = f"{PROGRAMS} programs × {REPLICAS:,} replicas", "2e10 steps/s on an H100"
    if not (model := _gpu_name()):
        yield f"GPU: {work}", target, "not measured: there is no GPU"
        return
    forest = _population()
    rate, costs = _measure(Team(1, device="cuda"), forest)
    yield f"GPU: {work}, {model}", target, f"{rate:.3g} steps/s"
    for name, threads in (("one core", 1), (f"all {available_cores()} cores", None)):
        slower, expected = _measure(Team(threads), forest)
        measured = f"{slower:.3g} steps/s; the GPU is {rate / slower:.3g} times as fast"
        yield f"GPU: the same on {name}", "", measured
    gaps = abs(costs / expected - 1)
    yield (
        "GPU: costs against the CPU's",
        "median under 1e-3, nine in ten within 1%",
        f"median {np.median(gaps):.1g}, {np.mean(gaps < 0.01):.0%} within 1%, "
        f"{np.mean(costs == expected):.0%} the same bits",
    )


if __name__ == "__main__":
    for row in figures():
        print(*row, sep=" | ")
