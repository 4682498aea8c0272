"""A rule as an optimiser, in a Python module that needs only PyTorch."""

from pathlib import Path
from string import Template

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Memory, Operator
from gp_modulation.language.language import Language
from gp_modulation.language.modules import memory_statements
from gp_modulation.language.printers import infix
from gp_modulation.language.program import Program, atoms_in, expand
from gp_modulation.language.unrolling import unrolled

INPUTS = ("g", "w", "t")
_TEMPLATE = Path(__file__).with_name("torch_module.py.txt")

_FORMULAS = {
    "div": "torch.where(b.abs() < 1e-12, 1.0, a / b)",
    "sqrt": "a.abs().sqrt()",
    "exp": "a.clamp(-30.0, 30.0).exp()",
    "log": "a.abs().clamp(min=1e-12).log()",
    "min": "torch.minimum(a, b)",
    "max": "torch.maximum(a, b)",
    "step": "(a > 0).to(a.dtype)",
    "cdf": "torch.special.erfc(-a * 0.5**0.5) / 2",
    "mills": "(2 / torch.pi) ** 0.5 / torch.special.erfcx(-a * 0.5**0.5)",
    "pow": "torch.where((a.abs() < 1e-12) & (b < 0), 1.0, a.abs() ** b)",
}
"""Any other operator is PyTorch's function of the same name."""
_MEMORIES = {
    "average": """def average(memory, name, x, rate):
    kept = memory.get(name, 0.0)
    memory[name] = kept + tensor(rate).clamp(0.0, 1.0) * (x - kept)
    return memory[name]""",
    "previous": """def previous(memory, name, x):
    kept, memory[name] = memory.get(name, 0.0), tensor(x).clone()
    return kept""",
}


def torch_module(program: Program, language: Language) -> str:
    """Source that defines `Evolved`, a `torch.optim.Optimizer`."""
    shown = [atom.name for atom in language.inputs]
    if len(language.rules) > 1 or not set(shown) <= set(INPUTS):
        raise InputError(
            "the format torch needs a problem with a single rule, whose inputs are among g, w and "
            "t, such as the built-in optimiser"
        )
    tree = expand(program)
    rule, used = unrolled(tree, INPUTS), atoms_in(tree)
    operators = [_source(one) for one in language.operators if one in used and one.numpy]
    body = [*memory_statements(rule, "memory"), f"return {infix(rule.tree, as_python=True)}"]
    module = Template(_TEMPLATE.read_text("utf-8")).substitute(
        rule=infix(tree),
        reads_t=any(atom.name == "t" for atom in used),
        functions="\n\n\n".join([*operators, "\n    ".join(["def rule(g, w, t, memory):", *body])]),
    )
    return module.rstrip()


def _source(operator: Operator) -> str:
    name = operator.python_name
    if isinstance(operator, Memory):
        return _MEMORIES[name]
    names = "ab"[: operator.arity]
    listed, tensors = ", ".join(names), ", ".join(f"tensor({one})" for one in names)
    formula = _FORMULAS.get(name, f"torch.{name}({listed})")
    return f"def {name}({listed}):\n    {listed} = {tensors}\n    return {formula}"
