from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

from gp_modulation.language.exports import latex_name
from gp_modulation.language.mathematics import Formula, formulas
from gp_modulation.perceptron.language import PERCEPTRON, perceptron_rule
from gp_modulation.report.markup import prose, typeset
from tests.support import programs


def parsed(markup):
    return ElementTree.fromstring(f"<p>{markup.replace('<wbr>', '')}</p>")


def of_rule(text):
    (formula,) = formulas(perceptron_rule(text), PERCEPTRON)
    return parsed(typeset(formula))


def test_a_root_shows_the_magnitude_that_it_takes():
    (root,) = of_rule("sqrt(h + 0.34 * sigma_B) / Q").findall(".//mfrac//msqrt")
    assert "".join(root.itertext()) == "|h+0.34σB|"


def test_a_name_in_another_script_is_typeset_as_itself():
    shown = parsed(typeset(Formula("", " + ".join(map(latex_name, ["η", "Δw", "größe"])))))
    assert "".join(shown.itertext()) == "η+Δw+größe"


def test_lines_may_break_between_terms_but_not_at_a_numbers_sign():
    terms = ["".join(math.itertext()) for math in of_rule("-2 * h + exp(h - 1) - t")]
    assert terms == ["F=−2h", "+exp(h−1)", "−t"]


@settings(max_examples=60)
@given(programs())
def test_every_operator_is_typeset_and_leaves_no_latex_behind(program):
    (formula,) = formulas(program, PERCEPTRON)
    page = parsed(typeset(formula))
    assert page[0].tag == "math" and not set("\\{}&") & set("".join(page.itertext()))


@pytest.mark.parametrize(
    "latex",
    [
        r"\text{<script>alert(1)</script>}",
        r"\text{&lt;img src=x&gt;}",
        r"\href{javascript:alert(1)}{x}",
        r'\hspace{1" onclick="alert(1)}',
        r"\style{position:fixed}{x}",
    ],
)
def test_latex_cannot_bring_markup_of_its_own(latex):
    elements = list(parsed(typeset(Formula("", latex))).iter())[1:]
    assert {element.tag for element in elements} <= {"math", "mrow", "mtext", "mi", "mspace"}
    assert {key for element in elements for key in element.attrib} <= {"displaystyle", "width"}


@pytest.mark.parametrize("latex", ["h + " * 1000 + "h", "{" * 1200 + "h" + "}" * 1200])
def test_a_formula_that_is_too_long_or_too_deep_is_shown_as_text(latex):
    (shown,) = parsed(typeset(Formula("a <b>", latex)))
    assert (shown.tag, shown.text) == ("span", "a <b>")


def test_prose_gets_subscripts_and_code_but_stays_text():
    marked = prose("σ_B·h <i>&amp; `<b>` with label_noise")
    assert marked == "σ<sub>B</sub>·h &lt;i&gt;&amp;amp; <code>&lt;b&gt;</code> with label_noise"
