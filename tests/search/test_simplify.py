import pytest

from gp_modulation.common.callers import listening
from gp_modulation.language.printers import infix
from gp_modulation.language.program import expand, rounded
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import STUDENT, perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.search.simplify import simplify

BLOATED = perceptron_rule(
    "abs(1.0003217 * h - sigma_B) + exp(-9 - h * h) * sqrt(dot(J, S) + dot(S, S))"
)


def simplified(program, *tolerance):
    return simplify(program, Evaluator(Task(), Team(1)), *tolerance)


def test_junk_that_algebra_cannot_see_is_pruned():
    found = simplified(BLOATED)
    assert infix(found.program) == "abs(h - sigma_B)"
    assert abs(found.after.cost / found.before.cost - 1) <= 0.002
    assert found.before.cost == pytest.approx(613.1, abs=3)


def test_roots_and_exponents_are_gathered_as_a_person_would():
    rule = "sqrt(71.7 * exp(-6.46 * Q) * exp(-5.24 * exp(h * (sigma_B / (0.563 / Q)))))"
    found = simplified(perceptron_rule(rule))
    assert len(found.program) <= 15 and "sqrt" not in infix(found.program)


def test_no_tolerance_means_algebra_alone():
    assert len(simplified(BLOATED, 0).program) == len(BLOATED)


def test_what_matters_stays_until_the_tolerance_allows():
    rule = perceptron_rule("1 / (1 + exp(h * sigma_B * 3 * dot(J, J)))")
    assert STUDENT in expand(simplified(rule).program)
    loose = simplified(rule, 0.5)
    assert len(loose.program) == 1 and 0.002 < loose.after.gap <= 0.5


def test_numbers_stay_short_when_the_held_out_replicas_reject_the_roundings():
    rule = perceptron_rule(
        "0.9119 * sqrt((1.912 - 0.8395 * sigma_B * h) / (2.895 + exp(exp(dot(J, J)"
        " * exp(sqrt(h + 0.3405 * sigma_B / (0.5246 + dot(J, J))))))))"
    )
    found = simplify(rule, Evaluator(Task(label_noise=0.1), Team(1))).program
    assert len(found) < len(rule) and found == rounded(found, 4)


def test_work_is_limited_and_told_of(monkeypatch, caplog):
    monkeypatch.setattr("gp_modulation.search.simplify._MOST_WORK", 1)
    notes = []
    with listening(notes.append):
        found = simplified(BLOATED)
    assert len(found.program) == len(BLOATED) and "limit of work" in caplog.text
    assert notes[0] == f"simplifying: {len(BLOATED)} nodes are left"


@pytest.mark.parametrize("text", ["(((h^9)^9)^4)^4", "(((sqrt(h)^9)^9)^4)^4 / x"])
def test_a_product_of_thousands_of_factors_is_simplified(text):
    assert len(simplified(program := perceptron_rule(text), 0).program) <= len(program)
