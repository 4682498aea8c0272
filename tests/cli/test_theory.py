from pathlib import Path
from xml.etree import ElementTree

import pytest

import gp_modulation as gpm
from tests.support import SMALL, flags
from validation.theory import SIGHT_CEILINGS, SIGHT_COSTS


def test_json_holds_each_rules_curve_at_the_times_asked_for(gpmod):
    hebb, bayes, pole = gpmod("theory", "hebb", "Bayes", "1/h", "--t", "1, 5", "--json").json
    assert (hebb["rule"], hebb["t"], hebb["exponent"]) == ("hebb", [1, 5], 0.5)
    assert hebb["error"] == pytest.approx([0.2856, 0.1626], rel=1e-3)
    assert bayes["error"] == pytest.approx([0.2544, 0.08394], rel=1e-3)
    assert (pole["t"], pole["error"], pole["cost"]) == ([], [], None)


def test_the_table_states_each_rules_fate(gpmod):
    out = gpmod("theory", "optimal", "-1", "1/h").out
    for words in ("0.008623", "80.35", "optimal: e_g → 0.8834/t\n", "-1: never learns", "pole"):
        assert words in out


def test_a_run_brings_its_own_environment(gpmod):
    noise = {"task.label_noise": 0.1}
    only_hebb = {"evolution.population": 1, "evolution.start_from": "hebb"}
    assert gpmod("run", "paper", "--out", "run", *flags(SMALL | noise | only_hebb)).status == 0
    run, plain = gpmod("theory", "run", "hebb", "--json").json
    assert run["error"] == gpm.predict("hebb", settings=noise).error.tolist() != plain["error"]


@pytest.mark.slow
def test_sights_gives_the_costs_of_eq_9_and_programs_that_have_them(gpmod):
    found = {row["rule"]: row for row in gpmod("theory", "--sights", "--json").json}
    assert {name: found[name]["cost"] for name in SIGHT_COSTS} == pytest.approx(SIGHT_COSTS, 0.005)
    for name, ceiling in SIGHT_CEILINGS.items():
        assert gpm.predict(found[name]["program"]).cost == found[name]["cost"] <= ceiling


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("theory", "at least one RULE"),
        ("theory optimall", "did you mean 'optimal'"),
        ("theory bayes-full", "gpmod evaluate"),
        ("evaluate optimal", "gpmod theory"),
        ("theory hebb --t 1,x", "not a list"),
        ("theory hebb --t -1", "between 0 and"),
        ("theory h2", "committee"),
        ("theory hebb --set task.switch_at=[5]", "switch_at"),
        ("theory hebb gibbs --set task.drift=0.1", "without noise or drift"),
        ("theory hebb --sights", "no other input"),
        ("evaluate hebb bayes-full --set task.label_noise=0.1", "no noise"),
        ("theory hebb --plot curves.txt", ".svg"),
        ("evaluate hebb --plot missing/curves.svg", "existing folder"),
        ("theory" + " hebb" * 29, "28 curves"),
    ],
)
def test_bad_input_is_refused_with_its_reason_and_nothing_is_written(gpmod, words, reason):
    command, *rest = words.split()
    outcome = gpmod(command, "--plot", "curves.svg", *rest)
    assert (outcome.status, outcome.out) == (2, "")
    assert reason in outcome.err
    assert not list(Path().iterdir())


def test_evaluate_takes_the_bayesian_learners_among_rules(gpmod):
    rules = "bayes-full", "hebb", "bayes-scalar"
    full, hebb, scalar = gpmod("evaluate", *rules, "--set", "task.replicas=256", "--json").json
    assert hebb["fitness"] < scalar["fitness"] < full["fitness"]
    assert full["fitness"] == gpm.evaluate("bayes-full", settings={"task.replicas": 256}).fitness


@pytest.mark.parametrize("command", ["theory", "evaluate"])
def test_plot_names_each_rule_and_leaves_the_json_alone(gpmod, command):
    assert len(gpmod(command, "hebb", "adatron", "--plot", "curves.SVG", "--json").json) == 2
    assert ElementTree.parse("curves.SVG").getroot().tag.endswith("svg")
    assert "adatron" in Path("curves.SVG").read_text("utf-8")


def test_the_api_draws_theory_and_simulation_together(tmp_path):
    results = {"theory": gpm.predict(gpm.parse("hebb")), "simulation": gpm.evaluate("hebb")}
    gpm.plot_curves(results, tmp_path / "both.png")
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")
