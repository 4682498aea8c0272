import pytest

from gp_modulation.api.kinds import load_settings
from gp_modulation.evolution.measuring import measured
from gp_modulation.evolution.selection import choose
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.language import perceptron_rule

# float32 loses the small term, so the fast evaluator sees a good rule and the reference a bad one.
LIVES_ON_ROUNDING = perceptron_rule("abs(h - sigma_B) * (1 - 2 * step((1e9 + abs(h)) - 1e9))")


def verdict(rules, with_front=False):
    changes = {"final.check_replicas": 256}
    settings = load_settings("archive" if with_front else "paper", changes)
    scorer = settings.scorer(Team(1))
    return measured(choose(rules, settings, scorer), settings, scorer, 4096).as_json()


def test_the_best_finalist_is_reported_beside_hebb_and_the_bound():
    result = verdict([perceptron_rule(rule) for rule in ("hebb", "abs(h - sigma_B)", "adatron")])
    assert result["best_program"] == "(abs (- h sigma_B))"
    assert result["gap"] == pytest.approx(613.1 / 529.4 - 1, abs=0.01)
    assert result["gap"] == pytest.approx(result["fitness"] / result["bound"]["fitness"] - 1)
    assert result["confirmed"] and not result["good"]


def test_a_rule_that_lives_on_rounding_gives_way_to_the_next():
    assert verdict([LIVES_ON_ROUNDING, (1.0,)])["best_program"] == "1"
    alone = verdict([LIVES_ON_ROUNDING])
    assert alone["fitness"] > alone["hebb"]["fitness"] and not alone["confirmed"]


def test_the_recommended_rule_is_the_smallest_within_one_percent():
    near = perceptron_rule(
        "exp((0.68 * dot(J, J) + 0.15) * (-0.81 - h * (1.63 * sigma_B + 0.63 * sigma_J))"
        " / (1.59 - dot(J, J)))"
    )
    rules = [(1.0,), perceptron_rule("adatron"), perceptron_rule("abs(h - sigma_B)"), near]
    result = verdict([*rules, perceptron_rule("variational")], with_front=True)
    within = [row for row in result["front"] if row["cost"] <= 1.01 * result["cost"]]
    assert result["recommended"] == within[0] != within[-1] and "shortest" not in result
    assert [row["size"] for row in result["front"][:2]] == [1, 4]
    assert result["good"]
