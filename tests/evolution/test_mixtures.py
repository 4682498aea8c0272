import json
import math
from pathlib import Path

import numpy as np
import pytest

import gp_modulation
from gp_modulation.api.kinds import load_settings
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.scoring.mixture import Mixture, geometric_mean
from gp_modulation.search.paper import Generation, PaperScheme
from gp_modulation.search.population import Population
from gp_modulation.search.race import HASTY, Race
from tests.support import SMALL, flags, forest_of

TWO_LIVES = SMALL | {"mixture.examples": [20, 60]}


def lives(*lengths):
    parts = [Evaluator(Task(examples=examples), Team(1)) for examples in lengths]
    return Mixture(parts, [{"examples": examples} for examples in lengths])


@pytest.mark.parametrize("parts", [1, 2, 3, 7, 64])
def test_the_geometric_mean_takes_costs_of_any_size(parts):
    costs = 10 ** np.random.default_rng(0).uniform(-20, 20, (parts, 9))
    assert geometric_mean(costs) == pytest.approx(np.exp(np.log(costs).mean(axis=0)), rel=1e-12)


def test_a_perfect_part_does_not_hide_the_others():
    better, worse = geometric_mean([[0.0, 0.0], [1.0, 2.0]])
    assert better < worse


def test_each_combination_is_a_part_with_its_own_curve_and_bound(gpmod):
    mixed = {"mixture.label_noise": [0, 0.2], "mixture.examples": [20, 60], "task.replicas": 2048}
    hebb, bound = gpmod("evaluate", "hebb", "bound", *flags(mixed), "--json").json
    tasks = [(len(part["curve"]), part["task"]["label_noise"]) for part in hebb["parts"]]
    assert tasks == [(20, 0), (20, 0.2), (60, 0), (60, 0.2)]
    assert hebb["fitness"] ** 4 == pytest.approx(math.prod(p["fitness"] for p in hebb["parts"]))
    assert hebb["gap"] == pytest.approx(hebb["fitness"] / bound["fitness"] - 1)
    assert [part["gap"] for part in bound["parts"]] == [0] * 4
    alone = gp_modulation.evaluate("hebb", settings={"task": {"examples": 60, "label_noise": 0.2}})
    last = hebb["parts"][-1]
    assert last["fitness"] == pytest.approx(alone.fitness, abs=4 * last["standard_error"])


def test_the_errors_of_the_whole_match_its_spread():
    mixture, rule = lives(20, 21, 22), [perceptron_rule("adatron")]
    scores = [mixture.scores(rule, np.uint64(key), 128)[0] for key in range(200)]
    for value, error in (("fitness", "standard_error"), ("gap", "gap_error")):
        spread = np.std([getattr(score, value) for score in scores])
        assert np.mean([getattr(score, error) for score in scores]) == pytest.approx(spread, 0.15)


def test_hopeless_children_never_meet_the_costly_part():
    mixture, elites = lives(300, 30), forest_of([perceptron_rule("abs(h - sigma_B)")])
    rules = [*(f"-{n} + h" for n in range(1, 60)), "variational"]
    children = forest_of(map(perceptron_rule, rules))
    race = Race(elites, np.ones(1), children, np.zeros(60, int), node_price=0)
    assert race.finalists(mixture, np.uint64(1), HASTY) == [59]
    costly, cheap = mixture.parts
    assert costly.steps == 2 * 256 * 300 and cheap.steps == (61 * 64 + 2 * 192) * 30


def test_a_tournament_draws_a_part_before_an_age():
    """Of four kinds of program, 0 wins a short part, 1 a long one, and 2 only at age 1."""
    curves = np.ones((400, 104), np.float32)
    curves[0::4, :4] = curves[1::4, 4:] = 0.5
    curves[2::4, [0, 4]] = 0
    settings = load_settings("paper", {"evolution": {"mutation": 1, "tournament": 40}})
    last = Generation(Population.new(forest_of([(1.0,)] * 400), np.zeros(400), np.zeros(0)), curves)
    _, parents = PaperScheme(settings, lives(4, 100)).breed(last, np.uint64(1), 1)
    winners = np.bincount(parents[50:, 0] % 4, minlength=4)
    assert abs(winners[0] - 175) < 35 and winners[2] == 0


@pytest.mark.parametrize("config", ["paper", "archive"])
def test_a_mixture_resumes_exactly_and_shows_its_parts(config, gpmod):
    whole = gpmod("run", config, *flags(TWO_LIVES), "--threads", 1, "--out", "whole")
    gpmod("run", config, *flags(TWO_LIVES | {"evolution.generations": 3}), "--out", "cut")
    assert gpmod("resume", "cut", "--set", "evolution.generations=6", "--threads", 3).status == 0
    for name in ("history.jsonl", "result.json"):
        assert Path("whole", name).read_bytes() == Path("cut", name).read_bytes()
    result = json.loads(Path("whole/result.json").read_text())
    assert [part["task"] for part in result["parts"]] == [{"examples": 20}, {"examples": 60}]
    assert "20 and 60 examples" in whole.out and "examples = 60" in whole.out
    assert "mixture.examples was" in gpmod("resume", "cut", "--set", "mixture.examples=[9]").err


def test_a_run_brings_its_mixture_until_a_mixed_key_is_set(gpmod):
    brief = TWO_LIVES | {"evolution.generations": 1, "store.populations_every": 0}
    gpmod("run", "robust", *flags(brief), "--out", "run")
    (mixed,) = gpmod("evaluate", "run", "--recommended", "--json", "--plot", "p.svg").json
    (plain,) = gpmod("evaluate", "run", "--set", "task.examples=7", "--json").json
    assert mixed["task"]["examples"] == [20, 60] and len(mixed["parts"]) == 2
    assert len(plain["curve"]) == 7 and plain["task"]["label_noise"] == 0.1
    assert gpmod("report", "run").status == 0
    assert "each part of the mixture" in Path("run/report.html").read_text()
    assert Path("run/figures/curves-2.svg").exists()


def test_the_theory_gives_a_curve_for_each_noise(gpmod):
    mixed = flags({"mixture.label_noise": [0, 0.2], "mixture.examples": [20, 60]})
    clean, noisy = gpmod("theory", "hebb", *mixed, "--t", "1", "--json").json
    assert clean["error"][0] == pytest.approx(0.2856, abs=1e-3) and noisy["error"][0] > 0.3


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("mixture.exampels=[1,2]", "did you mean 'mixture.examples'"),
        ("mixture.task.examples=[1,2]", "as in mixture.examples="),
        ("mixture.examples=[]", "lists no value"),
        ("mixture.examples=[100,0]", "the part with examples = 0"),
        ("mixture.replicas=[1,2]", "cannot be mixed"),
        ("mixture=3", "should be a table"),
        ("mixture.network=[perceptron,committee]", "multiple of 3"),
        (f"mixture.examples={list(range(1, 66))}", "64 combinations"),
    ],
)
def test_a_bad_mixture_is_refused(setting, cause, gpmod):
    status, _, err = gpmod("run", "paper", "--set", setting)
    assert status == 2 and cause in err and not list(Path().iterdir())
