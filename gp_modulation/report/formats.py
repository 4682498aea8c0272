"""Every form in which a program can be written out, by its name."""

from collections.abc import Callable

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.language.exports import graphviz, latex, latex_name, under_names
from gp_modulation.language.language import Language
from gp_modulation.language.printers import by_rule, infix, lisp, program_text, text_tree
from gp_modulation.language.program import Program, expand, trees
from gp_modulation.report import PROGRAM_FORMS
from gp_modulation.report.trees import svg


def written(
    program: Program, language: Language, form: str, as_python: Callable[[Program], str]
) -> str:
    """The program with the user's definitions written out, so that the text stands alone."""
    program = expand(program, keep_built_in=True)
    match form:
        case "lisp":
            return program_text(program, language, lisp)
        case "infix":
            return program_text(program, language, infix)
        case "tree":
            return "\n\n".join(map(text_tree, trees(under_names(program, language))))
        case "latex":
            return _latex(program, language)
        case "python":
            return as_python(program)
        case "dot":
            return graphviz(under_names(program, language))
        case "svg":
            return svg(under_names(program, language))
    raise InputError(f"unknown format {form!r}: {suggestion(form, PROGRAM_FORMS)}")


def _latex(program: Program, language: Language) -> str:
    if len(language.rules) == 1:
        return latex(program)
    rules = by_rule(program, language).items()
    return ", \\qquad\n".join(f"{latex_name(rule)} = {latex(tree)}" for rule, tree in rules)
