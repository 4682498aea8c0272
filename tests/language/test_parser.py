import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gp_modulation.errors import InputError
from gp_modulation.language.parser import parse_program
from gp_modulation.language.primitives import from_tree, to_function, to_tree
from gp_modulation.language.printers import infix, lisp, text_tree
from gp_modulation.language.program import MAX_DEPTH, MAX_NODES, depth
from gp_modulation.language.rules import read_rule
from tests.support import programs


def bits(program):
    return [node if isinstance(node, str) else struct.pack("d", node) for node in program]


@given(programs())
def test_printing_and_parsing_lose_no_bit(program):
    assert bits(parse_program(lisp(program))) == bits(program)
    assert bits(parse_program(infix(program))) == bits(program)
    assert bits(from_tree(to_tree(program))) == bits(program)


@given(
    st.lists(st.sampled_from([*"()+-*/|^,.@ hSJ21é\0", "abs", "dot", "e9", "scale"]), max_size=12)
)
def test_any_text_is_a_rule_or_an_input_error(pieces):
    try:
        program = parse_program("".join(pieces))
    except InputError:
        return
    assert parse_program(lisp(program)) == program


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("1 - h - 2 * h / 3", "(- (- 1 h) (/ (* 2 h) 3))"),
        ("(h - 1) * 2", "(* (- h 1) 2)"),
        ("(-h)", "(* -1 h)"),
        ("-h^2", "(* -1 (* h h))"),
        ("ABS(H − σ_B)", "(abs (- h sigma_B))"),
        ("( Abs\t(- h SIGMA_B) )\r\n", "(abs (- h sigma_B))"),
        ("|h| / |J|", "(/ (abs h) (sqrt (dot J J)))"),
        ("(J + 2*S)·(S/h)", "(dot (vadd J (scale 2 S)) (scale (/ 1 h) S))"),
        ("1e-3 + .5", "(+ 0.001 0.5)"),
        (" Hebb ", "1"),
    ],
)
def test_rules_as_people_type_them(text, meaning):
    assert lisp(read_rule(text)) == meaning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("(abz h)", "did you mean 'abs'"),
        ("(+ h sigma_A)", "unknown atom 'sigma_A'"),
        ("hebbb", "did you mean 'hebb'"),
        ("(+ 1 2 3)", "takes 2 arguments, not 3"),
        ("(- h)", "takes 2 arguments, not 1"),
        ("abs()", "takes 1 argument, not 0"),
        ("(dot h S)", "argument 1 of 'dot' must be a vector"),
        ("J * S", "write dot"),
        ("S", "must give a scalar"),
        ("(abs (- h 1)", "not closed"),
        ("(abs h))", "closes nothing"),
        ("(dot B S)", "teacher is hidden"),
        ("rho", "teacher is hidden"),
        ("1e999", "too large"),
        ("nan", "unknown atom"),
        ("(* 0,5 h)", "with a point"),
        ("h^0.5", "power"),
        ("__import__('os')", "unknown atom"),
        pytest.param("(abs " * 5000 + "h" + ")" * 5000, "deeper", id="deep LISP"),
        pytest.param("(" * 5000 + "h", "deeper", id="deep brackets"),
        pytest.param("-" * 5000 + "h", "deeper", id="many signs"),
        pytest.param("h" + "+h" * 200, "deeper", id="long chain"),
        pytest.param("(1+2*" * 5000, "deeper", id="deep infix"),
        ("(((((h^9)^9)^9)^9)^9)", f"{MAX_NODES:,} nodes"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_rule(text)


def test_an_error_points_at_its_place():
    with pytest.raises(InputError) as raised:
        parse_program("(+ h sigma)")
    assert str(raised.value).splitlines()[1:] == ["  (+ h sigma)", "       ^"]


def test_the_deepest_rule_prints_parses_and_compiles():
    program = ("-", 1.0) * MAX_DEPTH + ("h",)
    assert depth(program) == MAX_DEPTH
    assert parse_program(infix(program)) == parse_program(lisp(program)) == program
    assert from_tree(to_tree(program)) == program
    assert to_function(program)(3.0, *[None] * 7) == 3.0
    with pytest.raises(InputError, match="deeper"):
        parse_program(lisp(("abs", *program)))


def test_the_text_tree_shows_the_branches():
    tree = text_tree(parse_program("(* (- h 1) sigma_B)"))
    assert tree.splitlines() == ["*", "├─ -", "│  ├─ h", "│  └─ 1", "└─ sigma_B"]
