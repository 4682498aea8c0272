"""The user's own code, the fast path and the random numbers that they share."""

import numpy as np
import pytest
from scipy import stats

import gp_modulation as gpm
from gp_modulation.tracing.distributions import poisson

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
    states, losses, _ = gpm.simulate(problem, program, seed=5)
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


def drawn(draw, count=4000):
    """So many draws of a real life."""

    class Sample(gpm.Problem):
        rules = {"F": []}
        worst = 1.0

        def start(self, random):
            return {"drawn": draw(random, count)}

        def step(self, state, rule, random, age):
            return state, 0

    return gpm.simulate(Sample(examples=1), "0").states[0]["drawn"]


def fits(counts, distribution):
    edges = np.unique(distribution.ppf(np.linspace(0.02, 0.98, 12)))
    expected = np.diff(distribution.cdf([-np.inf, *edges, np.inf])) * len(counts)
    found = np.bincount(np.searchsorted(edges, counts), minlength=len(expected))
    return stats.chisquare(found[expected > 0], expected[expected > 0]).pvalue > 0.001


@pytest.mark.parametrize("rate", [0.05, 3, 15.9, 16, 1e4])
def test_poisson_counts_have_their_distribution(rate):
    counts = drawn(lambda random, count: random.poisson(rate, count))
    assert fits(counts, stats.poisson(rate))
    assert not fits(counts, stats.poisson(rate + 0.15 * rate**0.5))


def test_the_chances_of_a_large_poisson_count_are_exact_to_five_places():
    counts = np.arange(3, 40)
    for rate in (16, 30):
        chances = stats.poisson.cdf(counts, rate)
        for shift, expected in ((-2e-5, counts), (2e-5, counts + 1)):
            is_clear = stats.poisson.pmf(expected, rate) > 1e-4
            normal = stats.norm.ppf(chances + shift)[is_clear]
            assert (poisson(np.array(rate), normal * 0, normal) == expected[is_clear]).all()


@pytest.mark.parametrize(("n", "p"), [(1, 0.3), (7, 0.9), (2000, 0.4)])
def test_binomial_counts_have_their_distribution(n, p):
    counts = drawn(lambda random, count: random.binomial(n, p, count))
    assert fits(counts, stats.binom(n, p)) and not fits(counts, stats.binom(n, p - 0.1 / n**0.5))


def test_the_ends_of_a_distributions_range():
    counts = drawn(lambda random, _: random.binomial([0, 5, 5], [0.5, 0, 1]) + random.poisson(0))
    assert counts.tolist() == [0, 0, 5]


def test_exponential_and_correlated_numbers_have_their_distributions():
    waits = drawn(lambda random, count: random.exponential(2, count))
    assert fits(waits, stats.expon(0, 2)) and not fits(waits, stats.expon(0, 2.3))
    singular = np.array([[2, 1, 3], [1, 1, 2], [3, 2, 5]])
    points = drawn(lambda random, count: random.multivariate_normal([1, 0, -1], singular, count))
    np.testing.assert_allclose(points.mean(axis=0), [1, 0, -1], atol=0.12)
    np.testing.assert_allclose(np.cov(points.T), singular, rtol=0.08)


class Spikes(gpm.Problem):
    examples: int = 30
    rules = {"F": ["x"]}
    worst = 1e3

    def start(self, random):
        return {"rate": random.exponential(10, 2)}

    def step(self, state, rule, random, age):
        spikes = random.poisson(state["rate"]) + random.binomial(age, 0.2)
        spikes += random.binomial(1, 1 / age) + random.binomial(20, 1 / (1 + state["rate"]))
        noise = random.multivariate_normal(spikes, np.diag(state["rate"]) + 1)
        return state, abs(rule.F(x=noise).sum())


def test_compiled_code_draws_the_same_counts():
    fast = gpm.evaluate("x", problem=Spikes(), settings={"task.replicas": 1})
    np.testing.assert_allclose(fast.curve, gpm.simulate(Spikes(), "x").losses, rtol=1e-4)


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
