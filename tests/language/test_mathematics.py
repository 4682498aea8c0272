import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gp_modulation.language.atoms import Input
from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import as_text, formulas, terms_of
from gp_modulation.language.operators import LOG, SQRT
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import compute, expand, fold, join
from gp_modulation.perceptron.language import PERCEPTRON, perceptron_rule
from tests.support import OPERATORS, agreement, programs, random_programs, random_terminals

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TERMINALS = random_terminals()


def values(tree):
    return compute(expand(tree), TERMINALS)


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("sqrt(h + 0.34 * sigma_B)", "√|h + 0.34·σ_B|"),
        ("sqrt(1 + h * h)", "√(1 + h²)"),
        ("sqrt(dot(J, J))", "|J|"),
        ("log(h)", "ln(|h|)"),
        ("1 / (sigma_B - sigma_J)", "div(1, σ_B − σ_J)"),
        ("h / (2 * t)", "h / (2·t)"),
        ("pow(h, 3) + pow(h, -8)", "|h|^3 + pow(h, −8)"),
        ("h - (1 - t)", "h − (1 − t)"),
        ("h + -2 * t", "h − 2·t"),
        ("pow(h, 2) + pow(h - t, 4)", "h² + (h − t)^4"),
        ("h * (h * h)", "h³"),
        ("h * t * pow(h, 2) * t", "h³·t²"),
        ("h * (-2 * t) * -h", "2·h²·t"),
        ("1 + t * -h", "1 − t·h"),
        ("1 + -0.1 * (h / (2 + t^2))", "1 − 0.1·h / (2 + t²)"),
        ("2 * (h / t)", "2·(h / t)"),
        ("1 / (2 * (h / (2 + t^2)))", "1 / (2·h / (2 + t²))"),
    ],
)
def test_a_formula_is_written_as_on_paper(rule, text):
    assert as_text(perceptron_rule(rule)) == text


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("pre / (p * spike)", "div(pre, p·spike)"),
        ("pre / (1 - spike)", "div(pre, 1 − spike)"),
        ("pre / (p^2 + spike^2 + pre^2)", "div(pre, p² + spike² + pre²)"),
        ("pre / (p - spike)", "div(pre, p − spike)"),
        ("pre / (0.3 + spike)", "pre / (0.3 + spike)"),
        ("pre / (1 + abs(p))", "pre / (1 + |p|)"),
    ],
)
def test_any_input_of_a_problem_may_be_a_spike(rule, text):
    language = Language({"dw": (Input("pre"), Input("p"), Input("spike"))})
    assert as_text(parse_program(rule, language)) == text


@given(programs(st.sampled_from([-2.5, -1.0, 0.0, 0.3, 1.0, 2e-7])))
def test_the_text_reads_back_as_a_rule_with_the_same_values(program):
    assert agreement(values(perceptron_rule(as_text(program))), values(program), 1e-6) > 0.9


def test_no_root_or_logarithm_is_shown_of_what_can_be_negative():
    arguments = []

    def visit(node, *branches):
        if node in (SQRT, LOG):
            arguments.append(values(branches[0]))
        return join(node, *branches)

    for tree in random_programs(300, 3, OPERATORS):
        shown = perceptron_rule(as_text(tree))
        assert agreement(values(shown), values(tree), 1e-6) > 0.9, as_text(tree)
        fold(shown, visit)
    assert len(arguments) > 100
    assert not any(np.any(argument < 0) for argument in arguments)


def test_latex_has_no_stars_and_the_terms_name_the_guards():
    program = perceptron_rule("exp(h) / t")
    assert formulas(program, PERCEPTRON)[0].latex == r"F = \frac{\exp\left(h\right)}{t}"
    assert "the argument of exp is held within ±30" in terms_of(program, PERCEPTRON)
    assert not any("exp" in term for term in terms_of(perceptron_rule("exp(tanh(h))"), PERCEPTRON))


def test_the_terms_define_each_defined_atom_and_what_it_is_made_of():
    language = with_definitions(PERCEPTRON, ("bump(a) = step(a - x)",))
    terms = terms_of(parse_program("bump(1)", language), language)
    assert terms[0] == "bump(a) = step(a − σ_B·h)"
    assert any(term.startswith("h = J·S / |J|") for term in terms)
    assert not any(term.startswith("t is") for term in terms)


def test_a_name_of_several_letters_does_not_run_into_the_next_factor():
    language = with_definitions(PERCEPTRON, ("margin = sigma_B * h",))
    (formula,) = formulas(parse_program("2 * margin * h * t", language), language)
    assert formula.latex == r"F = 2\,\mathrm{margin} \cdot h\,t"


def test_a_product_may_be_very_long_or_hold_a_tower_of_powers():
    factors = [f"abs(h + {number})" for number in range(1024)]
    while len(factors) > 1:
        factors = [f"({a} * {b})" for a, b in zip(factors[::2], factors[1::2], strict=True)]
    assert as_text(perceptron_rule(factors[0])).count("·") == 1023
    assert as_text(perceptron_rule("t * " + "pow(" * 40 + "h" + ", 8)" * 40)).count("^8") == 40
