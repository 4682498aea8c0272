import numpy as np
import pytest

from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.halt import Halt
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.bound import optimal_rule
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import NAMED_RULES, perceptron_rule
from gp_modulation.perceptron.paired import paired_costs
from gp_modulation.perceptron.task import Task
from gp_modulation.scoring.pairs import evaluators_agree
from tests.perceptron.test_evaluator import ENVIRONMENTS, KEY
from tests.support import forest_of, random_programs

OBJECTIVES = [{"objective": "mean"}, {"objective": "final", "examples": 150}]


@pytest.mark.parametrize("changes", [*ENVIRONMENTS, *OBJECTIVES], ids=str)
def test_float64_follows_each_of_the_fast_evaluators_lives(changes):
    task = Task(**{"examples": 40, **changes})
    rule, evaluator = optimal_rule(task), Evaluator(task, Team(1))
    fast = [evaluator.costs(forest_of([rule]), KEY, 1, replica)[0] for replica in range(60, 70)]
    assert paired_costs(rule, task, KEY, 60, 10, Halt()) == pytest.approx(fast, rel=1e-3)
    assert paired_costs(rule, task, KEY, 61, 10, Halt()) != pytest.approx(fast, rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_a_rule_that_gains_half_a_percent_from_rounding_is_caught(seed):
    evaluator, optimum = Evaluator(Task(), Team(1)), NAMED_RULES["variational"]
    (true,) = evaluator.scores([perceptron_rule(f"{optimum} + 0.0114")], KEY, 32_768)
    assert 0.004 < true.gap < 0.005
    cheat = perceptron_rule(f"{optimum} + 0.0114 * step((1e9 + abs(h)) - 1e9)")
    assert evaluator.scores([cheat], KEY, 64)[0].gap == 0
    assert not evaluator.confirms(cheat, derive_key(seed, "check"), 1024)


def test_honest_rules_are_confirmed_even_if_they_are_chaotic():
    evaluator = Evaluator(Task(), Team(1))
    chaotic = perceptron_rule("1 + sin(300 * h)")
    fast = evaluator.costs(forest_of([chaotic]), KEY, 1)
    assert paired_costs(chaotic, Task(), KEY, 0, 1, Halt()) != pytest.approx(fast, rel=0.01)
    for rule in (chaotic, *map(perceptron_rule, NAMED_RULES), *random_programs(10, 1)):
        assert evaluator.confirms(rule, KEY, 64)


@pytest.mark.parametrize(("bias", "agrees"), [(0, True), (0.01, False)])
def test_more_replicas_are_taken_only_while_in_doubt(bias, agrees):
    asked = []

    def both_costs(first, count):
        asked.append((first, count))
        return 1 + bias + spread * np.random.default_rng(first).normal(size=count), np.ones(count)

    for spread, calls in ((0, range(1, 2)), (0.04, range(2, 6))):  # noqa: B007
        asked.clear()
        assert evaluators_agree(both_costs, 64) == agrees and len(asked) in calls
    assert asked[:2] == [(0, 64), (64, 64)]
