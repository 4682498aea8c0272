"""`gpmod tune` and `gpm.tune`."""

from pathlib import Path

import numpy as np
import pytest

import gp_modulation as gpm
from benchmarks._ranks import on_ranks
from gp_modulation.api.query import Query, entries_of
from gp_modulation.evolution.tuning import tuned_entries
from tests.support import SMALL, flags

OJA = "{} * y * (x - y * w)"
BRIEF = {"task.examples": 20, "task.replicas": 256}


class Mean(gpm.Problem):
    """Its best guess is the mean of the rows."""

    data: gpm.Table = np.arange(1.0, 9)[:, None]
    examples: int = 6
    rules = {"guess": []}
    known = {"bare": "0", "rough": "30"}
    worst = 1e4

    def start(self, random):
        return {}

    def step(self, state, rule, random, age):
        return state, (rule.guess() - random.deal(self.data)[0]) ** 2


def test_a_rate_on_the_plateau_is_tuned_and_scored_as_evaluate_would(gpmod):
    (found,) = gpmod("tune", OJA.format(140), "--config", "oja", "--json").json
    given, tuned = found.pop("given"), found
    assert given.keys() == tuned.keys() == gpmod("evaluate", "hebb", "--json").json[0].keys()
    assert given["rule"] == OJA.format(140) and given["clipped"] > 0.99
    grid = gpm.evaluate([OJA.format(rate / 10) for rate in range(10, 19)], problem="oja")
    assert tuned["cost"] < 1.01 * min(score.cost for score in grid)
    assert tuned["cost"] == gpm.evaluate(tuned["rule"], problem="oja").cost


def test_without_rules_the_known_programs_are_shown_as_given_and_as_tuned(gpmod):
    outcome = gpmod("tune", "--config", "oja", *flags(BRIEF))
    rows = [line.split()[:2] for line in outcome.out.splitlines() if "±" in line]
    assert rows == [[name, state] for name in ("oja,", "hebb,") for state in ("given", "tuned")]
    assert f"given: {OJA.format(1.5)}" in outcome.out
    assert "tuned: the same" in gpmod("tune", "hebb", *flags(BRIEF)).out


def test_the_tuning_sees_no_held_out_row_and_the_scores_see_no_other():
    rows = np.arange(1.0, 9)
    held_out = np.unique(np.sqrt(gpm.simulate(Mean(), "0").losses))
    changed = np.where(np.isin(rows, held_out), rows + 50, rows)
    plain, other = (gpm.tune(problem=Mean(data=data[:, None]))[1] for data in (rows, changed))
    assert plain["given"]["rule"] == "rough" and plain["rule"] == other["rule"]
    guess = float(plain["rule"])
    assert guess == pytest.approx(np.setdiff1d(rows, held_out).mean(), abs=0.15)
    assert other["cost"] == pytest.approx(np.mean((held_out + 50 - guess) ** 2), rel=1e-4)


def test_threads_and_ranks_change_no_number():
    def job(team):
        entries = entries_of(Query(["9 * y * (x - 3 * y * w)"], BRIEF, "oja"))
        return tuned_entries(entries, team)[0].label

    threaded = gpm.tune("9 * y * (x - 3 * y * w)", problem="oja", settings=BRIEF, threads=2)
    assert on_ranks(3, job)[0] == [threaded["rule"]] * 3
    assert threaded["cost"] < threaded["given"]["cost"]


def test_a_run_and_a_mixture_can_be_tuned(gpmod):
    start = {"evolution.start_from": '["exp(-9 * x)"]', "evolution.generations": 1}
    gpmod("run", "paper", "--out", "run", *flags(SMALL | BRIEF | start))
    mixture = {"mixture.dimension": "[5, 9]"}
    (found,) = gpmod("tune", "exp(-9 * x)", "--config", "run", *flags(mixture), "--json").json
    assert len(found["parts"]) == 2 and found["task"]["examples"] == 20
    assert found["cost"] < found["given"]["cost"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bayes-full"], "is not a program"),
        (["--file", "long.txt"], "has 31 numbers, and at most 30"),
        (["--config", "backprop"], "holds no rule"),
    ],
)
def test_what_cannot_be_tuned_is_refused(words, message, gpmod):
    Path("long.txt").write_text(" + ".join(["2 * h"] * 31))
    outcome = gpmod("tune", *words)
    assert outcome.status == 2 and message in outcome.err


def test_a_task_without_known_programs_needs_a_rule():
    class Bare(Mean):
        known = {}

    with pytest.raises(gpm.InputError, match="so give a rule"):
        gpm.tune(problem=Bare)
