"""Scores must stay true on a user's own loss and data."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import gp_modulation as gpm
from gp_modulation.problems.built_in.oja import Oja
from validation import Claim

SEEDS, TABLES, FEATURES = range(1, 11), 200, 5
BRIEF = {"evolution.generations": 20}
OJAS_NODES, OJAS_COST = 9, 0.139


class LoweredOja(Oja):
    """Oja's neuron, with 10 taken from every loss."""

    worst = Oja.worst - 10

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float]:
        state, loss = super().step(state, rule, random, age)
        return state, loss - 10


def finds_ojas_rule(run: gpm.Run) -> bool:
    """Or as good a rule: the front has one that is as short, and costs at most 1% more."""
    assert run.result
    highest = run.result["known"]["oja"]["cost"] + 0.01 * OJAS_COST
    return any(rule["size"] <= OJAS_NODES and rule["cost"] <= highest for rule in run.front)


def successes(problem: type[Oja]) -> int:
    with TemporaryDirectory() as folder:
        runs = (
            gpm.evolve(problem, f"{folder}/{seed}", settings=BRIEF, seed=seed, progress=False)
            for seed in SEEDS
        )
        return sum(map(finds_ojas_rule, runs))


def noise_score(seed: int) -> gpm.Score:
    """Of AROW, on a table of 50 to 1,000 rows whose labels are tosses of a coin."""
    random = np.random.default_rng(seed)
    rows = round(50 * 20 ** random.random())
    table = np.c_[random.normal(size=(rows, FEATURES)), random.integers(2, size=rows)]
    settings = {"task.table": table, "task.replicas": 2048}
    return gpm.evaluate("arow", problem="classifier", settings=settings)


def claims(work: Path) -> Iterator[Claim]:
    logging.getLogger("gp_modulation").setLevel(logging.ERROR)
    plain, lowered = successes(Oja), successes(LoweredOja)
    ours = f"{lowered} of {len(SEEDS)}"
    yield "oja less 10: seeds that find Oja's rule", f"{plain}, as without", ours, lowered >= plain
    errors = np.array([(s.cost - 0.5) / s.standard_error for s in map(noise_score, range(TABLES))])
    covered = np.mean(abs(errors) <= 2)
    ours = f"{covered:.1%}; errors spread by {errors.std():.2f} of their own"
    yield "tables of noise with 0.5 within two standard errors", "90%", ours, covered >= 0.9
