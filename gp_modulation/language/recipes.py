"""A language as tables for the compiler's kernel: what each atom does, as operations on numbers.

An atom's recipe is a list of steps that works on numbered slots. The first slots hold its
arguments, two for each, since a vector is a pair. Every step fills the next slot. The recipe of
`+` is one step, that of `dot` has thirteen, and that of a defined atom is its body.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gp_modulation.language.atoms import Atom, Memory, Operator, Vector
from gp_modulation.language.language import Language
from gp_modulation.language.lowering import lower
from gp_modulation.language.memory import MEMORIES
from gp_modulation.language.opcodes import OPCODES
from gp_modulation.language.program import Node

INPUT, CONSTANT = -1, -2
"""Steps that are no operation. They read a register, or give the number with some float32 bits."""
UPDATE, KEPT = -3, -4
"""A memory's steps. `KEPT`, or less for another operator, gives the number that is kept for two
arguments. `UPDATE` says which value follows that number, and gives that value."""
ARITY, FIRST_STEP, LAST_STEP, RESULT = range(4)
"""Columns of `Recipes.atoms`. The result takes two, for the two slots that hold it."""


class Recipes(NamedTuple):
    """All that the compiler's kernel knows of a language."""

    atoms: np.ndarray
    """A row for each place."""
    steps: np.ndarray
    """Rows of an operation and two slots, or of `INPUT` or `CONSTANT` and what to take."""
    is_sign: np.ndarray
    """For each input's register, whether it holds only ±1."""


class _Recipe:
    """Lowers one atom to steps."""

    def __init__(self, language: Language, arity: int) -> None:
        self.steps: list[tuple[int, int, int]] = []
        self._language, self._argument_slots = language, 2 * arity

    def _add(self, opcode: int, a: int, b: int) -> int:
        self.steps.append((opcode, a, b))
        return self._argument_slots + len(self.steps) - 1

    def leaf(self, node: Node) -> int:
        if isinstance(node, Atom):
            return self._add(INPUT, self._language.registers.index(node), 0)
        with np.errstate(over="ignore"):
            return self._add(CONSTANT, int(np.float32(node).view(np.int32)), 0)

    def apply(self, operator: Operator, *terms: int) -> int:
        if not isinstance(operator, Memory):
            return self._add(OPCODES[operator], terms[0], terms[-1])
        old = self._add(KEPT - list(MEMORIES).index(operator.name), terms[0], terms[-1])
        new = self._add(UPDATE, old, operator.update(self, old, *terms))
        return old if operator.gives_old else new


@lru_cache(64)
def recipes_of(language: Language) -> Recipes:
    rows, steps = [], list[tuple[int, int, int]]()
    for atom in language.atoms:
        slots = [
            (2 * place, 2 * place + 1) if needed is Vector else 2 * place
            for place, needed in enumerate(atom.arguments)
        ]
        recipe = _Recipe(language, len(slots))
        result = lower(atom, slots, recipe, language.plane)
        results = result if atom.result is Vector else (result, result)
        rows.append((len(slots), len(steps), len(steps) + len(recipe.steps), *results))
        steps += recipe.steps
    rows.append((0, 0, 0, 0, 0))  # a number is no step
    is_sign = np.array([register.is_sign for register in language.registers], bool)
    return Recipes(np.array(rows), np.array(steps), is_sign)
