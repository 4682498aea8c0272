import json
from pathlib import Path

import numpy as np
import pytest

import gp_modulation as gpm
from tests.support import SMALL, flags

BRIEF = SMALL | {"evolution.generations": 2, "evolution.list_nodes": 3}


class Average(gpm.Problem):
    """Estimate a number from noisy readings of it."""

    examples: int = 20
    noise: float = 1.0
    readings: gpm.Table = None

    rules = {"dw": ["error", "age"]}
    known = {"mean": "error / age", "steady": "0.2 * error"}
    defaults = {"mixture.noise": [0.5, 2], "language.operators": ["+", "*", "/"]}
    worst = 100.0

    def start(self, random):
        return {"w": 0.0, "truth": random.normal()}

    def step(self, state, rule, random, age):
        noise = random.normal() if self.readings is None else random.choice(self.readings)[0]
        error = state["truth"] + self.noise * noise - state["w"]
        w = state["w"] + rule.dw(error=error, age=self.clock(age))
        return state | {"w": w}, (w - state["truth"]) ** 2

    def clock(self, age):
        return age


class Scheduled(Average):
    """Its rule is told the share of the life that has passed."""

    known = {"steady": "0.2 * error"}

    def clock(self, age):
        return age / self.examples


def test_each_part_has_a_trace_and_an_objective_of_its_own():
    score = gpm.evaluate("mean", problem=Average, settings={"mixture.objective": ["final", "mean"]})
    harmonic = sum(1 / age for age in range(1, 21))
    expected = [noise**2 * factor / 20 for noise in (0.5, 2) for factor in (1, harmonic)]
    assert [part.cost for part in score.parts] == pytest.approx(expected, rel=0.05)
    assert score.cost == pytest.approx(np.prod(expected) ** 0.25, rel=0.03)


def test_the_users_own_value_takes_an_attribute_out_of_the_problems_mixture():
    by_setting = gpm.evaluate("mean", problem=Average, settings={"task.noise": 3})
    by_argument = gpm.evaluate("mean", problem=Average(noise=3))
    assert by_setting.parts == () and by_setting.cost == by_argument.cost


def test_a_part_that_costs_nothing_does_not_take_over():
    hasty, steady = gpm.evaluate(
        ["error", "0.3 * error"], problem=Average, settings={"mixture.noise": [0, 2]}
    )
    assert hasty.parts[0].cost < 1e-10
    assert steady.cost < hasty.cost


def test_tables_of_one_shape_stay_apart(tmp_path):
    tables = [np.array([[1.0], [-1.0]]) * size for size in (1, 10)]
    changes = BRIEF | {"mixture.readings": tables, "task.noise": 0.1, "task.held_out": 0}
    run = gpm.evolve(Average, tmp_path, settings=changes)
    small, large = gpm.evaluate("mean", problem=run.path).parts
    assert large.cost == pytest.approx(100 * small.cost, rel=0.1)


@pytest.mark.parametrize("scheme", ["archive", "paper"])
def test_a_stored_mixture_needs_no_source(scheme, gpmod):
    changes = BRIEF | {"mixture.examples": [10, 30], "evolution.scheme": scheme}
    whole = gpm.evolve(Average, "whole", settings=changes | {"evolution.generations": 3}, threads=1)
    cut = gpm.evolve(Average, "cut", settings=changes)
    resumed = gpmod("resume", "cut", "--set", "evolution.generations=3", "--threads", 2)
    assert "examples = 30, noise = 2.0" in resumed.out
    assert (cut.history, cut.result) == (whole.history, whole.result)
    (one,) = gpmod("evaluate", "cut", *flags({"task.noise": 2, "task.examples": 30}), "--json").json
    assert len(one["curve"]) == 30 and one["task"]["noise"] == 2
    refusal = gpmod("evaluate", "cut", "--set", "task.noise=1")
    assert refusal.status == 2 and "task.noise" in refusal.err and "source" in refusal.err


def test_a_mixture_has_a_page_and_lesions(gpmod):
    gpm.evolve(Average, "run", settings=BRIEF)
    assert "noise = 0.5 and 2.0" in gpmod("traits", "run", "--recommended").out
    assert gpmod("report", "run").status == 0
    assert "beyond its training" in Path("run/report.html").read_text()


@pytest.mark.parametrize(
    ("problem", "rule", "holds"),
    [
        (Average, "error / age", True),
        (Average, "error * (0.3 + 0.00004 * age * age)", False),
        (Scheduled, "error * (0.3 - 0.25 * age)", True),  # it would diverge at a share over 1.2
    ],
)
def test_a_run_tries_its_program_on_longer_lives(problem, rule, holds, tmp_path):
    alone = {"evolution": {"scheme": "paper", "population": 1, "generations": 1, "list_nodes": 0}}
    changes = {"final.report_replicas": 4096, "evolution.start_from": [rule]}
    found = gpm.evolve(problem, tmp_path, settings=alone | changes).result["validity"]
    assert [row["task"]["examples"] for row in found["trials"]] == [60, 200]
    assert found["holds"] is holds


def test_a_problem_is_scored_under_varied_attributes(gpmod):
    rows = gpmod(
        "evaluate", "oja", "hebb", "--config", "oja", "--vary", "task.examples=5,9", "--json"
    )
    assert [(row["rule"], len(row["curve"])) for row in json.loads(rows.out)] == [
        (rule, life) for rule in ("oja", "hebb") for life in (5, 9)
    ]


@pytest.mark.parametrize(
    ("mixture", "cause"),
    [
        ({"nosie": [1, 2]}, "did you mean 'mixture.noise'"),
        ({"noise": [1, "loud"]}, "mixture.noise = 'loud'"),
        ({"objective": ["mean", "best"]}, "the part with"),
    ],
)
def test_a_bad_mixture_is_refused(mixture, cause):
    with pytest.raises(gpm.InputError, match=cause):
        gpm.evaluate("mean", problem=Average, settings={"mixture": mixture})
