"""What a run on a problem ends with: honest, short rules, and a verdict against tuned rivals."""

import logging
import re

import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.api.kinds import load_settings
from gp_modulation.evolution.selection import ladder
from gp_modulation.language.printers import infix
from gp_modulation.language.program import compute
from gp_modulation.language.protections import poles, reprotected
from gp_modulation.parallel.team import Team
from gp_modulation.scoring.score import Pairing, Score
from gp_modulation.search.finishing import finished

BRIEF = {
    "evolution.population": 100,
    "evolution.generations": 8,
    "final.choose_replicas": 512,
    "final.check_replicas": 8,
    "final.report_replicas": 1024,
}


class Switch(gpm.Problem):
    """The target is x where `on` is 0, and 0.35·x where it is 1. So x·(0.35 / on) would do."""

    examples: int = 10
    rules = {"guess": ["x", "on"]}
    known = {"slow": "0.01 * x", "bare": "x"}
    worst = 9.0

    def start(self, random):
        return {}

    def step(self, state, rule, random, age):
        x, on = random.normal(), np.where(random.random() < 0.5, 1.0, 0.0)
        target = x * (1 - 0.65 * on) + 0.1 * random.normal()
        return state, (rule.guess(x=x, on=on) - target) ** 2


class Deaf(Switch):
    """No rule can guess pure noise."""

    def step(self, state, rule, random, age):
        return state, (rule.guess(x=random.normal(), on=1.0) - random.normal()) ** 2


class Roots(Switch):
    """No input is ever exactly 0."""

    def step(self, state, rule, random, age):
        x, on = random.normal(size=2)
        target = np.sign(x) * np.sqrt(abs(x) / (0.05 + abs(on))) + 0.1 * random.normal()
        return state, abs(rule.guess(x=x, on=on) - target)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return gpm.evolve(Switch, tmp_path_factory.mktemp("ladder") / "run", settings=BRIEF)


def final_forms(*rules, problem=Switch):
    settings = load_settings(problem, BRIEF)
    forms = finished(list(map(settings.read, rules)), settings, settings.scorer(Team(1)))
    return list(map(infix, forms))


def test_the_search_finds_the_honest_form_of_an_if(run):
    assert run.result["recommended"]["cost"] == pytest.approx(0.01, rel=0.1)
    for row in run.front:
        program, inputs = load_settings(Switch, {}).read(row["program"]), {"x": 1.0, "on": 0.0}
        assert compute(program, inputs) == compute(reprotected(program), inputs)


@pytest.mark.parametrize("scheme", ["archive", "paper"])
def test_only_the_papers_scheme_keeps_a_founder_that_divides_by_zero(
    scheme, tmp_path, caplog, gpmod
):
    cheat = "x * (0.35 / on)"
    changes = {
        "evolution.start_from": [cheat],
        "evolution.generations": 1,
        "evolution.list_nodes": 0,
    }
    run = gpm.evolve(Switch, tmp_path, settings=BRIEF | changes | {"evolution.scheme": scheme})
    assert (run.result["infix"] == cheat) == (scheme == "paper")
    assert ("rests on the value of x/0" in caplog.text) == (scheme == "archive")
    assert ("div(" in gpmod("resume", run.path).out) == (scheme == "paper")


def test_a_finalist_is_simplified_polished_and_rounded():
    (form,) = final_forms("sqrt(1.4 * 0.7071) * (x - 0.4 * on * x - 0.1234 * x * on)")
    assert form.count("x") == 1 and len(gpm.parse(form, problem=Switch)) <= 7
    assert gpm.evaluate(form, problem=Switch).cost == pytest.approx(0.01, rel=0.02)
    assert not re.search(r"[1-9]\.?\d{3}", form)


def test_a_finalist_loses_a_pole_that_its_training_never_met():
    *_, form = final_forms("x / sqrt(x * on)", problem=Roots)
    settings = load_settings(Roots, {})
    assert "sign(x)" in form and not poles(settings.read(form), settings.run_language)


def test_an_export_names_a_pole_and_the_form_without_it(caplog):
    gpm.render("x / sqrt(x)", "python", problem=Switch)
    assert "if x is ever exactly 0" in caplog.text and "sign(x) * sqrt(x)" in caplog.text
    caplog.clear()
    gpm.render("x / (1 + abs(x))", "python", problem=Switch)
    assert not caplog.text


def test_rivals_are_tuned_and_the_verdict_is_against_the_best(run, gpmod):
    result = run.result
    best_possible = 0.01 + 0.325**2  # of a rule that ignores `on`
    for name in ("slow", "bare"):
        tuned = result["tuned"][name]
        assert tuned.keys() >= gpm.evaluate("bare", problem=Switch).as_json().keys() | {"rule"}
        assert tuned["cost"] == pytest.approx(best_possible, rel=0.05)
        assert tuned["cost"] < result["known"][name]["cost"]
    answer = result["recommended"]
    assert answer["to_rival"]["gap"] == pytest.approx(
        answer["cost"] / result["tuned"][result["rival"]]["cost"] - 1
    )
    printed = gpmod("resume", run.path).out
    assert f"tuned: its cost is {-answer['to_rival']['gap']:.1%} lower" in printed


def test_each_rung_can_be_had_and_traced_back(run, gpmod):
    result = run.result
    assert result["shortest"]["size"] <= result["recommended"]["size"] <= result["size"]
    assert gpm.render(run.shortest(), "infix") == result["shortest"]["infix"]
    shown = gpmod("show", run.path, "--shortest", "--format", "infix").out
    assert shown.strip() == result["shortest"]["infix"]
    assert "born in generation 0" in gpmod("show", run.path, "--ancestry").out


def against_rival_of_100(*costs, error=0.1):
    pairing = Pairing(100.0, error**2, 0.0, 0.0, None)
    scores = (Score(cost, error, np.empty(0), 1).paired(pairing) for cost in costs)
    return {(float(place),): score for place, score in enumerate(scores)}


@pytest.mark.parametrize(
    ("costs", "error", "recommended", "shortest"),
    [
        ((120, 99.5, 95, 56, 54, 50), 0.1, 4, 2),
        ((120, 101, 100.3, 99.5), 0.1, 2, None),
        ((120, 97.5, 97), 2.0, 1, None),
        ((120, 50), 0.1, 1, 1),
    ],
)
def test_the_ladder_keeps_nine_tenths_of_a_clear_gain(costs, error, recommended, shortest):
    found = ladder(against_rival_of_100(*costs, error=error), 1.0, lambda program: True)
    assert found == ((recommended,), None if shortest is None else (shortest,))


def test_a_rung_that_float64_does_not_confirm_is_passed_over():
    on_front = against_rival_of_100(90, 80, 54, 53, 50)
    assert ladder(on_front, 1.0, lambda program: program[0] % 2) == ((3,), (1,))


def test_a_search_that_has_learnt_nothing_says_so(run, gpmod, caplog):
    with caplog.at_level(logging.WARNING):
        deaf = gpm.evolve(Deaf, "deaf", settings=BRIEF)
    assert deaf.result["learnt"] is False and run.result["learnt"] is True
    assert "learnt next to nothing" in caplog.text
    assert "try another seed" in gpmod("resume", "deaf").out
    assert "beats its known programs" in gpmod("show", "deaf", "--shortest").err
