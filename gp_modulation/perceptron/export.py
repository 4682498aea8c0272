"""A rule as a Python module that needs only NumPy."""

from gp_modulation.language.exports import numpy_module
from gp_modulation.language.printers import infix
from gp_modulation.language.program import Program, atoms_in, expand
from gp_modulation.perceptron.language import COMMITTEE_FIELDS, PAPER_TERMINALS, TIME, TRUE_OVERLAP


def perceptron_module(rule: Program) -> str:
    """Source that defines `modulation` for one example."""
    rule, parameters = expand(rule), list(PAPER_TERMINALS)
    summary = "F for one example, in the update J += F * sigma_B * S / N."
    if atoms_in(rule) & set(COMMITTEE_FIELDS):
        parameters += [field.name for field in COMMITTEE_FIELDS]
    if TRUE_OVERLAP in rule:
        parameters.append(TRUE_OVERLAP.name)
    if TIME in rule:
        parameters.append(TIME.name)
        summary += "\n\nt is the number of examples so far, this one included, over N.\n"
    function = (
        f"def modulation({', '.join(parameters)}):\n"
        "    S, J = np.asarray(S, dtype=float), np.asarray(J, dtype=float)\n"
        f"    return float({infix(rule, as_python=True)})"
    )
    return numpy_module(summary, rule, [function])
