from functools import partial

import numpy as np
import pytest
import sympy
from deap import gp

from gp_modulation import InputError
from gp_modulation.language.algebra import tidy
from gp_modulation.language.atoms import Input
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.equations import equations_of
from gp_modulation.language.intervals import interval_of
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import formulas, terms_of
from gp_modulation.language.memory import PROBLEM_OPERATORS, numbers_kept
from gp_modulation.language.modules import program_module
from gp_modulation.language.parser import parse_program
from gp_modulation.language.primitives import deap_set, to_tree, tree_text
from gp_modulation.language.printers import infix, lisp
from gp_modulation.language.program import compute
from gp_modulation.language.readable import readable
from gp_modulation.language.symbolic import to_expression
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.report.markup import typeset
from gp_modulation.tracing.rule_functions import rule_functions
from tests.language.remembering import (
    LANGUAGE,
    SEQUENCES,
    agrees,
    by_definition,
    random_rules,
    rule,
    step_by_step,
)

RULES = random_rules(150, seed=1)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("average(g, 0.5)", [2, 5, 3.5]),
        ("average(1, 0.5)", [0.5, 0.75, 0.875]),
        ("average(g, 7)", [4, 8, 2]),
        ("average(g, g - 4)", [0, 8, 8]),
        ("previous(g)", [0, 4, 8]),
        ("previous(previous(1))", [0, 0, 1]),
        ("g^average(2, 0.5)", [4, 8**1.5, 2**1.75]),
    ],
)
def test_the_first_axis_is_the_steps_of_a_life(text, values):
    assert compute(rule(text), {"g": np.array([4.0, 8, 2])}) == pytest.approx(values)


def test_sequences_and_single_steps_have_the_defined_values():
    for tree in RULES:
        function = rule_functions(tree, ["dw"])["dw"]
        assert agrees(compute(tree, SEQUENCES), tree), infix(tree)
        assert agrees(step_by_step(partial(function, {})), tree), infix(tree)
        forgetful = step_by_step(function)
        assert np.allclose(forgetful[0], by_definition(tree)[0], equal_nan=True)


def test_text_and_deap_trees_read_back():
    for tree in RULES:
        assert rule(lisp(tree)) == rule(infix(tree)) == tree
        assert rule(tree_text(to_tree(tree, LANGUAGE))) == tree


def test_deap_compiles_a_tree_for_whole_sequences():
    primitives = deap_set(LANGUAGE, "gwt", ["-", "average", "previous"])
    tree = gp.PrimitiveTree.from_string("sub(average(g, 0.1), previous(w))", primitives)
    function = gp.compile(tree, primitives)
    assert agrees(function(**SEQUENCES), rule(str(tree)))
    with pytest.raises(InputError, match="needs a whole sequence"):
        function(1.0, 2.0, 3.0)


def test_intervals_hold_the_values():
    for tree in RULES:
        values, (low, high) = by_definition(tree), interval_of(tree)
        assert np.allclose(values, values.clip(low, high), equal_nan=True), infix(tree)
    assert interval_of(rule("average(1, 0.25)")) == (0.25, 1)


@pytest.mark.parametrize(("shorten", "share"), [(tidy, 1), (readable, 0.95)])
def test_algebra_keeps_the_values_and_adds_no_memory(shorten, share):
    """`readable` may change a rule that divides by 0."""
    short = [shorten(tree, LANGUAGE) for tree in RULES]
    pairs = list(zip(short, RULES, strict=True))
    assert np.mean([agrees(by_definition(new), old, 1e-6) for new, old in pairs]) >= share
    assert all(numbers_kept(new) <= numbers_kept(old) for new, old in pairs)
    assert sum(map(len, short)) < 0.9 * sum(map(len, RULES))


@pytest.mark.parametrize(
    ("shorten", "text", "short"),
    [
        (tidy, "average(1 + 1, 0.1) + previous(3)", "average(2, 0.1) + previous(3)"),
        (tidy, "average(g, 2) + average(w, -1) + previous(0)", "g"),
        (tidy, "abs(average(g * g, t))", "average(g * g, t)"),
        (readable, "3 * average(2 * g, 0.1)", "6 * average(g, 0.1)"),
        (readable, "g * previous(w) / previous(w)", "g * previous(w) / previous(w)"),
    ],
)
def test_what_algebra_knows_of_memories(shorten, text, short):
    assert shorten(rule(text), LANGUAGE) == rule(short)


def exported(program, language=LANGUAGE):
    exec(program_module(program, language), module := {})
    return module


def test_the_python_export_has_the_values():
    for tree in RULES:
        assert agrees(step_by_step(partial(exported(tree)["dw"], memory={})), tree), infix(tree)


@pytest.mark.parametrize("text", ["average(g, 1)", "previous(g)"])
def test_an_exported_memory_is_safe_from_changes_in_place(text):
    dw, memory, g = exported(rule(text))["dw"], {}, np.ones(2)
    dw(g, 0, 0, memory)[:] = g[:] = np.nan
    assert dw(np.ones(2), 0, 0, memory).tolist() == [1, 1]


def test_only_a_rule_that_remembers_takes_the_dict_and_no_name_clashes():
    language = Language({"m": (Input("memory"), Input("v")), "G": ()}, PROBLEM_OPERATORS)
    module, kept = exported(parse_program("m = average(memory, v), G = 2", language), language), {}
    assert [module["m"](4, 0.5, kept), module["m"](4, 0.5, kept), module["G"]()] == [2, 3, 2]


def test_sympy_has_the_values_and_reads_back():
    for tree in RULES[:40]:
        expression = to_expression(tree, LANGUAGE)
        assert agrees(by_definition(rule(str(expression))), tree, 1e-6), infix(tree)
    tree = rule("sqrt(average(g^2, 0.1)) - previous(w)")
    function = sympy.lambdify(sympy.symbols("g w t", real=True), to_expression(tree, LANGUAGE))
    assert agrees(function(**SEQUENCES), tree)


def test_sympy_does_not_take_a_memory_of_numbers_for_a_number():
    expression = to_expression(rule("tanh(average(1, 0.5))"), LANGUAGE)
    assert str(sympy.simplify(expression)) == "tanh(average(1, 0.5))"


def test_the_equations_give_the_values_when_done_in_their_order():
    def in_order(equations, known, **inputs):
        known |= inputs
        for one in equations:
            known[one.name] = compute(one.tree, known)
        return known["dw"]

    for tree in RULES:
        equations = equations_of(tree, LANGUAGE)
        at_birth = {one.name: 0.0 for one in equations}
        assert agrees(step_by_step(partial(in_order, equations, at_birth)), tree), infix(tree)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (
            "-0.1 * average(g, 0.1) / (sqrt(average(g^2, 0.001)) + 1e-8)",
            [
                "m ← m + 0.1·(g − m)  [averages over about 10 steps]",
                "v ← v + 0.001·(g² − v)  [averages over about 1,000 steps]",
                "dw = −0.1·m / (√v + 1e-08)",
            ],
        ),
        (
            "average(g - previous(g), 0.3 * w) * previous(g)",
            [
                "m ← m + min(1, max(0, 0.3·w))·(g − p − m)  [averages over a time that varies]",
                "dw = m·p",
                "p ← g  [kept for the next step]",
            ],
        ),
        (
            "g / average(1, 0.3 + 0.2 * tanh(w))",
            [
                "m ← m + (0.3 + 0.2·tanh(w))·(1 − m)  [averages over about 2 to 10 steps]",
                "dw = g / m",
            ],
        ),
    ],
)
def test_memories_are_written_as_in_a_paper(text, lines):
    assert [formula.text for formula in formulas(rule(text), LANGUAGE)] == lines


def test_an_update_is_typeset_and_its_arrow_explained():
    update, _ = formulas(program := rule("average(g, 0.5)"), LANGUAGE)
    assert update.latex.startswith(r"m \leftarrow m + 0.5\,\left(g - m\right)")
    assert "←" in typeset(update) and typeset(update).endswith("about 2 steps]</span>")
    assert terms_of(program, LANGUAGE)[0].startswith("← updates")
    with pytest.raises(InputError, match=r"write average\(x, r\)"):
        rule(update.text)


def test_a_defined_atom_may_remember():
    language = with_definitions(LANGUAGE, ("m = average(g, 0.5)", "change(a) = a - previous(a)"))
    program = parse_program("change(m) + average(g, 0.5)", language)
    plain = rule("average(g, 0.5) - previous(average(g, 0.5)) + average(g, 0.5)")
    assert numbers_kept(program) == 2 and agrees(compute(program, SEQUENCES), plain)
    assert [formula.text[:3] for formula in formulas(program, language)] == ["v ←", "dw ", "p ←"]


def test_a_users_own_names_come_first():
    language = Language({"F": (Input("previous"),)}, PROBLEM_OPERATORS)
    language = with_definitions(language, ("average(a, b) = (a + b) / 2",))
    assert compute(parse_program("average(previous, 2)", language), {"previous": 4.0}) == 3


def test_the_perceptron_cannot_remember():
    with pytest.raises(InputError, match="only the rules of a problem can remember"):
        perceptron_rule("average(h, 0.1)")
