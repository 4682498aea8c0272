"""The native code, against the float64 reference on the same random numbers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gp_modulation.language.parser import parse_program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.tracing import compiler
from gp_modulation.tracing.compiler import compile_trace
from gp_modulation.tracing.graph import Trace
from tests.tracing.graphs import LANGUAGE, RULES, Nodes, random_trace, scorer_of

KEY = derive_key(1, "test")
PROGRAMS = [
    parse_program(text, LANGUAGE)
    for text in (
        "F = tanh(a - 0.5 * b), G = cos(b)",
        "F = 0.25, G = b / (1 + b * b)",
        "F = a, G = 0",
    )
]


def assert_follows_the_reference(scorer, replicas=70):
    for program, fast in zip(PROGRAMS, scorer.scores(PROGRAMS, KEY, replicas), strict=True):
        slow = scorer.reference_score(program, KEY, replicas)
        assert fast.curve == pytest.approx(slow.curve, rel=1e-4)
        assert fast.cost == pytest.approx(slow.cost, rel=1e-4)
        assert fast.standard_error == pytest.approx(slow.standard_error, rel=1e-2, abs=1e-5)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(0, 8), st.integers(1, 60), st.sampled_from([0, 7]))
def test_random_graphs_give_what_float64_gives(seed, state_size, operations, float32_life):
    trace = replace(random_trace(seed, state_size, operations), float32_life=float32_life)
    assert_follows_the_reference(scorer_of(trace))


@pytest.mark.parametrize(("state_size", "lanes"), [(240, 32), (500, 16)])
def test_a_large_state_takes_fewer_lanes_and_many_pieces(state_size, lanes):
    trace = random_trace(1, state_size, 2 * state_size)
    assert compile_trace(trace).lanes == lanes and len(compile_trace(trace).learn.pieces) > 10
    assert_follows_the_reference(scorer_of(trace), 20)


@pytest.mark.parametrize("objective", ["mean", "integrated", "final"])
def test_a_long_life_is_weighed_as_the_objective_says(objective):
    scorer = scorer_of(random_trace(3), examples=300, objective=objective)
    (score,) = scorer.scores(PROGRAMS[1:2], KEY, 40)
    expected = {"mean": score.curve.mean(), "final": score.curve[-1]}
    assert score.cost == pytest.approx(expected.get(objective, score.curve @ np.arange(1, 301)))
    assert score.cost == pytest.approx(scorer.reference_score(PROGRAMS[1], KEY, 40).cost, rel=1e-4)


@pytest.mark.parametrize("float32_life", [0, 200])
def test_sums_are_the_same_bits_for_any_threads_company_and_vector_width(monkeypatch, float32_life):
    def sums(threads, programs):
        trace = replace(random_trace(5), float32_life=float32_life)
        scorer = scorer_of(trace, threads, examples=200)
        return scorer.sums(scorer.forest(programs), KEY, 1100, first=3, curves=True)[
            -1, [0, 1, *range(3, 203)]
        ]

    expected = sums(1, PROGRAMS).tolist()
    assert sums(3, PROGRAMS).tolist() == sums(2, PROGRAMS[-1:]).tolist() == expected
    for bits in (128, 512):
        monkeypatch.setattr(compiler, "vector_width", lambda bits=bits: bits)
        assert sums(1, PROGRAMS).tolist() == expected


def loss_is_the_rule():
    start, step = Nodes(), Nodes()
    start.add("age")
    loss = step.add("rule", step.add("draw", detail=2), detail=1)
    return Trace(RULES, start.graph([]), step.graph([loss]))


@pytest.mark.parametrize(
    ("rule", "cost"),
    [
        ("1.5", 1.5),
        ("-1e-7", -1e-7),
        ("-0.01", -0.01),
        ("3", 2),
        ("b * 1e38 * 1e38", 2),
        ("-1e39 * b", 2),
    ]
    + [("b * 1e39 - (b + 1) * 1e39", 2)],
)
def test_a_loss_that_is_too_large_or_no_number_counts_as_the_worst(rule, cost):
    scorer, program = (
        scorer_of(loss_is_the_rule(), worst=2),
        parse_program(f"F = 0, G = {rule}", LANGUAGE),
    )
    assert scorer.costs(scorer.forest([program]), KEY, 64) == pytest.approx([cost])
    assert scorer.reference_score(program, KEY, 8).cost == pytest.approx(cost)


def test_float64_refuses_a_small_gain_from_rounding_and_confirms_an_honest_rule():
    scorer = scorer_of(loss_is_the_rule(), worst=2)
    honest, cheat = (
        parse_program(f"F = 0, G = b * (1 + 0.005 * step({text}))", LANGUAGE)
        for text in ("b", "(1e9 + b) - 1e9")
    )
    assert scorer.confirms(honest, KEY, 100) and not scorer.confirms(cheat, KEY, 100)


def test_situations_are_what_each_rule_is_shown():
    unused, shown = scorer_of(loss_is_the_rule(), examples=200).situations(PROGRAMS[0])
    assert set(unused) == {"a", "b"} and np.quantile(shown["b"], [0.1, 0.9]) == pytest.approx(
        [0.1, 0.9], abs=0.03
    )


def test_machine_code_is_read_back_from_the_cache(monkeypatch):
    trace = random_trace(8)
    expected = scorer_of(trace).scores(PROGRAMS[:1], KEY, 64)[0].cost
    monkeypatch.setattr(compiler, "_compiled", {})
    monkeypatch.setattr(compiler, "_machine_code", None)
    assert scorer_of(trace).scores(PROGRAMS[:1], KEY, 64)[0].cost == expected


@pytest.mark.parametrize("state_size", [5, 240])
def test_a_glance_gives_the_bits_of_the_same_replicas_among_more(state_size):
    scorer = scorer_of(random_trace(1, state_size, 2 * state_size + 40), examples=60)
    among_more = scorer.single_costs(PROGRAMS, KEY, 0, scorer.glance)
    expected = np.cumsum(among_more, axis=1)[:, -1] / scorer.glance
    assert scorer.costs(scorer.forest(PROGRAMS), KEY, scorer.glance).tolist() == expected.tolist()
    assert scorer.glance == 16 < scorer.replicas


def test_lives_with_few_counted_losses_get_no_mere_glance():
    for task in ({"examples": 10}, {"examples": 60, "objective": "final"}):
        scorer = scorer_of(random_trace(1), **task)
        assert scorer.glance == scorer.replicas
