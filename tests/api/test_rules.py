import doctest
import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest
import sympy
from deap import gp
from hypothesis import given, settings
from hypothesis import strategies as st

import gp_modulation as gpm
from gp_modulation.language.operators import SCALAR_OPERATORS
from gp_modulation.language.printers import lisp
from gp_modulation.language.program import compute
from gp_modulation.perceptron.language import perceptron_rule
from tests.api.support import FEW, TINY
from tests.support import agreement, flags, programs, random_terminals


def test_a_run_serves_as_its_recommended_rule_on_its_own_task(archive_run, gpmod):
    score, few = gpm.evaluate(archive_run, settings={"task.replicas": 8}), "task.replicas=8"
    assert (
        score.fitness
        == gpmod("evaluate", archive_run.path, "--set", few, "--json").json[0]["fitness"]
    )
    assert score.task["label_noise"] == 0.1
    assert gpm.parse(archive_run) == archive_run.recommended()
    assert gpm.render(archive_run) == archive_run.result["recommended"]["program"]
    assert gpm.to_sympy(archive_run) == gpm.to_sympy(archive_run.recommended())


def test_a_runs_tree_remembers_its_task(archive_run):
    few = {"task.replicas": 8}
    own = gpm.evaluate(archive_run.recommended(), settings=few)
    assert own.task["label_noise"] == 0.1
    assert own.cost == gpm.evaluate(archive_run, settings=few).cost
    assert gpm.evaluate(archive_run.best(), problem="paper", settings=few).task["label_noise"] == 0


def test_an_array_serves_as_a_list_of_ages():
    settings = {"task.switch_at": np.array([30, 60]), "task.replicas": 8}
    assert list(gpm.evaluate("hebb", settings=settings).task["switch_at"]) == [30, 60]


def test_a_problems_program_brings_its_problem(tmp_path):
    run = gpm.evolve("oja", tmp_path, settings=TINY | {"task.examples": 10}, threads=1)
    program, few = pickle.loads(pickle.dumps(run.best())), {"task.replicas": 8}
    assert gpm.evaluate(program, settings=few).fitness == gpm.evaluate(run, settings=few).fitness
    assert gpm.render(program) == run.result["best_program"]
    assert gpm.to_sympy(program) == gpm.to_sympy(program["dw"])
    assert gpm.render(gpm.simplify("x * y + 0 * w", problem=run, tolerance=0)) == "(* x y)"
    assert [row["input"] for row in gpm.traits(program)["lesions"]] == ["x", "y", "w"]
    assert len(gpm.simulate("oja", run).losses) > 0


def test_traits_and_transfer_are_what_the_commands_print(gpmod):
    rule, short = "abs(h - sigma_B)", {"task.examples": 10}
    assert [gpm.traits(rule, settings=short)] == gpmod("traits", rule, *flags(short), "--json").json
    printed = gpmod("evaluate", rule, "--transfer", *flags(FEW), "--json").json
    assert gpm.transfer([gpm.parse(rule)], settings=FEW) == printed


def test_a_simplified_rule_is_the_commands(gpmod):
    rule, short = "exp(-x) + 1e-9 * h * sigma_J + 0 * Q", {"task.examples": 10}
    tree = gpm.simplify(rule, settings=short)
    printed = gpmod("show", rule, "--simplify", "--format", "lisp", *flags(short)).out
    assert isinstance(tree, gp.PrimitiveTree) and gpm.render(tree) == printed.strip()
    assert len(tree) < 6


def test_the_reference_gives_what_float32_cannot():
    exact, hebb = gpm.evaluate(["(1 + 1e8) - 1e8", "hebb"], settings=FEW, reference=True)
    assert exact.fitness == hebb.fitness


def sympy_values(expression, inputs):
    dots = {
        f"dot({u}, {v})": (inputs[u] * inputs[v]).sum(1, keepdims=True)
        for u, v in ("JJ", "JS", "SS")
    }
    symbols = sorted(expression.free_symbols, key=str)
    function = sympy.lambdify(symbols, expression, ["scipy", "numpy"])
    values = [(inputs | dots)[symbol.name].ravel() for symbol in symbols]
    with np.errstate(all="ignore"):
        return np.reshape(
            [function(*row) for row in zip(*values, strict=True)] or function(), (-1, 1)
        )


@pytest.mark.parametrize("operator", SCALAR_OPERATORS, ids=lambda operator: operator.name)
def test_sympy_has_each_operators_protection(operator):
    h, t = np.meshgrid([-35.0, -2.0, 0.0, 1e-13, 0.5, 35.0], [-1.5, 0.0, 1e-13, 2.0])
    inputs = random_terminals(h.size) | {"h": h.reshape(-1, 1), "t": t.reshape(-1, 1)}
    text = f"({operator.name} {' '.join('ht'[: operator.arity])})"
    expected, expression = compute(perceptron_rule(text), inputs), gpm.to_sympy(text)
    assert sympy_values(expression, inputs) == pytest.approx(expected, rel=1e-9, abs=0)
    if operator.name != "mills":  # as a quotient it meets the protections of / and exp
        pasted = compute(perceptron_rule(str(expression)), inputs)
        assert pasted == pytest.approx(expected, rel=1e-9, abs=1e-13)


@settings(max_examples=25)
@given(programs(st.sampled_from([-1.5, 0.0, 0.5, 2.0]), depth=3))
def test_any_rule_has_its_values_in_sympy(program):
    inputs = random_terminals(10)
    found = sympy_values(gpm.to_sympy(lisp(program)), inputs)
    assert agreement(found, compute(program, inputs), 1e-6) >= 0.9


def test_sympy_is_spared_a_protection_that_cannot_matter():
    h = sympy.Symbol("h", real=True)
    assert gpm.to_sympy("sqrt(h) + 2 / (1 + h^2)") == sympy.sqrt(abs(h)) + 2 / (1 + h**2)
    assert gpm.render(sympy.exp(-h) / 2, "infix") == "exp(-1 * h) / 2"
    assert set(gpm.to_sympy("bayes", problem="covariance")) == {"F", "G"}


def test_the_public_functions_are_typed_and_have_examples():
    assert Path(gpm.__file__).with_name("py.typed").exists()
    things = [getattr(gpm, name) for name in gpm.__all__]
    for function in filter(inspect.isfunction, things):
        signature = inspect.signature(function)
        annotations = [p.annotation for p in signature.parameters.values()]
        assert inspect.Parameter.empty not in [*annotations, signature.return_annotation]
        assert doctest.DocTestParser().get_examples(function.__doc__), function
