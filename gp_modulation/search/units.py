"""The sizes that a learner's author happened to give to its inputs and outputs.

New formulas have numbers near 1. So they are written in *units* that make an input about 1 too,
and that make their own value about as large as the learner needs.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from gp_modulation.language.atoms import Atom, Scalar
from gp_modulation.language.language import Language
from gp_modulation.language.operators import MULTIPLY
from gp_modulation.language.program import Node, Program, spliced, trees
from gp_modulation.scoring.scorer import Situations

_ORDINARY = (0.1, 10)
"""An input of such a size is left as it is."""


def times(factor: float, tree: Program) -> Program:
    """The factor joins any number that already stands in front."""
    if tree[0] is MULTIPLY and not isinstance(tree[1], Atom):
        factor, tree = factor * tree[1], tree[2:]
    if not isinstance(tree[0], Atom):
        return (factor * tree[0] + 0.0,)
    return tree if factor == 1 else (MULTIPLY, factor, *tree)


class Units(NamedTuple):
    """Powers of ten, as their exponents: one for each input, and one for each rule."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    @classmethod
    def plain(cls, language: Language) -> Self:
        return cls((0,) * len(language.inputs), (0,) * len(language.rules))

    def raised(self, by: int, rule: int | None = None) -> Self:
        """With that output, or with all, so many powers of ten larger."""
        places = enumerate(self.outputs)
        return self._replace(outputs=tuple(n + by * (rule in (None, i)) for i, n in places))

    def input_factors(self, language: Language) -> dict[Node, float]:
        pairs = zip(language.inputs, self.inputs, strict=True)
        return {atom: _power_of_ten(exponent) for atom, exponent in pairs if exponent}

    def applied(self, program: Program, language: Language, sign: int = 1) -> Program:
        if factors := self.input_factors(language):
            branches = {atom: (MULTIPLY, factor, atom) for atom, factor in factors.items()}
            program = spliced(program, branches)
        pairs = zip(self.outputs, trees(program), strict=True)
        return sum((times(sign * _power_of_ten(exponent), tree) for exponent, tree in pairs), ())


def _power_of_ten(exponent: int) -> float:
    return float(f"1e{exponent}")


def input_units(situations: Situations, language: Language) -> tuple[int, ...]:
    """From the inputs' root mean squares, leaving out lives that have overflowed."""

    def exponent(name: str) -> int:
        values = np.hstack([np.ravel(shown[name]) for shown in situations if name in shown])
        values = values[abs(values) < 1e30]
        size = math.sqrt(math.fsum(values * values) / max(1, len(values)))
        return 0 if size < 1e-30 or _ORDINARY[0] < size < _ORDINARY[1] else -round(math.log10(size))

    return tuple(exponent(atom.name) if atom.result is Scalar else 0 for atom in language.inputs)
