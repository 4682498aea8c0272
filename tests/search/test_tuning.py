"""Tuning, on a learner whose best numbers are known exactly."""

import numpy as np
import pytest

from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import compute, numbers
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.search.tunable import MOST_NUMBERS, tunable
from gp_modulation.search.tuning import _paired_jumps, polished, tuned

LANGUAGE, KEY = (
    Language({"guess": (Input("a"), Input("b"))}, PROBLEM_OPERATORS),
    derive_key(1, "test"),
)


class Regression:
    """The rule should be 0.7·a − 20·b. Noise makes the least cost 1, and a loss is at most 9."""

    def __init__(self, offset=0.0):
        self.offset = offset

    forest, glance, team = staticmethod(list), 16, Team(2)

    def affordable(self, replicas):
        return replicas

    def scale_of(self, program):
        return 1.0 if self.offset else None

    def costs(self, forest, key, replicas):
        a, b, noise = np.random.default_rng(int(key)).normal(size=(3, replicas))
        inputs, target = {"a": a, "b": b / 20}, 0.7 * a - b + noise
        errors = np.array([compute(program, inputs) - target for program in forest])
        return np.mean(np.fmin(abs(errors), 3) ** 2, axis=1) + self.offset


def read(text):
    return parse_program(text, LANGUAGE)


def tuned_numbers(text, scorer=None):
    (program,) = tuned(scorer or Regression(), [read(text)], KEY)
    return numbers(program)


@pytest.mark.parametrize("offset", [0, -1, -1000])
@pytest.mark.parametrize("a", [70, 0.007, -70])
@pytest.mark.parametrize("b", [-2000, -0.2, 0.2])
def test_numbers_are_found_from_a_hundred_times_off_whatever_the_costs_sign(a, b, offset):
    found = tuned_numbers(f"{a} * a + {b} * b", Regression(offset))
    assert found == pytest.approx([0.7, -20], rel=0.1)
    assert all(float(f"{number:.3g}") == number for number in found)


def test_signs_stay_where_flipping_them_gains_nothing():
    rate, of_a, of_b = tuned_numbers("-30 * (-2 * a + 0.1 * b)")
    assert rate < 0 and [rate * of_a, rate * of_b] == pytest.approx([0.7, -20], rel=0.1)


def test_a_number_that_does_not_matter_keeps_its_value():
    *_, idle = tuned_numbers("5 * a - 5 * b + 0 * 1.2345")
    assert idle == 1.2345


def test_a_number_that_is_best_left_out_shrinks_within_reach():
    *_, constant = tuned_numbers("0.7 * a - 20 * b + 1e6")
    assert constant >= 100
    *_, constant = tuned_numbers("0.7 * a - 20 * b + 3")
    assert abs(constant) < 0.1


def test_a_gain_that_the_last_lives_deny_is_given_up():
    class Fickle(Regression):
        def costs(self, forest, key, replicas):
            costs = super().costs(forest, key, replicas)
            return costs if replicas < 16_384 else 10 - costs

    assert tuned_numbers("5 * a", Fickle()) == [5] != tuned_numbers("5 * a")


def test_a_program_is_tuned_alike_beside_any_others():
    first, second = read("5 * a - 3 * b"), read("9 * a")
    bare, huge = read("0"), read(" + ".join(["2 * a"] * (MOST_NUMBERS + 1)))
    (alone,) = tuned(Regression(), [first], KEY)
    assert tuned(Regression(), [second, bare, first, huge], KEY)[1:] == [bare, alone, huge]


def test_a_rule_without_a_number_gets_a_rate_if_that_helps():
    assert tuned_numbers("a") == pytest.approx([0.7], rel=0.1)
    assert tuned_numbers("a - a") == []


def test_a_polish_mends_numbers_that_are_nearly_right():
    program = polished(Regression(), read("0.9 * a - 16 * b"), KEY, 4096)
    assert numbers(program) == pytest.approx([0.7, 20], rel=0.08)


def test_the_largest_numbers_stay_finite():
    assert np.isfinite(tuned_numbers("1.7e308 * a + 5e-324 * b")).all()


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("0.5 * a + 0.5 * a * b", [1, 1]),
        ("max(0, 2 * a)", [1]),
        ("3 * (a / 6)^3", [1, 3]),
        ("((a / 6)^2 + 1)^2", [4, 2]),
        ("average(2 * a, 0.1) / (1 + abs(average(2 * a, 0.1))) + average(b, 0.1)", [2, 2, 1, 1]),
    ],
)
def test_only_the_copies_in_a_power_or_of_a_memory_are_one_number(text, counts):
    assert list(map(len, tunable(read(text)))) == counts


def test_two_numbers_that_gain_only_together_are_found():
    class Trap(Regression):
        """All five numbers are best at 0.5, but for a well where the first two are 1.5 and 0.05."""

        def costs(self, forest, key, replicas):
            logs = np.log(np.abs([numbers(program) for program in forest])).reshape(-1, 5)
            is_in_well = (abs(logs[:, :2] - np.log([1.5, 0.05])) < 0.3).all(axis=1)
            return 2 + (logs - np.log(0.5)) ** 2 @ [0.01, 0.01, 1, 1, 1] - is_in_well

    found = tuned_numbers("0.5 * a + 0.5 * b + 0.5 * a * b + 0.5 * a * a + 0.5", Trap())
    assert found == pytest.approx([1.5, 0.05, 0.5, 0.5, 0.5], rel=0.4)


@pytest.mark.parametrize("count", [2, 12, 13, 16, MOST_NUMBERS])
def test_paired_jumps_try_every_two_factors_however_many_numbers_there_are(count):
    rows = _paired_jumps(count)
    assert len(rows) <= 2000
    assert len({tuple(row[row != 1]) for row in rows}) == 6 * 6
