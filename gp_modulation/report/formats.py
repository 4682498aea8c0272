"""Every form in which a program can be written out, by its name."""

import logging
from collections.abc import Sequence

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.evolution.settings import ProgramSettings
from gp_modulation.language.atoms import Input
from gp_modulation.language.equations import aligned, equations_of
from gp_modulation.language.exports import graphviz, latex, under_names
from gp_modulation.language.language import Language
from gp_modulation.language.modules import program_module
from gp_modulation.language.printers import infix, lisp, program_text, text_tree
from gp_modulation.language.program import Program, expand, trees
from gp_modulation.language.protections import poles
from gp_modulation.language.readable import readable
from gp_modulation.language.torch_module import torch_module
from gp_modulation.report import PROGRAM_FORMS
from gp_modulation.report.trees import svg

_RUNNABLE = ("python", "torch")


def on_poles(program: Program, language: Language, inputs: Sequence[Input]) -> str:
    """What its user should know, of a program that has poles at these inputs."""
    names = (atom.name for atom in inputs)
    caveat = (
        f"if {' or '.join(names)} is ever exactly 0, this formula divides by 0 or takes its "
        "logarithm, and gives a value that means nothing"
    )
    if poles(other := readable(program, language), language):
        return caveat
    return f"{caveat}; a form without that fault is {program_text(other, language, infix)}"


def written(program: Program, settings: ProgramSettings, form: str) -> str:
    """The program with the user's definitions written out, so that the text stands alone."""
    program, language = expand(program, keep_built_in=True), settings.run_language
    if form in _RUNNABLE and (inputs := poles(program, language)):
        logging.getLogger(__name__).warning(on_poles(program, language, inputs))
    match form:
        case "lisp":
            return program_text(program, language, lisp)
        case "infix":
            return program_text(program, language, infix)
        case "tree":
            return "\n\n".join(map(text_tree, trees(under_names(program, language))))
        case "latex":
            return latex_of(program, language)
        case "python":
            own = settings.learner.python_module
            return own(program) if own else program_module(program, language)
        case "torch":
            return torch_module(program, language)
        case "dot":
            return graphviz(under_names(program, language))
        case "svg":
            return svg(under_names(program, language))
    raise InputError(f"unknown format {form!r}: {suggestion(form, PROGRAM_FORMS)}")


def latex_of(program: Program, language: Language) -> str:
    lines = [equation.latex(latex) for equation in equations_of(program, language)]
    if len(lines) > len(language.rules):  # some are the updates of memories
        return aligned(lines)
    return latex(program) if len(lines) == 1 else ", \\qquad\n".join(lines)
