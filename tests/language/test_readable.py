import os
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from gp_modulation.language.algebra import tidy
from gp_modulation.language.atoms import Input, Operator, Scalar
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.language import Language
from gp_modulation.language.operators import (
    ADD,
    DIVIDE,
    EXP,
    LOG,
    MULTIPLY,
    POWER,
    SCALAR_OPERATORS,
    SIGN,
    STEP,
    TINY,
)
from gp_modulation.language.parser import parse_program
from gp_modulation.language.printers import infix, lisp, program_text
from gp_modulation.language.program import (
    MAX_DEPTH,
    compute,
    depth,
    fold,
    join,
    numbers,
    rounded,
    value_of,
)
from gp_modulation.language.readable import MAX_REWRITTEN_NODES, readable
from gp_modulation.language.rewriting.spellings import spelt
from gp_modulation.perceptron.language import PERCEPTRON, perceptron_rule
from tests.support import random_programs, random_terminals

INPUTS = tuple(map(Input, "abc"))
PLAIN = Language({"F": INPUTS})
README_RULE = "sqrt(71.7*exp(-6.46*dot(J,J))*exp(-5.24*exp(h*(sigma_B/(0.563/dot(J,J))))))"


def simplified(text, language=PLAIN):
    program = readable(parse_program(text, language), language)
    return program_text(rounded(program, 3), language, infix)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2*a + b + 3*a - b", "5 * a"),
        ("0.1*a + 0.2*a - 0.3*a", "0"),
        ("a * 2 * b * 3 / a", "6 * b"),
        ("exp(a) * exp(b) / exp(c)", "exp(a + b - c)"),
        ("3 * exp(a + 1)", "8.15 * exp(a)"),
        ("3 * sqrt(4 * a)", "6 * sqrt(a)"),
        ("exp(0.3 * log(a))", "pow(a, 0.3)"),
        ("exp(b * log(a))", "pow(a, b)"),
        ("log(2 * exp(a))", "0.693 + a"),
        ("(a + b) * (b + a)", "pow(a + b, 2)"),
        ("sqrt(a) * sqrt(b)", "sqrt(a * b)"),
        ("a*b + a*c", "a * (b + c)"),
        ("a/c + b/c + 1", "1 + (a + b) / c"),
        ("2*a + 2*b + c", "c + 2 * (a + b)"),
        ("2 * (3*a + 4)", "8 + 6 * a"),
        ("2 / (4 + 8*a)", "0.25 / (0.5 + a)"),
        ("a + -2 * b", "a - 2 * b"),
        ("-(a - b)", "b - a"),
        ("c - -a * -b", "c - a * b"),
        ("-tanh(-a)", "tanh(a)"),
        ("a * b * 2", "2 * a * b"),
        ("a / 3", "a / 3"),
    ],
)
def test_it_gathers_and_orders_as_a_person_would(text, expected):
    assert simplified(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sqrt(a) * sqrt(a)", "abs(a)"),
        ("exp(log(a))", "abs(a)"),
        ("sqrt(a * a)", "abs(a)"),
        ("sqrt(-4 * a) * 3", "6 * sqrt(a)"),
        ("a * sign(a)", "abs(a)"),
        ("sign(abs(a)) * pow(a, 1.3) * sign(exp(b))", "pow(a, 1.3)"),
        ("pow(1.3, log(a))", "pow(a, 0.262)"),
        ("sign(a) * sign(a)", "pow(sign(a), 2)"),  # not 1, since it is 0 where a is
        ("exp(3 * log(a))", "pow(a, 3)"),
    ],
)
def test_magnitudes_are_kept(text, expected):
    assert simplified(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a / (b / c)", "a * c / b"),
        ("a / sqrt(a)", "sign(a) * sqrt(a)"),
        ("a / abs(a)", "sign(a)"),
        ("1 / (2 + b / a)", "a / (b + 2 * a)"),
        ("a * (b + 1 / a)", "1 + a * b"),
    ],
)
def test_a_pole_is_worth_two_nodes(text, expected):
    assert simplified(text) == expected


def test_a_pole_is_not_worth_more():
    text = "1 / (b + exp(c) + tanh(b) + c / a)"
    assert len(readable(parse_program(text, PLAIN), PLAIN)) == len(parse_program(text, PLAIN))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (README_RULE, "8.47 * exp(-3.23 * Q - 2.62 * exp(1.78 * x * Q))"),
        ("sigma_B * (h - sigma_B)", "x - 1"),
        ("abs(h + 0.5 * sigma_B)", "abs(x + 0.5)"),
        ("sigma_B * tanh(h)", "tanh(x)"),
        ("x * sigma_B", "h"),
        ("dot(2 * J, J - S + S) / sqrt(Q)", "2 * sqrt(Q)"),
        ("1 / (h / (sigma_B - sigma_J))", "1 / (h / (sigma_B - sigma_J))"),  # it is used as an if
    ],
)
def test_the_perceptron_has_shorthands_signs_and_vectors(text, expected):
    assert simplified(text, PERCEPTRON) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 * soft(a + a) * 3", "6 * soft(2 * a)"),
        ("(b + c) / (abs(b + c) + 1)", "soft(b + c)"),
        ("sqrt(b) * c * 2 * abs(a)", "2 * c * sure"),
        ("sure + 1 + sure", "1 + 2 * sure"),
        ("b / (1 + abs(c))", "b / (1 + abs(c))"),
    ],
)
def test_defined_atoms_stay_and_are_found(text, expected):
    defined = ("soft(z) = z / (1 + abs(z))", "sure = abs(a) * sqrt(b)")
    assert simplified(text, with_definitions(PLAIN, defined)) == expected


def test_each_rule_is_rewritten_with_the_atoms_that_it_is_shown():
    language = Language({"F": INPUTS, "G": INPUTS[:1]})
    language = with_definitions(language, ("twice = 2 * a + b - b",))
    assert simplified("F = a * 2, G = a * 2", language) == "F = twice, G = 2 * a"


def test_an_unknown_operator_is_opaque():
    memory = Operator("previous", Scalar, (Scalar,), float64=lambda value: value)
    language = replace(PLAIN, operators=(*SCALAR_OPERATORS, memory))
    text = "previous(1 + 1) * previous(a + a + a)"
    assert simplified(text, language) == "previous(2) * previous(3 * a)"


@pytest.mark.parametrize("text", ["1e200 * a * 1e200", "pow(2 + 3 * a, 5000)", "exp(40 - a)"])
def test_numbers_do_not_overflow(text):
    assert simplified(text) == infix(parse_program(text, PLAIN))


def test_folded_numbers_have_twelve_digits():
    assert numbers(readable(parse_program("exp(1) * a", PLAIN), PLAIN)) == [2.71828182846]


def random_tree(rng, levels):
    """Of few leaves and mostly arithmetic, so that much can be gathered."""
    if levels == 0 or rng.random() < 0.1:
        leaves = [*map(PERCEPTRON.find, ("h", "h", "t", "x", "Q", "sigma_B", "sigma_J"))]
        return (rng.choice([*leaves, -1.0, 2.0, 0.5, round(rng.uniform(-2, 2), 2)]),)
    common = [*map(PERCEPTRON.find, "+ - * / + - * / abs sqrt exp log".split())]
    operator = rng.choice(common if rng.random() < 0.8 else SCALAR_OPERATORS)
    return join(operator, *(random_tree(rng, levels - 1) for _ in operator.arguments))


def is_clear(program, inputs):
    """Where no protection is near, no number is huge, and no jump can be tipped by rounding."""
    clear = np.ones_like(inputs["h"], bool)

    def visit(node, *values):
        nonlocal clear
        if node in (DIVIDE, LOG, POWER, SIGN, STEP):
            size = np.abs(values[node is DIVIDE])
            has_pole = node in (DIVIDE, LOG) or (node is POWER and values[1] <= 0)
            clear = clear & ((size > 1e6 * TINY) | ((size == 0) & ~np.array(has_pole)))
        if node is EXP:
            clear = clear & (np.abs(values[0]) < 29)
        value = value_of(node, values, inputs)
        clear = clear & np.all(np.abs(np.atleast_2d(value)) < 1e4, axis=1, keepdims=True)
        return value

    with np.errstate(all="ignore"):
        fold(program, visit)
    return clear


def check_properties(program, inputs):
    """Returns the share of the situations in which the values were compared."""
    short = readable(program, PERCEPTRON)
    clear = is_clear(program, inputs) & is_clear(short, inputs)
    same = np.isclose(compute(short, inputs), compute(program, inputs), 1e-5, 1e-5)
    assert np.all(same | ~clear), infix(program)
    assert readable(short, PERCEPTRON) == short == perceptron_rule(lisp(short))
    lost_poles = max(0, fold(program, spelt).poles - fold(short, spelt).poles)
    assert len(short) <= len(program) + 2 * lost_poles
    return clear.mean()


def test_random_programs_keep_their_values_do_not_grow_and_are_finished_in_one_call():
    rng, inputs = random.Random(0), random_terminals()
    inputs["h"][:5] = inputs["t"][3:8] = 0
    programs = [random_tree(rng, 4) for _ in range(200)] + random_programs(40, 0)
    assert np.mean([check_properties(program, inputs) for program in programs]) > 0.7


def test_it_shortens_what_tidy_leaves():
    rng = random.Random(1)
    programs = [tidy(random_tree(rng, 4), PERCEPTRON) for _ in range(50)]
    assert sum(len(readable(p, PERCEPTRON)) for p in programs) < 0.95 * sum(map(len, programs))


def test_a_program_at_the_limit_of_depth_stays_legal():
    a, b, _ = INPUTS
    program = (MULTIPLY, 2.0, ADD, a, a)
    while depth(program) < MAX_DEPTH - 2:
        program = (DIVIDE, b, ADD, a, LOG, *program)
    short = readable(program, PLAIN)
    assert len(short) < len(program) and depth(short) <= MAX_DEPTH


def test_a_tree_that_nobody_would_read_is_only_tidied():
    program = parse_program("exp(a) * exp(b) + c + c", PLAIN)
    while len(program) <= 2 * MAX_REWRITTEN_NODES:
        program = (POWER, *program, *program)
    assert len(readable(program, PLAIN)) == len(tidy(program, PLAIN))


def test_another_process_gives_the_same_programs():
    rng = random.Random(2)
    programs = [random_tree(rng, 4) for _ in range(30)]
    script = """import sys
from gp_modulation.language.printers import lisp
from gp_modulation.language.readable import readable
from gp_modulation.perceptron.language import PERCEPTRON, perceptron_rule
for line in sys.stdin:
    print(lisp(readable(perceptron_rule(line), PERCEPTRON)))"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        input="\n".join(map(lisp, programs)),
        text=True,
        env=os.environ | {"PYTHONHASHSEED": "1"},
    )
    assert printed.splitlines() == [lisp(readable(program, PERCEPTRON)) for program in programs]
