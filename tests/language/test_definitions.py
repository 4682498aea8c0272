"""Defined atoms, and the perceptron's x, Q and t, wherever a rule works."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from deap import gp

import gp_modulation as gpm
from gp_modulation.api.questions import stored_run
from gp_modulation.common.errors import InputError
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import infix
from gp_modulation.language.program import atoms_in, expand
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.language import PERCEPTRON
from tests.support import SMALL, flags

DEFINE = ["softsign(a) = a / (1 + abs(a))", "sure = abs(h) * sqrt(Q)"]
SET = flags({"language.define": json.dumps(DEFINE)})
RULE = "softsign(1 - x) / (1 + sure + t)"
EXPANDED = "(1 - x) / (1 + abs(1 - x)) / (1 + abs(h) * sqrt(dot(J, J)) + t)"


def defining(*texts):
    return with_definitions(PERCEPTRON, texts)


def test_definitions_may_come_in_any_order_and_shadow_inputs():
    language = defining("g(h) = F2(h, 2) * x", "f2(x, b) = x - b")
    assert infix(expand(parse_program("(G t)", language))) == "(t - 2) * (sigma_B * h)"


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["f(a) = f(a) + 1"], "circular: f uses f"),
        (["u = v + 1", "v = w", "w = 2 * u"], "circular: u uses v uses w uses u"),
        (["u = abs(J)"], "must be a scalar, not a vector"),
        (["u = J + S"], "must give a scalar"),
        (["f(a) = dot(a, J)"], "must be a vector"),
        (["f(a) = a", "u = f(1, 2)"], "takes 1 argument"),
        *(
            ([f"{name} = 1"], "already in use")
            for name in "H exp x alpha add hebb bound rho".split()
        ),
        (["f(exp) = 1"], "already in use"),
        (["u = 1", "U = 2"], "defined twice"),
        (["f(a, a) = a"], "same name"),
        (["f(2) = 1"], "must be a name"),
        (["u + 1"], "NAME = FORMULA"),
        (["u = "], "empty"),
        (["u = hh"], "unknown atom 'hh'"),
        (["u = rho"], "teacher is hidden"),
        (["f(a) = a^9", "g(a) = f(f(a))", "u = g(g(g(h)))"], "'u = g.*10,000 nodes"),
        (["f(a) = a" + " + 1" * 100, "u = f(f(h))"], "deeper"),
        ([f"u{n} = 1" for n in range(300)], "limit of"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_definition_is_refused_with_its_cause(texts, cause, gpmod):
    status, _, err = gpmod("run", "paper", "--set", f"language.define={json.dumps(texts)}")
    assert status == 2 and re.search(cause, err) and not list(Path().iterdir())


def test_a_rule_that_expands_too_far_is_refused():
    with pytest.raises(InputError, match="10,000 nodes"):
        parse_program("f(f(f(f(f(h)))))", defining("f(a) = a^9"))


@pytest.mark.parametrize(
    "command", ["evaluate", "evaluate --reference", "traits", "theory --t 1,5"]
)
def test_a_defined_atom_computes_as_its_expansion(command, gpmod):
    words = [*command.split(), "--json", "--set", "task.replicas=64"]
    defined, expanded = gpmod(*words, RULE, EXPANDED, *SET).json
    assert defined | {"rule": EXPANDED} == expanded


@pytest.mark.parametrize("form", ["lisp", "infix", "tree", "latex", "python", "dot", "svg"])
def test_an_export_writes_out_the_definitions(form, gpmod):
    shown = gpmod("show", RULE, *SET, "--format", form)
    assert shown.status == 0 and shown.out == gpmod("show", EXPANDED, "--format", form).out


def test_simplifying_keeps_a_defined_atom_and_cuts_around_it(gpmod):
    out = gpmod("show", "softsign(abs(h - sigma_B) + 0 * sure) * 1", *SET, "--simplify").out
    assert "F = softsign(|h − σ_B|)\n\nwhere softsign(a) =" in out


@pytest.mark.parametrize("config", ["paper", "archive"])
def test_a_search_uses_defined_atoms_as_single_nodes(config, gpmod):
    assert gpmod("run", config, *flags(SMALL), *SET, "--out", "run").status == 0
    run = gpm.open_run("run")
    assert run.config["language"]["terminals"][-1] == "sure"
    assert run.config["language"]["operators"][-1] == "softsign"
    stored = stored_run("run", Team(1))
    atoms = {
        atom.name
        for g in range(6)
        for tree in stored.population(g).forest
        for atom in atoms_in(tree)
    }
    assert atoms & {"sure", "softsign"} and len(run.best()) == run.result["size"]
    assert (
        gpm.evaluate(run.best()).cost
        == gpmod("evaluate", "run", "--best", "--json").json[0]["cost"]
    )
    assert gpmod("resume", "run", "--set", "evolution.generations=7").status == 0
    start = {"evolution.start_from": '["run"]'}
    assert gpmod("run", "paper", *flags(SMALL | start), "--out", "next").status == 0


def test_a_list_that_the_user_gives_is_left_alone(gpmod):
    outcome = gpmod(
        "run",
        "paper",
        *flags(SMALL),
        *SET,
        "--set",
        "language.terminals=[x,q,alpha]",
        "--out",
        "run",
    )
    assert "'sure' is defined, but cannot appear" in outcome.err and "'softsign'" not in outcome.err
    assert gpm.open_run("run").config["language"]["terminals"] == ["t", "x", "Q"]


def test_a_definition_cannot_smuggle_in_a_committees_field(gpmod):
    assert "committee" in gpmod("run", "paper", "--set", "language.define=[other = h2]").err


def test_deap_breeds_and_compiles_defined_atoms():
    primitives = gpm.primitive_set(define=DEFINE)
    random.seed(2)
    trees = [gp.PrimitiveTree(gp.genFull(primitives, 2, 3)) for _ in range(30)]
    assert {node.name for tree in trees for node in tree} >= {"softsign", "sure"}
    assert len(gpm.evaluate(trees, settings={"task.replicas": 1})) == 30
    tree = gp.PrimitiveTree.from_string("softsign(sure)", primitives)
    assert tree == gpm.parse("softsign(sure)", define=DEFINE) and len(tree) == 2
    assert gp.compile(tree, primitives)(-1.0, 1, 1, None, np.array([3.0, 0])) == 0.75
    with pytest.raises(InputError, match="reads 'J'"):
        gpm.primitive_set(["h", "sure"], define=DEFINE)


@pytest.mark.parametrize("task", [{}, {"network": "committee", "dimension": 12}], ids=str)
def test_t_counts_the_present_example_from_one(task):
    settings = {"task": task | {"examples": 140, "replicas": 70}}
    dimension = task.get("dimension", 11)
    stops, hebb = gpm.evaluate([f"step({130.5 / dimension} - t)", "hebb"], settings=settings)
    assert np.array_equal(stops.curve[:130], hebb.curve[:130])
    assert stops.curve[130:] == pytest.approx(stops.curve[129], rel=1e-5)
    assert hebb.curve[130] != pytest.approx(stops.curve[129], rel=1e-5)


def test_the_theory_of_a_rule_that_reads_t_agrees_with_simulation():
    rule, settings = (
        "step(-x) * (2 + sin(t))^(-1.5)",
        {"task.dimension": 1000, "task.examples": 8000},
    )
    simulated = gpm.evaluate(rule, settings=settings | {"task.replicas": 128}).curve[[1999, 7999]]
    assert gpm.predict(rule, [2, 8]).error == pytest.approx(simulated, rel=0.015)
    assert gpm.predict("step(-x)", [2, 8]).error != pytest.approx(simulated, rel=0.015)


def test_the_export_of_a_rule_that_reads_t_takes_it():
    module = {}
    exec(gpm.render("x * Q + t", "python"), module)
    assert module["modulation"](2, -1, 1, [1, 0], [3, 0], t=0.5) == -17.5


def test_bound_stands_for_the_tasks_own_optimum(gpmod):
    noisy = ("--set", "task.label_noise=0.1")
    bound, variational = gpmod("evaluate", "bound", "variational", *noisy, "--json").json
    assert bound["gap"] == 0 and variational["gap"] > 0.1
    assert gpmod("show", "bound").out == gpmod("show", "variational").out
    assert "cdf" in gpmod("show", "bound", *noisy, "--format", "infix").out
