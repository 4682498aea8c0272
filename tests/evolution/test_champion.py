import pytest

from gp_modulation.evolution.champion import Jury
from gp_modulation.experiments import load_settings
from gp_modulation.language.printers import lisp
from gp_modulation.language.rules import read_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.runs.team import Team

# float32 loses the small term, so the fast evaluator sees a good rule and the reference a bad one.
LIVES_ON_ROUNDING = read_rule("abs(h - sigma_B) * (1 - 2 * step((1e9 + abs(h)) - 1e9))")


def verdict(rules, with_front=False):
    settings = load_settings("paper", {"final.report_replicas": 4096, "final.check_replicas": 256})
    return Jury(settings, Evaluator(settings.task, Team(1))).verdict(rules, with_front)


def test_the_best_finalist_is_reported_beside_hebb_and_the_bound():
    result = verdict([read_rule(rule) for rule in ("hebb", "abs(h - sigma_B)", "adatron")])
    assert result["best_program"] == "(abs (- h sigma_B))"
    assert result["gap"] == pytest.approx(613.1 / 529.4 - 1, abs=0.01)
    assert result["gap"] == pytest.approx(result["fitness"] / result["bound"]["fitness"] - 1)
    assert result["confirmed"] and not result["good"]


def test_a_rule_that_lives_on_rounding_gives_way_to_the_next():
    assert verdict([LIVES_ON_ROUNDING, (1.0,)])["best_program"] == "1"
    alone = verdict([LIVES_ON_ROUNDING])
    assert alone["fitness"] > alone["hebb"]["fitness"] and not alone["confirmed"]


def test_the_recommended_rule_is_the_smallest_within_one_percent():
    near = read_rule(
        "exp((0.68 * dot(J, J) + 0.15) * (-0.81 - h * (1.63 * sigma_B + 0.63 * sigma_J))"
        " / (1.59 - dot(J, J)))"
    )
    rules = [(1.0,), read_rule("adatron"), read_rule("abs(h - sigma_B)"), near]
    result = verdict([*rules, read_rule("variational")], with_front=True)
    assert [row["size"] for row in result["front"]] == [1, 4, len(near), result["size"]]
    assert result["recommended"]["program"] == lisp(near)
    assert result["good"]
