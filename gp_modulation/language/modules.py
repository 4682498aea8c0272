"""A program as a Python module that needs only NumPy."""

from gp_modulation.language.atoms import Input
from gp_modulation.language.exports import numpy_module
from gp_modulation.language.language import Language
from gp_modulation.language.printers import by_rule, infix
from gp_modulation.language.program import Program, expand

_SUMMARY = "Evolved rules. Each takes numbers or arrays, and broadcasts as a ufunc does."
# An input may be called np, so the rules' own bodies reach NumPy only through these two.
_ARRAYS = """def _arrays(*inputs):
    return np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in inputs))"""
_ZEROS = "_zeros_like = np.zeros_like"


def program_module(program: Program, language: Language) -> str:
    """Source with a function for each rule."""
    program = expand(program)
    functions = [
        _function(rule, [atom.name for atom in language.rules[rule]], tree)
        for rule, tree in by_rule(program, language).items()
    ]
    helpers = [_ARRAYS] + [_ZEROS] * any("_zeros_like(" in source for source in functions)
    return numpy_module(_SUMMARY, program, [*helpers, *functions])


def _function(rule: str, inputs: list[str], tree: Program) -> str:
    names, formula = ", ".join(inputs), infix(tree, as_python=True)
    if not inputs:
        return f"def {rule}():\n    return {formula}"
    if len(tree) == 1 or not any(isinstance(node, Input) for node in tree):
        # The result must be a new array, of the inputs' shape.
        formula += f" + _zeros_like({inputs[0]})"
    return f"def {rule}({names}):\n    [{names}] = _arrays({names})\n    return {formula}"
