import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Atom, Input
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.dialects import FUNCTIONS
from gp_modulation.language.language import Language
from gp_modulation.language.operators import ABS, SUBTRACT
from gp_modulation.language.parser import parse_program
from gp_modulation.language.primitives import to_function, to_tree
from gp_modulation.language.printers import infix, lisp, program_text, text_tree
from gp_modulation.language.program import MAX_DEPTH, MAX_NODES, compute, depth
from gp_modulation.language.rules import read_rule
from gp_modulation.perceptron.language import FIELD, PERCEPTRON, perceptron_rule
from tests.support import programs


def bits(program):
    return [node if isinstance(node, Atom) else struct.pack("d", node) for node in program]


@given(programs())
def test_printing_and_parsing_lose_no_bit(program):
    assert bits(perceptron_rule(lisp(program))) == bits(program)
    assert bits(perceptron_rule(infix(program))) == bits(program)
    assert bits(perceptron_rule(str(to_tree(program, PERCEPTRON)))) == bits(program)


PIECES = [*"()+-*/|^,.@=<> FhSJ21é\0²", "abs", "dot", "e9", "scale", "np.", ".dot(", "f0", "True"]
PIECES += ["Piecewise((", "where(", " where ", "square(", "Max(", "1e308", "pi", "\n", "\ud800"]


@st.composite
def damaged_rules(draw):
    """A rule as we print it, with a few characters lost or put in."""
    text = draw(st.sampled_from([lisp, infix]))(draw(programs(depth=3)))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.integers(0, 3))
        text = text[:start] + draw(st.sampled_from(["", *PIECES])) + text[end:]
    return text


@given(st.lists(st.sampled_from(PIECES), max_size=12) | damaged_rules() | st.text())
def test_any_text_is_a_rule_or_an_input_error(pieces):
    try:
        program = perceptron_rule("".join(pieces))
    except InputError:
        return
    assert perceptron_rule(lisp(program)) == program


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
        ("F = q * ALPHA", "(* Q t)"),
        ("h^(2) + h**2.0 * h^0", "(+ (* h h) (* (* h h) 1))"),
        ("h**(-1) - h^-2", "(- (/ 1 h) (/ 1 (* h h)))"),
        ("2 * h^0.5 * h^(1/3)", "(* (* 2 (pow h 0.5)) (pow h (/ 1 3)))"),
        ("h^t^2", "(pow h (* t t))"),
        ("np.exp(-h)", "(exp (* -1 h))"),
        ("np.float64(0.5) * np.maximum(h, np.pi)", "(* 0.5 (max h 3.141592653589793))"),
        ("h / J.dot(S) * np.linalg.norm(J)", "(* (/ h (dot J S)) (sqrt (dot J J)))"),
        ("Max(Abs(h), 1, t)", "(max (max (abs h) 1) t)"),
        ("y = square(h) + 1.5f-1", "(+ (* h h) 0.15)"),
        ("F = x * u\n  where x = sigma_B * h\n  where u = h²", "(* x (* h h))"),
    ],
)
def test_rules_as_people_type_them(text, meaning):
    assert lisp(perceptron_rule(text)) == meaning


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
        ("h^1e30", "deeper"),
        ("J^0.5", "must be a scalar"),
        ("G = h", "no rule 'G'"),
        ("np.sort(h)", "unknown atom 'sort'"),
        ("np.clip(h, 1)", "does not take 2 arguments"),
        ("square(J)", "in 'square'"),
        ("Piecewise((1, h > 0))", "ends with"),
        ("x where x = 2", "already in use"),
        pytest.param("h^" * 5000 + "h", "deeper", id="tower"),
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
        perceptron_rule(text)


def test_an_error_points_at_its_place():
    with pytest.raises(InputError) as raised:
        perceptron_rule("(+ h sigma)")
    assert str(raised.value).splitlines()[1:] == ["  (+ h sigma)", "       ^"]


def test_the_deepest_rule_prints_parses_and_compiles():
    program = (SUBTRACT, 1.0) * MAX_DEPTH + (FIELD,)
    assert depth(program) == MAX_DEPTH
    assert perceptron_rule(infix(program)) == perceptron_rule(lisp(program)) == program
    assert perceptron_rule(str(to_tree(program, PERCEPTRON))) == program
    assert to_function(program, PERCEPTRON)(3.0, *[None] * 8) == 3.0
    with pytest.raises(InputError, match="deeper"):
        perceptron_rule(lisp((ABS, *program)))


def test_the_text_tree_shows_the_branches():
    tree = text_tree(perceptron_rule("(* (- h 1) sigma_B)"))
    assert tree.splitlines() == ["*", "├─ -", "│  ├─ h", "│  └─ 1", "└─ sigma_B"]


TWO_RULES = Language({"F": (Input("w"), Input("W")), "G": (Input("scale"),)})


@pytest.mark.parametrize(
    "text",
    [
        "F = max(w, W), G = Exp(scale)",
        "G=(exp scale),F=(max w W)",
        "F = max(w, W)\nG = exp(scale)\n",
        "F = max(w, W),\n G = exp(scale)",
    ],
)
def test_a_program_names_its_rules(text):
    program = parse_program(text, TWO_RULES)
    assert program_text(program, TWO_RULES) == "F = (max w W), G = (exp scale)"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("w", "name each rule"),
        ("F = w", "'G' is missing"),
        ("F = w, F = W", "twice"),
        ("f = w, G = 1", "did you mean 'F'"),
        ("F = w, G = w", "'G' is not shown 'w', only: scale"),
    ],
)
def test_a_bad_program_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_program(text, TWO_RULES)


_PYSR = {
    "neg": np.negative, "inv": np.reciprocal, "cube": lambda a: a**3, "relu": lambda a: a * (a > 0),
    "plus": np.add, "mult": np.multiply, "cond": lambda a, b: (a > 0) * b, "sigmoid": special.expit,
    "sqrt_abs": np.sqrt, "log_abs": np.log, "pow": np.power,
}  # fmt: skip
_SYMPY = {
    "integer": np.positive, "float": np.positive, "rational": np.divide, "eq": np.equal,
    "ne": np.not_equal, "ite": np.where,
}  # fmt: skip


@pytest.mark.parametrize(("name", "arity"), FUNCTIONS)
def test_a_foreign_function_means_what_it_does_at_home(name, arity):
    """On positive numbers, where no protection sets in."""
    own = name.removeprefix("safe_")
    function = (_PYSR | _SYMPY).get(own) or getattr(np, own, None) or getattr(special, own, None)
    h, t = np.array([0.3, 1.0, 2.5]), np.array([2.0, 1.0, 0.5])
    texts, values = ["h", "t", "2.25"][:arity], [h, t, 2.25][:arity]
    if name in ("where", "ite", "heaviside"):
        texts[0], values[0] = ("h - 1", h - 1) if name == "heaviside" else ("h >= 1", h >= 1)
        values += [0.5] * (arity == 1)  # SymPy's value at 0
    expected = h if name == "norm" else function(*values)
    found = compute(perceptron_rule(f"{name}({', '.join(texts)})"), {"h": h, "t": t})
    assert found == pytest.approx(np.array(expected, float))


@pytest.mark.parametrize("sign", ["<", "<=", ">", ">="])
def test_a_comparison_is_one_where_it_holds(sign):
    holds = {"<": [1, 0, 0], "<=": [1, 1, 0], ">": [0, 0, 1], ">=": [0, 1, 1]}[sign]
    for text in (f"h + 1 {sign} 2 - 1", f"Piecewise((1, h {sign} 0), (0, True))"):
        assert compute(perceptron_rule(text), {"h": np.array([-1.0, 0, 1])}).tolist() == holds


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("np.where((h > -1) & (h < 1), 1, 0)", [0, 1, 0]),
        ("((h < 0) | (h > 0) & (|h| > 5))", [1, 0, 0]),
        ("Piecewise((1, ~(h > 0) & Ne(h, 0) | Eq(h, 1)), (0, True))", [1, 0, 1]),
        ("ITE(h < 0, False, True)", [0, 1, 1]),
    ],
)
def test_comparisons_may_be_joined(text, holds):
    assert compute(perceptron_rule(text), {"h": np.array([-1.0, 0, 1])}).tolist() == holds


def test_a_languages_own_names_come_before_foreign_ones():
    language = with_definitions(Language({"F": (Input("e"), Input("where"))}), ("square(a) = -a",))
    program = read_rule("square(e) + where * np.e", language)
    assert lisp(program) == "(+ (square e) (* where 2.718281828459045))"
