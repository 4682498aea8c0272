"""Scores that would mislead say so."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest

import gp_modulation
from gp_modulation.perceptron.language import NAMED_RULES
from gp_modulation.perceptron.result import ModulationResult
from gp_modulation.report.answers import on_validity
from tests.support import SMALL, flags

ALONE = {"evolution.population": 1, "evolution.generations": 1, "final.report_replicas": 4096}
FEW = flags({"task.replicas": 256})


def run_of(rule, out, **task):
    """A finished run whose best rule is this one."""
    changes = SMALL | ALONE | {"evolution.start_from": [rule], "task": task}
    return gp_modulation.evolve("paper", out, settings=changes)


@pytest.mark.parametrize("rule", ["1e39/2e39", "(1+1e8)-1e8", "log(1+1e-9*abs(h))*1e9"])
def test_a_rule_that_float32_gets_wrong_is_scored_in_float64(rule, gpmod):
    outcome = gpmod("evaluate", "hebb", rule, "--json", *FEW)
    (true,) = gpmod("evaluate", rule, "--reference", "--json", *FEW).json
    assert outcome.json[1]["cost"] == true["cost"] < 1200
    assert outcome.err.count("float64") == 1 and rule in outcome.err
    (cell,) = gpmod("evaluate", rule, "--vary", "task.examples=100", "--json", *FEW).json
    assert cell["cost"] == true["cost"]
    assert "float64" in gpmod("show", rule, "--simplify", "--tolerance", 0).err


def verdict(result):
    return on_validity(ModulationResult.model_validate(result))


def test_rounding_is_noticed_by_traits_in_long_files_and_from_python(gpmod, caplog, monkeypatch):
    assert "float64" in gpmod("traits", "(1+1e8)-1e8").err
    Path("rules.txt").write_text("hebb\n" * 30 + "(1+1e8)-1e8\n")
    assert "float64" in gpmod("evaluate", "--file", "rules.txt", *FEW).err
    monkeypatch.setattr(logging.getLogger("gp_modulation"), "propagate", True)
    gp_modulation.evaluate(gp_modulation.parse("1e39/2e39"))
    assert "float64" in caplog.text


def test_each_result_names_its_task_and_unlike_tasks_get_a_warning(gpmod):
    run_of("hebb", "noisy", label_noise=0.1)
    for command in ("evaluate", "traits", "theory --t 1"):
        outcome = gpmod(*command.split(), "noisy", "hebb", "--json")
        assert [row["task"]["label_noise"] for row in outcome.json] == [0.1, 0]
        assert "--config noisy" in outcome.err
    assert [s.task["label_noise"] for s in gp_modulation.evaluate(["noisy", "hebb"])] == [0.1, 0]
    gpmod("evaluate", "noisy", "hebb", "--plot", "p.svg", *FEW)
    assert "label_noise = 0.1" in Path("p.svg").read_text()
    alike = gpmod("evaluate", "noisy", "hebb", "--config", "noisy", "--json")
    own, hebb = alike.json
    assert own["fitness"] == hebb["fitness"] and hebb["replicas"] == 16_384
    assert "warning" not in alike.err
    stored = gpmod("evaluate", "hebb", "--config", "noisy/config.toml", "--json")
    assert stored.json[0]["replicas"] == 64 and "--config noisy\n" in stored.err


def test_one_replica_has_no_error_bar(gpmod):
    one = ("evaluate", "hebb", "--set", "task.replicas=1")
    (row,) = gpmod(*one, "--json").json
    assert "±" not in gpmod(*one).out and (row["standard_error"], row["gap_error"]) == (None, None)
    gpmod("run", "archive", *flags(SMALL | {"final.report_replicas": 1}), "--out", "run")
    assert json.loads(Path("run/result.json").read_text())["standard_error"] is None


@pytest.mark.parametrize("objective", ["integrated", "mean", "final"])
def test_every_evaluator_follows_the_objective(objective, gpmod):
    ages = np.arange(1, 141)
    weights = {"integrated": ages, "mean": ages * 0 + 1 / 140, "final": ages == 140}[objective]
    task = flags({"task.objective": objective, "task.examples": 140, "task.replicas": 70})
    fast = gpmod("evaluate", "hebb", "bound", "bayes-scalar", *task, "--json")
    rows = fast.json + gpmod("evaluate", "hebb", "--reference", *task, "--json").json
    for row in rows:
        assert -row["fitness"] == pytest.approx(weights @ row["curve"], rel=1e-5)
    assert rows[0]["gap"] == pytest.approx(rows[0]["fitness"] / rows[1]["fitness"] - 1)
    assert ("optimum only as N grows" in fast.err) == (objective != "integrated")


def test_a_rule_that_beats_the_bound_gets_a_note(gpmod):
    rule = f"{NAMED_RULES['variational']} * 22 / (11 + dot(S, S))"
    outcome = gpmod("evaluate", rule, "--set", "task.inputs=normal", *FEW, "--json")
    assert outcome.json[0]["gap"] < -0.01 and "a rule beats it" in outcome.err


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("bound", "best rule holds beyond its training"),
        ("hebb", "breaks down beyond its training"),
        ("1 - 3 * step(t - 13)", "error has risen again at 300 examples"),
        ("abs(h - sigma_B) / (1 + t) - step(dot(S, S) - 20)", "breaks down"),
    ],
)
def test_a_run_says_in_one_line_where_its_rule_holds(rule, words, tmp_path):
    result = run_of(rule, tmp_path).result
    assert words in verdict(result) and "\n" not in verdict(result)
    assert [trial["task"] for trial in result["validity"]["trials"]] == [
        {"examples": 300},
        {"examples": 1000},
        {"dimension": 50, "examples": 455},
    ]


def test_no_gap_is_quoted_for_a_life_that_is_too_long_for_the_bound(tmp_path):
    line = verdict(run_of("bound", tmp_path, examples=200).result)
    assert "% at 600 examples" in line and "% at 2,000" not in line and "at 2,000 examples" in line


def test_it_is_the_recommended_rule_that_is_tried_and_evaluated(gpmod):
    changes = SMALL | {"final.within": 1, "evolution.start_from": '["variational"]'}
    assert "Caution: the recommended" in gpmod("run", "archive", *flags(changes), "--out", "r").out
    result = json.loads(Path("r/result.json").read_text())
    assert result["gap"] < 0.01 < 0.3 < result["validity"]["trained"]["gap"]
    short, best = (gpmod("evaluate", "r", *flag, "--json", *FEW) for flag in ([], ["--best"]))
    assert best.json[0]["gap"] < 0.02 < 0.3 < short.json[0]["gap"]
    assert "Caution" in gpmod("show", "r", "--format", "latex").err
    assert gp_modulation.render("r") == result["recommended"]["program"] != result["best_program"]
    seeded = run_of("r", "next").config["evolution"]["start_from"]
    assert list(map(gp_modulation.render, seeded)) == [result["recommended"]["program"]]


def test_the_python_export_states_what_the_rule_is_for(gpmod):
    run_of("hebb", "run", label_noise=0.1, inputs="normal", start_length=0.5)
    module = {}
    exec(gpmod("show", "run", "--format", "python").out, module)
    for fact in ("N = 11, 100 examples", "label_noise = 0.1", "standard normal", "length 0.5"):
        assert fact in " ".join(module["__doc__"].split())


def test_a_flag_without_an_effect_is_named(gpmod):
    gpmod(
        "run",
        "backprop",
        *flags({"evolution.years": 1, "learning.hidden": 2, "evolution.population": 10}),
        "--out",
        "b",
    )
    gpmod("study", "paper", "--seeds", 1, *flags(SMALL | ALONE), "--out", "study")
    for words, flag in (
        ("evaluate b --plot p.png --transfer", "--plot, --transfer are"),
        ("show b --simplify --set nonsense=1", "--simplify, --set nonsense are"),
        ("resume study --set seed=9", "--set seed is"),
        ("evaluate hebb --set evolution.population=9", "evolution.population is"),
        ("theory hebb --t 1 --set task.examples=9", "task.examples is"),
    ):
        outcome = gpmod(*words.split())
        assert outcome.status == 0 and f"{flag} ignored" in outcome.err
    assert "ignored" not in gpmod("show", "b").err
