from dataclasses import replace

import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.language.atoms import Input
from gp_modulation.language.compiler import compile_forest
from gp_modulation.language.forest import Forest
from gp_modulation.language.language import Language
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.language.operators import ABS, MAX, SIN, TANH
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import compute
from gp_modulation.parallel.team import Team
from gp_modulation.tracing.checks import checked_trace
from gp_modulation.tracing.rule_functions import rule_functions
from gp_modulation.tracing.scorer import TracedScorer
from gp_modulation.tracing.simulation import live
from gp_modulation.tracing.tracer import traces_of
from tests.language.remembering import random_rules

A, B = Input("a"), Input("b")
LANGUAGE, KEY = Language({"F": (A, B), "G": (B,)}, PROBLEM_OPERATORS), np.uint64(3)
SMOOTH = (ABS, MAX, SIN, TANH)
PROGRAMS = [
    first + second
    for first, second in zip(
        random_rules(40, 1, (A, B), SMOOTH), random_rules(40, 2, (B,), SMOOTH), strict=True
    )
]


class Calls(gpm.Problem):
    """It calls its rules on a matrix, twice alike, on each other's values and on a constant."""

    columns: int = 2
    examples: int = 8
    rules = {"F": ["a", "b"], "G": ["b"]}
    worst = 100.0

    def start(self, random):
        return {"w": random.normal(size=(3, self.columns))}

    def step(self, state, rule, random, age):
        w, x = state["w"], random.normal(size=self.columns)
        first = np.tanh(rule.F(a=w, b=x)) + np.tanh(rule.F(a=w, b=x))
        second = np.tanh(rule.G(b=first[0])) + np.tanh(rule.G(b=0.5))
        third = np.tanh(rule.F(a=second, b=w[1]))
        w += 0.1 * (first + third)
        return state, np.mean(w**2) + np.mean(second)


def scorer_of(trace, examples=8, threads=1):
    task = {"replicas": 64, "objective": "mean", "worst": 100.0, "baseline": None}
    return TracedScorer(trace, LANGUAGE, Team(threads), examples=examples, **task)


@pytest.mark.parametrize(("columns", "is_wide"), [(2, False), (2, True), (35, False)])
def test_compiled_memories_agree_with_float64(columns, is_wide):
    """Many columns make rows of fewer lanes. 70 replicas need a second birth."""
    trace = traces_of(Calls(columns=columns)).trace
    scorer = scorer_of(replace(trace, float32_life=0) if is_wide else trace)
    programs = PROGRAMS[: 40 if columns == 2 else 8]
    slow = [scorer.reference_score(program, KEY, 70).cost for program in programs]
    assert scorer.costs(scorer.forest(programs), KEY, 70) == pytest.approx(slow, rel=1e-4, abs=1e-5)


def test_the_users_own_code_remembers_as_compiled_code_does():
    """Over a life that takes several stretches of examples."""
    problem = Calls(examples=140)
    text = "F = average(b - a, 0.1) - previous(a), G = previous(previous(b)) + average(1, 0.02)"
    program = parse_program(text, LANGUAGE)
    scorer = scorer_of(traces_of(problem).trace, problem.examples)
    own = live(problem, rule_functions(program, LANGUAGE.rules), KEY).losses
    fast = scorer.curves(scorer.forest([program, *PROGRAMS[:2]]), KEY, 1)[1][0]
    assert fast == pytest.approx(own, abs=1e-4)


def test_a_score_depends_on_neither_the_threads_nor_the_other_programs():
    trace = traces_of(Calls()).trace
    one, two = scorer_of(trace), scorer_of(trace, threads=2)
    alone = [one.costs(one.forest([program]), KEY, 200)[0] for program in PROGRAMS]
    assert two.costs(two.forest(PROGRAMS), KEY, 200).tolist() == alone


@pytest.mark.parametrize(
    ("text", "memories"),
    [
        ("average(a, 0.1) * average(a, 0.1)", 1),
        ("average(a, 0.1) * average(a, 0.2)", 2),
        ("average(1, 1) + previous(1)", 2),
        ("b + 0 * previous(a)", 0),
    ],
)
def test_equal_branches_share_a_number_and_dead_ones_keep_none(text, memories):
    program = parse_program(f"F = {text}, G = b", LANGUAGE)
    assert compile_forest(Forest.of([program], LANGUAGE)).memories == memories


def test_situations_follow_each_use_of_a_rule_through_its_life():
    class Counting(Calls):
        def step(self, state, rule, random, age):
            return state, rule.F(a=state["w"], b=age).sum() + rule.G(b=rule.F(a=1, b=age))

    shown, _ = scorer_of(traces_of(Counting()).trace).situations(PROGRAMS[0])
    changes = compute(parse_program("F = a - previous(a), G = b", LANGUAGE)[:-1], shown)
    assert changes[0].all() and not changes[1:].any()
    assert (np.arange(1, 9) == shown["b"].T).all()


def test_the_checks_pass_a_known_program_that_remembers_and_find_a_fault_under_it():
    class Drifting(Calls):
        def step(self, state, rule, random, age):
            state, loss = super().step(state, rule, random, age)
            return state, loss + isinstance(loss, float)

    language = replace(LANGUAGE, named={"known": "F = -average(a, 0.1), G = previous(b)"})
    assert checked_trace(Calls(), language).float32_life >= 8
    with pytest.raises(gpm.InputError, match="but its trace gives"):
        checked_trace(Drifting(), language)
