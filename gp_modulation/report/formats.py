"""Every form in which a rule can be written out, by its name."""

from gp_modulation.errors import InputError, suggestion
from gp_modulation.language import exports, printers
from gp_modulation.language.program import Program
from gp_modulation.report.trees import svg

_WRITERS = {
    "lisp": printers.lisp,
    "infix": printers.infix,
    "tree": printers.text_tree,
    "latex": exports.latex,
    "python": exports.python_module,
    "dot": exports.dot,
    "svg": svg,
}


def written(program: Program, form: str) -> str:
    if form not in _WRITERS:
        raise InputError(f"unknown format {form!r}: {suggestion(form, _WRITERS)}")
    return _WRITERS[form](program)
