import xml.etree.ElementTree as ElementTree
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser

from gp_modulation.language.definitions import with_definitions
from gp_modulation.language.exports import graphviz, latex
from gp_modulation.language.operators import mills
from gp_modulation.language.parser import parse_program
from gp_modulation.language.primitives import to_function
from gp_modulation.language.printers import spell
from gp_modulation.perceptron.export import perceptron_module
from gp_modulation.perceptron.language import PAPER_TERMINALS, PERCEPTRON, perceptron_rule
from gp_modulation.perceptron.task import Task
from gp_modulation.report.trees import lay_out, svg
from tests.support import OPERATORS, agreement, random_programs, random_terminals

TREES = random_programs(200, 6, OPERATORS)


def exported(program):
    namespace = {}
    exec(perceptron_module(program, "any", [Task()]), namespace)
    return namespace["modulation"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_numpy_export_computes_what_the_reference_does():
    terminals = random_terminals(12)
    examples = [
        [terminals[name][i].squeeze().tolist() for name in PAPER_TERMINALS] for i in range(12)
    ]
    assert {spell(node) for tree in TREES for node in tree} >= set(OPERATORS)
    for tree in TREES:
        expected = to_function(tree, PERCEPTRON)(**terminals, h2=None, h3=None, rho=None)
        modulation = exported(tree)
        assert agreement([modulation(*e) for e in examples], np.ravel(expected), 1e-6) == 1


def test_the_exported_mills_ratio_holds_in_both_tails():
    modulation = exported(perceptron_rule("mills(h)"))
    for h in (-1e9, -31.0, -29.0, 0.0, 20.0):
        assert modulation(h, 1, 1, [1], [1]) == pytest.approx(mills(h), rel=1e-12, abs=0)


def test_a_committee_rule_takes_the_other_fields():
    assert exported(perceptron_rule("h2 - h3"))(0, 1, 1, [1], [1], 5, 2) == 3


@pytest.mark.parametrize(
    ("rule", "typeset"),
    [
        ("1 / h", r"\left[\frac{1}{h}\right]^{*}"),
        ("h / (1 + h * h)", r"\frac{h}{1 + h^{2}}"),
        ("h / sigma_B", r"\frac{h}{\sigma_B}"),
        ("sqrt(h)", r"\sqrt{\left|h\right|}"),
        ("sqrt(dot(J, J))", r"\sqrt{(\mathbf{J} \cdot \mathbf{J})}"),
        ("exp(h)", r"\exp^{*}\left(h\right)"),
        ("exp(tanh(h))", r"\exp\left(\tanh\left(h\right)\right)"),
        ("log(abs(h))", r"\ln^{*}\left(\left|h\right|\right)"),
        ("log(2 + sigma_J)", r"\ln\left(2 + \sigma_J\right)"),
        ("h - (1 - h) * -2e-7", r"h - \left(1 - h\right)\,\left(-2 \times 10^{-7}\right)"),
        ("1 - (h + 2)", r"1 - \left(h + 2\right)"),
        ("h * 2 + -h", r"h \cdot 2 + \left(-h\right)"),
    ],
)
def test_latex_shows_a_protection_only_where_it_can_matter(rule, typeset):
    assert latex(perceptron_rule(rule)) == typeset


def test_latex_is_well_formed():
    for tree in [tree for tree in TREES if len(tree) < 12][:25]:
        assert MathTextParser("path").parse(f"${latex(tree)}$").width > 0


def test_dot_lists_nodes_and_edges_in_order():
    text = graphviz(perceptron_rule("abs(h - 1)"))
    assert 'n1 [label="-"]' in text
    assert [line.strip() for line in text.splitlines() if "->" in line] == [
        "n0 -> n1;",
        "n1 -> n2;",
        "n1 -> n3;",
    ]


def test_drawn_boxes_lie_inside_the_picture_and_apart():
    three = parse_program("f(h, f(1, 2, 3), x)", with_definitions(PERCEPTRON, ("f(a, b, c) = a",)))
    for tree in [*TREES, three, TREES[0] + three + TREES[1]]:
        drawing, rows = lay_out(tree), defaultdict(list)
        for x, y, width in zip(drawing.xs, drawing.ys, drawing.widths, strict=True):
            rows[y] += [x - width / 2, x + width / 2]
        assert all(a < b for row in rows.values() for a, b in pairwise([0, *row, drawing.width]))
    picture = ElementTree.fromstring(svg(perceptron_rule("abs(h - 0.12345)")))
    assert [text.text for text in picture.findall("{*}text")] == ["abs", "−", "h", "0.123"]
