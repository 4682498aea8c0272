"""The user's own code, the fast path and the random numbers that they share."""

import numpy as np
import pytest
from scipy import stats

import gp_modulation as gpm

ROWS = np.arange(10.0).reshape(5, 2)


class Draws(gpm.Problem):
    examples: int = 10
    rules = {"F": ["x"]}
    worst = 1e3

    def start(self, random):
        own = random.normal(size=(3, 2))
        drawn = dict.fromkeys(["dealt", "pair", "chosen", "own_dealt"], np.zeros(2))
        return {"own": own, "layers": [0, {"order": random.permutation(4)}], **drawn}

    def step(self, state, rule, random, age):
        count, rest = state["layers"]
        weighted = random.choice(3, p=np.exp(state["own"][:, 0]) / np.exp(state["own"][:, 0]).sum())
        state["dealt"], state["own_dealt"] = random.deal(ROWS), random.deal(state["own"])
        cards = np.arange(4)
        state["pair"] = np.array([random.deal(cards), random.deal(cards)])
        state["chosen"] = random.choice(ROWS) + random.uniform([0, 1], 2) + random.integers(age)
        state["layers"] = [count + rule.F(x=rest["order"][weighted]), rest]
        parts = [state[key] @ [1, 2] for key in ("dealt", "pair", "chosen", "own_dealt")]
        return state, abs(sum(parts) + count + random.normal(1, 2) + random.integers(-2, 2))


@pytest.mark.parametrize(
    ("problem", "program"), [(Draws(), "0.5 * x"), ("oja", "oja"), ("covariance", "bayes")]
)
def test_the_users_code_meets_the_random_numbers_of_the_fast_path(problem, program):
    states, losses = gpm.simulate(problem, program, seed=5)
    fast = gpm.evaluate(program, problem=problem, seed=5, settings={"task.replicas": 1})
    assert len(states) == len(losses) + 1
    np.testing.assert_allclose(fast.curve, losses, rtol=1e-3, atol=1e-4)
    assert not np.allclose(fast.curve, gpm.simulate(problem, program, seed=6).losses, 0.1)


def test_deal_gives_each_row_once_and_then_shuffles_anew():
    states = gpm.simulate(Draws(examples=20), "0").states
    epochs = np.array([state["dealt"][0] for state in states[1:]]).reshape(4, 5)
    assert (np.sort(epochs) == ROWS[:, 0]).all() and len(np.unique(epochs, axis=0)) > 1
    two_a_step = np.array([state["pair"] for state in states[1:]]).reshape(10, 4)
    assert (np.sort(two_a_step) == np.arange(4)).all()
    own = np.array([state["own_dealt"] for state in states[1:4]])
    assert (np.sort(own, axis=0) == np.sort(states[0]["own"], axis=0)).all()


def test_random_has_numpys_distributions():
    class Sample(Draws):
        def start(self, random):
            return {
                "normal": random.normal(3, 2, 2000),
                "uniform": random.uniform(-1, 3, size=2000),
                "integers": random.integers(2, 5, 2000, endpoint=True),
                "weighted": random.choice(3, 2000, p=[0.1, 0.2, 0.7]),
                "distinct": random.choice(50, 30, replace=False),
            }

        def step(self, state, rule, random, age):
            return state, 0

    drawn = gpm.simulate(Sample(examples=1), "0").states[0]
    assert stats.kstest(drawn["normal"], "norm", (3, 2)).pvalue > 0.001
    assert stats.kstest(drawn["normal"], "norm", (3, 2.5)).pvalue < 0.001
    assert stats.kstest(drawn["uniform"], "uniform", (-1, 4)).pvalue > 0.001
    assert stats.chisquare(np.bincount(drawn["integers"])[2:], [500] * 4).pvalue > 0.001
    assert stats.chisquare(np.bincount(drawn["weighted"]), [200, 400, 1400]).pvalue > 0.001
    assert len(set(drawn["distinct"])) == 30


@pytest.mark.parametrize(
    ("problem", "known", "cost"), [("oja", "oja", 0.1390), ("covariance", "bayes", 418.6)]
)
def test_the_built_in_problems_have_their_reference_costs(problem, known, cost):
    score = gpm.evaluate(known, problem=problem)
    assert abs(score.cost - cost) < 4 * score.standard_error < 0.03 * cost


def test_no_rule_makes_a_cost_nan_or_negative():
    wild = ["1e38 * 1e38 * x", "1e38 * 1e38 - 1e38 * 1e38 * w", "-20 * w", "exp(exp(exp(y)))"]
    for score in gpm.evaluate(wild, problem="oja", settings={"task.replicas": 64}):
        assert 0.5 < score.cost <= 2 and np.isfinite(score.curve).all()
