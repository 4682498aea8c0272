"""A program as a Python module that needs only NumPy."""

from gp_modulation.language.atoms import Input
from gp_modulation.language.exports import numpy_module
from gp_modulation.language.language import Language
from gp_modulation.language.printers import infix
from gp_modulation.language.program import Program, expand
from gp_modulation.language.unrolling import Unrolled, unrolled_rules

_SUMMARY = "Evolved rules. Each takes numbers or arrays, and broadcasts as a ufunc does."
_ON_MEMORY = """

A rule that remembers also takes a dict, which it updates. Keep one for each place of use, such as
each array of weights, and start it empty.
"""
# An input may be called np, so the rules' own bodies reach NumPy only through these two.
_ARRAYS = """def _arrays(*inputs):
    return np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in inputs))"""
_ZEROS = "_zeros_like = np.zeros_like"


def program_module(program: Program, language: Language) -> str:
    """Source with a function for each rule."""
    program = expand(program)
    rules = unrolled_rules(program, language)
    functions = [
        _function(rule, [atom.name for atom in language.rules[rule]], rules[rule]) for rule in rules
    ]
    helpers = [_ARRAYS] + [_ZEROS] * any("_zeros_like(" in source for source in functions)
    summary = _SUMMARY + _ON_MEMORY * any(rule.memories for rule in rules.values())
    return numpy_module(summary, program, [*helpers, *functions])


def memory_statements(rule: Unrolled, memory: str) -> list[str]:
    """Python that gives each memory's symbol its value, from the dict that has this name."""
    statements = []
    for kept in rule.memories:
        name, listed = kept.symbol.name, (infix(part, as_python=True) for part in kept.arguments)
        statements.append(f'{name} = {kept.operator.name}({memory}, "{name}", {", ".join(listed)})')
    return statements


def _function(name: str, inputs: list[str], rule: Unrolled) -> str:
    memory = "memory"
    while memory in inputs:
        memory += "_"
    names, formula = ", ".join(inputs), infix(rule.tree, as_python=True)
    reads = any(isinstance(node, Input) and node.name in inputs for node in rule.tree)
    if inputs and (len(rule.tree) == 1 or not reads):
        # The result must be a new array, of the inputs' shape.
        formula += f" + _zeros_like({inputs[0]})"
    parameters = [*inputs, memory] if rule.memories else inputs
    body = [f"[{names}] = _arrays({names})"] if inputs else []
    body += [*memory_statements(rule, memory), f"return {formula}"]
    return "\n    ".join([f"def {name}({', '.join(parameters)}):", *body])
