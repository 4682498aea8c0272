import pytest
from hypothesis import given
from hypothesis import strategies as st

from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.onsets import Census, onset, order, spelt_share
from gp_modulation.perceptron.analysis.statistics import Proportion, surprise_leads
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from tests.support import forest_of


@given(st.lists(st.booleans(), max_size=30), st.integers(1, 5))
def test_an_onset_is_the_first_of_a_streak(flags, running):
    first = "".join("01"[flag] for flag in flags).find("1" * running)
    assert onset(range(len(flags)), flags.__getitem__, running) == (first if first >= 0 else None)


@pytest.mark.parametrize(
    ("surprise", "performance", "verdict"),
    [
        (0, 4, "surprise first"),
        (4, 0, "performance first"),
        (0, 0, "tied"),
        (0, None, "surprise only"),
        (None, 0, "performance only"),
        (None, None, "neither"),
    ],
)
def test_onsets_give_an_order(surprise, performance, verdict):
    assert order({"surprise": surprise, "performance": performance}) == verdict


def test_the_papers_count_finds_spellings_once_a_program():
    rules = ["h * sigma_B + sigma_B * h", "abs(h - sigma_B)", "dot(J, J)", "sigma_B * h"]
    forest = forest_of(map(perceptron_rule, rules))
    assert (spelt_share(forest, "surprise"), spelt_share(forest, "performance")) == (0.5, 0.25)


def test_a_census_finds_the_onsets_of_a_staged_history():
    stages = ["hebb"] * 3 + ["abs(h - sigma_B)"] * 4 + ["variational"] * 5
    forests = [forest_of(map(perceptron_rule, [rule] * 40 + ["hebb"] * 10)) for rule in stages]
    census = Census(range(12), forests.__getitem__, Evaluator(Task(), Team(1)), seed=1)
    assert census.onsets() == {"surprise": 3, "performance": 7}
    assert census.onsets(None) == {"surprise": 7, "performance": 7}
    assert census.onsets(share=0.99) == {"surprise": None, "performance": None}


def test_the_order_is_tested_exactly():
    leads = surprise_leads(["surprise first"] * 9 + ["tied", "neither", "surprise only"])
    assert leads == Proportion(9, 9)
    assert leads.p_value == pytest.approx(2 / 2**9)
    assert leads.interval == pytest.approx((0.025 ** (1 / 9), 1))
