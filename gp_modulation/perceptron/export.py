"""A rule as a Python module that needs only NumPy."""

import textwrap
from collections.abc import Sequence

from gp_modulation.language.exports import numpy_module
from gp_modulation.language.printers import infix
from gp_modulation.language.program import Program, atoms_in, expand
from gp_modulation.perceptron.language import COMMITTEE_FIELDS, PAPER_TERMINALS, TIME, TRUE_OVERLAP
from gp_modulation.perceptron.task import Task

_INPUT_SCALES = {"sphere": "S has the length sqrt(N)", "normal": "S is standard normal"}


def _conditions(task_text: str, tasks: Sequence[Task]) -> str:
    """What a user must reproduce, since a rule's numbers are fitted to it."""
    scales = " or ".join(dict.fromkeys(_INPUT_SCALES[task.inputs] for task in tasks))
    lengths = " or ".join(dict.fromkeys(f"{task.start_length:g}" for task in tasks))
    lines = [
        f"Task: {task_text}. A rule may fail on other tasks, and in longer lives.",
        f"Input scale: {scales}, so that each component has variance 1.",
        f"Starting length: J starts in a random direction, with the length {lengths}.",
        "h is J @ S / |J|, sigma_J is its sign, and sigma_B is the label, +1 or -1.",
    ]
    if any(task.units > 1 for task in tasks):
        lines.append(
            "In a committee N, S, J and h are one unit's, h2 and h3 are the other units' fields, "
            "and sigma_J is the majority. Only t counts by the whole dimension."
        )
    return "\n".join(textwrap.fill(line, 96) for line in lines)


def perceptron_module(rule: Program, task_text: str, tasks: Sequence[Task]) -> str:
    """Source that defines `modulation` for one example, and says which tasks it is meant for."""
    rule, parameters = expand(rule), list(PAPER_TERMINALS)
    summary = "F for one example, in the update J += F * sigma_B * S / N.\n\n"
    summary += _conditions(task_text, tasks) + "\n"
    if atoms_in(rule) & set(COMMITTEE_FIELDS):
        parameters += [field.name for field in COMMITTEE_FIELDS]
    if TRUE_OVERLAP in rule:
        parameters.append(TRUE_OVERLAP.name)
    if TIME in rule:
        parameters.append(TIME.name)
        summary += "t is the number of examples so far, this one included, over N.\n"
    function = (
        f"def modulation({', '.join(parameters)}):\n"
        "    S, J = np.asarray(S, dtype=float), np.asarray(J, dtype=float)\n"
        f"    return float({infix(rule, as_python=True)})"
    )
    return numpy_module(summary, rule, [function])
