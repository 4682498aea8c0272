"""The LaTeX that we export compiles, with no package but amsmath."""

import subprocess

import pytest

from gp_modulation.backprop.answer import error_signal
from gp_modulation.backprop.settings import BackpropSettings
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import formulas
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.language.parser import parse_program
from gp_modulation.perceptron.language import PERCEPTRON
from gp_modulation.report.formats import latex_of
from tests.language.remembering import LANGUAGE, random_rules
from tests.report.support import program
from tests.support import OPERATORS, random_programs

pytestmark = pytest.mark.slow


def errors_of(equations, folder):
    body = "\n".join(f"\\[ {equation} \\]" for equation in equations)
    opening = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (folder / "rules.tex").write_text(f"{opening}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    words = [program("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "rules.tex"]
    subprocess.run(words, cwd=folder, capture_output=True, timeout=120)
    lines = (folder / "rules.log").read_text(errors="replace").splitlines()
    return [line for line in lines if line.startswith(("!", "Missing character"))]


def exports(programs, language):
    """What `show --format latex` prints, and what a page's buttons copy."""
    copied = [formula.latex for one in programs for formula in formulas(one, language)]
    return [*(latex_of(one, language) for one in programs), *copied]


def test_rules_of_every_operator_compile(tmp_path):
    names = ["e_pre", "w_1_2", "_x", "alpha", "Q2", "η", "Δw", "größe"]
    language = Language({"d_w": tuple(map(Input, names)), "Δθ": (Input("g"),)}, PROBLEM_OPERATORS)
    named = f"d_w = average({' * '.join(names)}, 1e-7) / w_1_2^2, Δθ = previous(g)^2 - 1e20"
    equations = [
        *exports(random_programs(150, 1, OPERATORS), PERCEPTRON),
        *exports(random_rules(150, 1), LANGUAGE),
        *exports([parse_program(named, language)], language),
        error_signal(BackpropSettings(), {"spo2": 1.5e-9}).latex,
    ]
    assert errors_of(equations, tmp_path) == []
    assert (tmp_path / "rules.pdf").read_bytes().startswith(b"%PDF")


def test_faulty_latex_is_noticed(tmp_path):
    assert errors_of(["x_1_2"], tmp_path) == ["! Double subscript."]
