"""The usual uses of a memory, for the list of small programs."""

from collections.abc import Collection

from gp_modulation.language.atoms import Atom
from gp_modulation.language.memory import AVERAGE, PREVIOUS
from gp_modulation.language.operators import ABS, ADD, DIVIDE, SUBTRACT
from gp_modulation.language.program import Program, atoms_in

_FAST, _SLOW, _TINY = 0.3, 0.1, 1e-6


def with_a_memory(tree: Program, usable: Collection[Atom]) -> list[Program]:
    """Its trace, its excess over a baseline, its value over its usual size, and its last value."""
    forms: list[Program] = [
        (AVERAGE, *tree, _FAST),
        (SUBTRACT, *tree, AVERAGE, *tree, _SLOW),
        (DIVIDE, *tree, ADD, _TINY, AVERAGE, ABS, *tree, _SLOW),
        (PREVIOUS, *tree),
    ]
    return [form for form in forms if all(atom in usable for atom in atoms_in(form))]
