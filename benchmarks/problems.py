"""Traced problems on one thread, beside DEAP with NumPy by hand."""

import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from deap import gp

import gp_modulation as gpm
from benchmarks import Figure, _problem_baselines
from benchmarks.evaluator import _seconds
from gp_modulation.language.atoms import Input
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.language.parser import parse_program
from gp_modulation.language.primitives import deap_set
from gp_modulation.numerics.jit import cache_folder
from gp_modulation.numerics.target import vector_width
from gp_modulation.parallel.team import Team
from gp_modulation.problems.built_in.covariance import Covariance
from gp_modulation.problems.built_in.oja import Oja
from gp_modulation.search.settings import LanguageSettings
from gp_modulation.tracing.checks import checked_trace
from gp_modulation.tracing.scorer import TracedScorer

REPLICAS = 256
KEY = np.uint64(1)
CASES = {
    "`oja`": (Oja(), _problem_baselines.oja, 100, "20×"),
    "`covariance`": (Covariance(), _problem_baselines.covariance, 100, "20×"),
    "`covariance` at N = 60": (Covariance(dimension=60), _problem_baselines.covariance, 20, "5×"),
    "A 64–32–10 network": (_problem_baselines.Network(), _problem_baselines.network, 20, "5×"),
}


def _scorer(problem: gpm.Problem) -> TracedScorer:
    inputs = {name: Input(name) for names in problem.rules.values() for name in names}
    shown = {rule: tuple(map(inputs.get, names)) for rule, names in problem.rules.items()}
    language = Language(shown, PROBLEM_OPERATORS)
    task = {"examples": problem.examples, "objective": problem.objective, "worst": problem.worst}
    trace = checked_trace(problem, None)
    return TracedScorer(trace, language, Team(1), replicas=REPLICAS, baseline=None, **task)


def _random_programs(language: Language, count: int) -> list[dict[str, tuple[Any, Any]]]:
    """Of about 24 nodes in all. For each rule, a DEAP tree and its primitive set."""
    random.seed(1)
    operators = LanguageSettings().operators
    sets = {
        rule: deap_set(language, [atom.name for atom in inputs], operators)
        for rule, inputs in language.rules.items()
    }
    programs = []
    while len(programs) < count:
        trees = {rule: gp.PrimitiveTree(gp.genHalfAndHalf(sets[rule], 2, 6)) for rule in sets}
        if 19 <= sum(map(len, trees.values())) <= 30:
            programs.append({rule: (trees[rule], sets[rule]) for rule in sets})
    return programs


def _forest(programs: list[dict[str, tuple[Any, Any]]], language: Language) -> Forest:
    texts = (", ".join(f"{rule} = {tree}" for rule, (tree, _) in p.items()) for p in programs)
    return Forest.of((parse_program(text, language) for text in texts), language)


def _speed(problem: gpm.Problem, baseline: Callable[..., Any], count: int) -> str:
    scorer = _scorer(problem)
    programs = _random_programs(scorer.language, count)
    forest = _forest(programs, scorer.language)

    def by_hand() -> None:
        cost = baseline(problem, REPLICAS)
        with np.errstate(all="ignore"):
            for program in programs:
                cost(*(gp.compile(tree, primitives) for tree, primitives in program.values()))

    turns = [
        (_seconds(lambda: scorer.costs(forest, KEY, REPLICAS), 3), _seconds(by_hand, 1))
        for _ in range(3)
    ]
    ours, theirs = map(min, zip(*turns, strict=True))
    steps = count * REPLICAS * problem.examples / 1e6
    return (
        f"{theirs / ours:.1f}× ({steps / ours:.3g} against {steps / theirs:.3g} million steps a "
        f"second, at {forest.sizes.mean():.0f} nodes)"
    )


def _with_avx2(name: str) -> str:
    """NumPy keeps the widest vectors that it has."""
    code = f"from benchmarks.problems import CASES, _speed; print(_speed(*CASES[{name!r}][:3]))"
    avx2 = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2"}
    return subprocess.check_output([sys.executable, "-c", code], env=avx2, text=True).strip()


def preparing_seconds(name: str) -> float:
    start = time.perf_counter()
    _scorer(CASES[name][0])
    return time.perf_counter() - start


def _preparing() -> Iterator[Figure]:
    """In new processes, whose cache holds the kernels but no problem."""
    with tempfile.TemporaryDirectory() as folder:

        def seconds(name: str) -> float:
            code = f"from benchmarks.problems import *; print(preparing_seconds({name!r}))"
            environment = os.environ | {"GPMOD_CACHE": folder}
            return float(subprocess.check_output([sys.executable, "-c", code], env=environment))

        for kernel in cache_folder().iterdir():
            if not kernel.name.startswith("problem-"):
                os.symlink(kernel, os.path.join(folder, kernel.name))  # noqa: PTH118, PTH211
        for name, (*_, target) in CASES.items():
            measured = f"{seconds(name):.1f} s, and {seconds(name):.1f} s the next time"
            yield (
                f"{name}: tracing, checking and compiling",
                "5 s" if target == "20×" else "10 s",
                measured,
            )


def _growth() -> Iterator[Figure]:
    def measure(problem: gpm.Problem, replicas: int) -> np.ndarray:
        """The seconds for a step, and the peak of memory."""
        scorer = _scorer(problem)
        forest = _forest(_random_programs(scorer.language, 50), scorer.language)
        seconds = _seconds(lambda: scorer.costs(forest, KEY, replicas), 3)
        tracemalloc.start()
        scorer.costs(forest, KEY, replicas)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([seconds / replicas / problem.examples, peak])

    base = measure(Oja(), REPLICAS)
    larger = {
        "replicas": measure(Oja(), 10 * REPLICAS),
        "examples": measure(Oja(examples=3000), REPLICAS),
    }
    for name, found in larger.items():
        measured = "{:.2f}× the time for a step, and {:.2f}× the memory".format(*found / base)
        yield f"`oja` at ten times the {name}", "at most 1×", measured


def whole_runs() -> Iterator[Figure]:
    for name, target in (("oja", "30 s"), ("covariance", "60 s")):
        with tempfile.TemporaryDirectory() as folder:
            gpm.evolve(name, f"{folder}/warm", settings={"evolution.generations": 2})
            seconds = _seconds(partial(gpm.evolve, name, f"{folder}/run", threads=2), 1)
        yield f"A whole run of `{name}` on two threads", target, f"{seconds:.0f} s"


def figures() -> Iterator[Figure]:
    for name, (problem, baseline, count, target) in CASES.items():
        yield f"{name} on one thread, {count} programs", target, _speed(problem, baseline, count)
        if vector_width() == 512:
            yield f"{name}, compiled for AVX2", target, _with_avx2(name)
    yield from _preparing()
    yield from _growth()
    yield from whole_runs()
