"""The further numbers that a step returns, and the standard errors of all curves."""

import numpy as np
import pytest

import gp_modulation as gpm


class Plain(gpm.Problem):
    examples: int = 20
    rules = {"move": ["error"]}
    known = {"delta": "0.5 * error"}
    worst = 1000.0

    def start(self, random):
        return {"guess": 0.0}

    def step(self, state, rule, random, age):
        noise = 3 * random.normal()
        guess = state["guess"] + rule.move(error=10 - state["guess"])
        return {"guess": guess}, (guess - 10 + noise) ** 2, *self.further(guess, noise, age)

    def further(self, guess, noise, age):
        return []


class Measured(Plain):
    def further(self, guess, noise, age):
        return [{"guess": guess, "noise": noise, "late": np.log(age - 2.5)}]


def test_a_measure_has_its_mean_and_its_standard_error_at_each_age():
    score = gpm.evaluate("delta", problem=Measured, settings={"task.replicas": 4096})
    guess, noise, late = score.measures.values()
    np.testing.assert_allclose(guess.curve, 10 * (1 - 0.5 ** np.arange(1, 21)), rtol=1e-6)
    np.testing.assert_allclose(noise.curve_error, 3 / 64, rtol=0.05)
    assert np.isnan(late.curve).tolist() == [True] * 2 + [False] * 18
    assert score.as_json()["measures"]["late"]["curve"][:2] == [None, None]
    # The square of a normal number has the variance 2σ⁴.
    assert score.curve_error[-1] == pytest.approx(9 * np.sqrt(2) / 64, rel=0.1)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_one_life_by_the_users_code_has_the_measures_of_the_first_replica():
    life = gpm.simulate(Measured, "delta")
    score = gpm.evaluate("delta", problem=Measured, settings={"task.replicas": 1})
    np.testing.assert_allclose(life.measures["noise"], score.measures["noise"].curve, rtol=1e-6)


def test_measures_change_nothing_in_a_search_and_are_stored_with_it(tmp_path):
    settings = {"evolution.generations": 2, "evolution.population": 20, "archive.max_nodes": 7}
    plain, measured = (
        gpm.evolve(problem, tmp_path / problem.__name__, settings=settings)
        for problem in (Plain, Measured)
    )
    assert plain.history == measured.history
    assert list(gpm.evaluate(measured).measures) == ["guess", "noise", "late"]


@pytest.mark.parametrize(
    ("returned", "message"),
    [(0.5, "named numbers"), ({"w": np.zeros(2)}, "'w' must be one number"), ({"": 1}, "one line")],
)
def test_what_is_no_measure_is_refused(returned, message):
    class Wrong(Plain):
        def further(self, guess, noise, age):
            return [returned]

    with pytest.raises(gpm.InputError, match=message):
        gpm.evaluate("delta", problem=Wrong)


@pytest.mark.parametrize(
    ("rule", "reference"), [("hebb", False), ("hebb", True), ("bayes-scalar", False)]
)
def test_the_perceptrons_last_error_is_that_of_its_final_cost(rule, reference):
    task = {"task.objective": "final", "task.examples": 10, "task.replicas": 200}
    score = gpm.evaluate(rule, settings=task, reference=reference)
    assert score.curve_error[-1] == pytest.approx(score.standard_error, rel=1e-4)
