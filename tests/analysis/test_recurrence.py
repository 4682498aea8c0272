import pytest

from gp_modulation.analysis.recurrence import agreed, recurring
from gp_modulation.analysis.shapes import shape
from gp_modulation.language.printers import infix
from gp_modulation.perceptron.language import PERCEPTRON
from tests.language.remembering import LANGUAGE, random_rules, rule
from tests.support import OPERATORS, random_programs


@pytest.mark.parametrize(
    ("first", "second", "are_alike"),
    [
        ("-0.4 * g * (w - 2 * t)", "t * g - 3 * w * g", True),
        ("0.3 * sign(g - 2 * w)", "-sign(w - g)", True),
        (
            "average(-g, 0.1) / (2 * sqrt(g^2) + 1)",
            "-3 * average(g, 0.5) / (4 + sqrt(g * g))",
            True,
        ),
        ("g / (t - 2)", "-g / (1 - t)", True),
        ("g * w", "-g * w", False),
        ("exp(g)", "exp(-g)", False),
        ("g / w", "g * w", False),
        ("g", "g + 1", False),
        ("average(g, 0.1)", "previous(g)", False),
    ],
)
def test_formulas_are_alike_if_only_their_numbers_and_their_order_differ(first, second, are_alike):
    assert (shape(rule(first)) == shape(rule(second))) == are_alike


def test_any_program_has_pieces_and_a_long_product_stays_small():
    assert recurring(random_rules(30, 0), LANGUAGE)
    assert recurring(random_programs(30, 0, OPERATORS), PERCEPTRON)
    assert len(shape(rule(" * ".join(["(g + w + t + 1)"] * 40)))) < 2000


def test_a_piece_counts_once_for_each_program():
    texts = ["g * (w - 2) + g * g", "3 * w * g + average(g, 0.1)", "-average(2 * g, 0.7)"]
    found = recurring(list(map(rule, texts)), LANGUAGE)
    assert {(one.kind, one.text): one.seeds for one in found if one.seeds > 1} == {
        ("term", "g·w"): 2,
        ("memory", "average(g, #)"): 2,
        ("input", "g"): 3,
        ("input", "w"): 2,
    }


def test_seeds_agree_on_the_smallest_formula_that_most_of_them_offer():
    def found(*offers):
        forms = agreed({seed: list(map(rule, own)) for seed, own in enumerate(offers)})
        return {seed: infix(program) for seed, program in forms.items()}

    long = "g * w + t * t"
    assert found(["g", "2 * g * w", long], ["w * g", long], [long]) == {0: "2 * g * w", 1: "w * g"}
    assert found(["g"], ["g"], ["w"], ["t"]) == found(["g"]) == {}
