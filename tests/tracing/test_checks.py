"""What is compiled is what the user wrote, or else it is refused."""

import logging

import numpy as np
import pytest
from scipy.special import expit

import gp_modulation as gpm
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.parallel.team import Team
from gp_modulation.problems.built_in.alignment import Alignment
from gp_modulation.problems.built_in.classifier import Classifier
from gp_modulation.problems.built_in.covariance import Covariance
from gp_modulation.problems.built_in.error_signal import ErrorSignal
from gp_modulation.problems.built_in.oja import Oja
from gp_modulation.problems.built_in.optimiser import Optimiser
from gp_modulation.problems.built_in.reward import Reward
from gp_modulation.problems.built_in.soft_committee import SoftCommittee
from gp_modulation.tracing import compiler
from gp_modulation.tracing.checks import checked_trace
from gp_modulation.tracing.graph import ANY_LIFE, Trace
from gp_modulation.tracing.scorer import TracedScorer

ONE_LIFE, KEY = {"task.replicas": 1}, np.uint64(0)


def learner(step, start=lambda random: {}, **declared):
    """`step` takes the state, the rule f, `random` and the age. It gives the loss."""

    class Learner(gpm.Problem):
        rules = {"f": ["x"]}
        known = declared.get("known", {})
        worst = declared.get("worst", 1e3)

        def start(self, random):
            return start(random)

        def step(self, state, rule, random, age):
            return state, step(state, rule.f, random, age)

    return Learner(examples=declared.get("examples", 100))


def showing(expression, **options):
    return learner(lambda state, f, random, age: f(expression(age, random)), **options)


def trace_of(problem, lives=()):
    atoms = {name: Input(name) for names in problem.rules.values() for name in names}
    rules = {rule: tuple(map(atoms.get, names)) for rule, names in problem.rules.items()}
    return checked_trace(problem, Language(rules, PROBLEM_OPERATORS, named=problem.known), lives)


def both_costs(problem, program="x"):
    """Of one life: by the user's code, and compiled."""
    own = gpm.simulate(problem, program).losses.mean()
    return own, gpm.evaluate(program, problem=problem, settings=ONE_LIFE).cost


def cross_entropy(age, random):
    return -np.log(1 - np.clip(expit(age * 1.0), 1e-12, 1 - 1e-12))


def aliased(age, random):
    total = np.zeros(2)
    for part in [total]:
        part += (age > 50) * 1.0
    return total.sum()


AGES = np.arange(1, 101)
MEANT = [
    (lambda age, _: 2 ** -(age // 50), 0.7425),
    (lambda age, _: 0.5 ** ((age > 50) + (age > 75)), 0.6875),
    (lambda age, _: np.where(~(age > 50), 1.0, 0.0), 0.5),
    (lambda age, _: np.where(~(age / 10 > 5) & np.ones(1, bool), 1.0, 0.0)[0], 0.5),
    (lambda _, random: (random.random() < 2) + (random.normal() < 99), 2),
    (cross_entropy, -np.log(1 - np.minimum(expit(AGES), 1 - 1e-12)).mean()),
    (lambda age, _: 1 + 0 * age / (0 * age + np.finfo(float).tiny), 1),
    (lambda age, _: 1 + 0 * np.nan_to_num(np.inf * age), 1),
    (lambda age, _: ((age + 1e-8) ** 2 - age**2) / 1e-8, 101),
    (lambda age, _: (age * 2654435761) % 16, (AGES * 2654435761 % 16).mean()),
    (lambda age, _: np.log(np.exp(age * 1.0)), 50.5),
    (lambda age, _: abs((np.int8(age) + np.int8(60)) * 1.0), abs(np.int8(AGES + 60) * 1.0).mean()),
    (
        lambda age, _: np.int64(50) // abs(age - 70),
        (50 // abs(np.delete(AGES, 69) - 70)).sum() / 100,
    ),
    (aliased, 1.0),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("expression", "meant"), MEANT)
def test_an_expression_means_the_same_compiled(expression, meant):
    assert both_costs(showing(expression)) == pytest.approx((meant, meant), rel=1e-5)


def test_a_pythons_number_in_the_state_counts_as_the_age_does():
    def step(state, f, random, age):
        state["t"] += 1
        return f(2 ** -((state["t"] > 50) + (state["t"] > 75)))

    assert both_costs(learner(step, lambda _: {"t": 0})) == pytest.approx((0.6875, 0.6875))


def cold_softmax(state, f, random, age):
    odds = np.exp(state["values"] / 0.01)
    arm = random.choice(3, p=odds / odds.sum())
    reward = state["means"][arm] + 0.1 * random.normal()
    state["values"][arm] += f(reward - state["values"][arm])
    return state["means"].max() - state["means"][arm]


@pytest.mark.parametrize(("first", "known"), [(1.0, {"plain": "0.3 * x"}), (0.6, {})])
def test_a_learner_that_overflows_float32_is_compiled_in_float64(first, known):
    def start(random):
        return {"means": random.uniform(size=3), "values": np.full(3, first)}

    problem, some = learner(cold_softmax, start, known=known, worst=1.0), {"task.replicas": 256}
    fast, slow = (
        gpm.evaluate("0.3 * x", problem=problem, settings=some, reference=reference).cost
        for reference in (False, True)
    )
    assert fast == pytest.approx(slow, rel=1e-3) and fast < 0.1


def test_clock_times_in_a_table_keep_their_seconds():
    times = np.array([[1.7e9 + 7 * n, 1.7e9 + 7 * n + 1 + n % 5] for n in range(100)])
    problem = showing(lambda _, random: np.diff(random.deal(times))[0])
    assert both_costs(problem) == pytest.approx((3, 3))


def test_a_guard_counts_even_if_no_trial_sets_it_off():
    for guard in (lambda p: 1 - np.minimum(p, 1 - 1e-12), lambda p: 1 - p + 1e-12):
        problem = learner(lambda state, f, random, age, g=guard: 1 - np.log(g(expit(f(0.0)))))
        assert both_costs(problem, "20") == pytest.approx((21, 21), rel=1e-4)


def test_a_small_increment_is_not_lost_in_a_large_sum():
    def step(state, f, random, age):
        state["sum"] += 0.01
        return f(state["sum"] - 1e6)

    assert both_costs(learner(step, lambda _: {"sum": 1e6})) == pytest.approx((0.505, 0.505))


def test_a_rule_that_needs_more_than_float32_is_refused_at_its_call():
    def step(state, f, random, age):
        slope = (f(age + 1e-8) - f(age)) / 1e-8
        return abs(slope)

    with pytest.raises(gpm.InputError, match="(?s)a rule computes in float32.*slope ="):
        trace_of(learner(step, known={"same": "x"}))


def test_a_picked_row_is_a_view():
    def step(state, f, random, age):
        row = state["W"][random.integers(2)]
        state["W"] *= np.where(age == 60, 0, 1)
        row += 1
        return f(state["W"].sum())

    meant = (np.arange(1, 60).sum() + np.arange(1, 42).sum()) / 100
    problem = learner(step, lambda _: {"W": np.zeros((2, 1))})
    assert both_costs(problem) == pytest.approx((meant, meant))


def tied(random):
    W = np.zeros((2, 2))
    return {"W": W, "back": W.T}


def test_tied_weights_stay_tied():
    def step(state, f, random, age):
        state["W"] += 1
        return f(state["back"].sum())

    assert both_costs(learner(step, tied)) == pytest.approx((202, 202))


def test_weights_that_are_tied_at_birth_only_are_refused_if_that_shows():
    def step(state, f, random, age):
        state["back"] = state["back"] + 1
        return f(state["back"].sum() + state["W"].sum())

    def in_place(state, f, random, age):
        state["W"] += 1
        return step(state, f, random, age)

    assert both_costs(learner(step, tied)) == pytest.approx((202, 202))
    with pytest.raises(gpm.InputError, match=r"state\['W'\] is changed in place.*copy"):
        trace_of(learner(in_place, tied))


def chaotic(state, f, random, age):
    state["x"] = 3.99 * state["x"] * (1 - state["x"])
    state["w"] += f(state["x"] - state["w"])
    return abs(state["x"] - state["w"])


def on_a_lattice(state, f, random, age):
    """Its field is often 0 but for rounding, whose sign depends on the order of the sum."""
    x = 2.0 * random.integers(2, size=9) - 1
    is_wrong = x[0] * (state["w"] @ x + 0.1 * x[1:].sum()) <= 0
    state["w"] += f(is_wrong * x[0] * x)
    return is_wrong * 1.0


@pytest.mark.parametrize(
    ("step", "start"),
    [
        (chaotic, lambda random: {"x": random.random(), "w": 0.0}),
        (on_a_lattice, lambda random: {"w": np.zeros(9)}),
    ],
)
def test_an_honest_learner_that_rounding_sends_astray_is_not_refused(step, start):
    problem = learner(step, start, known={"plain": "0.1 * x"})
    assert trace_of(problem, [100, 1000]).longest_life == ANY_LIFE


def test_a_life_in_which_an_index_leaves_its_range_fails_from_then_on():
    def step(state, f, random, age):
        np.zeros(2)[(f(age) > 500) * 2] = 1
        return 1 + 0 * f(age)

    score = gpm.evaluate("1000 * step(1 - abs(x - 91))", problem=learner(step), settings=ONE_LIFE)
    assert score.curve.tolist() == [1] * 90 + [1e3] * 10


def test_a_guess_that_asks_for_a_negative_spread_is_no_reason_to_refuse():
    problem = learner(lambda state, f, random, age: abs(random.normal(0, 0.02 - f(1.0))))
    assert trace_of(problem).longest_life == ANY_LIFE


@pytest.mark.parametrize(("length", "longest"), [(100, 100), (300, 300), (5000, 1000)])
def test_a_longer_life_is_offered_only_as_far_as_the_data_go(length, longest):
    problem = showing(lambda age, _: np.ones(length)[age - 1])
    trace = trace_of(problem, [100, 300, 1000, 10_000])
    assert Trace.unpack(trace.pack(), trace.rules).longest_life == longest


def test_a_run_has_no_verdict_on_lives_that_cannot_be_lived(tmp_path):
    few = {"evolution.generations": 1, "evolution.population": 20, "evolution.list_nodes": 3}
    problem = showing(lambda age, _: np.arange(30.0)[age - 1], examples=30)
    run = gpm.evolve(problem, tmp_path / "run", settings=few | {"final.report_replicas": 64})
    assert run.result["validity"]["trials"] == []


def test_only_a_longer_life_is_compiled_in_float64_if_only_it_may_need_that():
    trace = trace_of(showing(lambda age, _: age**3 % 7), [100, 1000])
    stored = Trace.unpack(trace.pack(), trace.rules)
    language = Language({"f": (Input("x"),)})
    task = {"examples": 1000, "replicas": 1, "objective": "mean", "worst": 10, "baseline": None}
    (score,) = TracedScorer(stored, language, Team(1), **task).scores([language.inputs], KEY, 1)
    assert stored.float32_life == 100 and score.curve.tolist() == [n**3 % 7 for n in range(1, 1001)]


def test_a_branch_that_only_a_very_long_life_takes_is_checked():
    problem = showing(lambda age, _: np.where(age > 5000, age**5 % 7, 1))
    trace_of(problem, [100, 1000])
    with pytest.raises(gpm.InputError, match=r"at age 5... .* above 2\*\*53"):
        trace_of(problem, [100, 10_000])


@pytest.mark.parametrize(
    "problem",
    [Oja, Covariance, Classifier, ErrorSignal, SoftCommittee, Alignment, Optimiser, Reward],
)
def test_the_built_in_problems_stay_in_float32(problem):
    assert trace_of(problem()).float32_life == ANY_LIFE


@pytest.mark.parametrize(
    ("features", "limit"),
    [(400, "500,000 operations"), (20_000, "an array of 400,040,001 numbers")],
)
def test_a_problem_that_is_too_large_is_refused_by_its_setting(features, limit):
    with pytest.raises(
        gpm.InputError, match=f"^the problem .* task.features={features}: .*{limit}"
    ):
        checked_trace(Classifier(features=features))


def test_a_long_compilation_is_announced(monkeypatch, caplog):
    monkeypatch.setattr(compiler, "LARGE_TRACE", 1)
    monkeypatch.setattr(compiler, "read_cached", lambda path: None)
    with caplog.at_level(logging.INFO):
        trace_of(showing(lambda age, _: age / 123))
    assert "Compiling the problem" in caplog.text
