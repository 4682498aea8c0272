"""A rule as a list of float64 array operations on numbers alone.

The equations run one rule thousands of times, so equal branches are run once. Lowering its vectors
also lets S·S be anything, whatever h is.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gp_modulation.language.atoms import Input, Operator
from gp_modulation.language.lowering import lower
from gp_modulation.language.operators import ADD, MULTIPLY
from gp_modulation.language.program import Node, Program, fold
from gp_modulation.perceptron.language import PERCEPTRON

Term = int | Node
"""The outcome of an earlier step, an input, or a number."""


class LoweredRule:
    """A lowered rule, which is called with its inputs."""

    def __init__(self, rule: Program) -> None:
        self._places: dict[tuple[Any, ...], int] = {}
        self._steps: list[tuple[Any, tuple[int, ...]]] = []
        result = fold(rule, lambda node, *terms: lower(node, terms, self, PERCEPTRON.plane))
        self._result = self._place(result)

    def __len__(self) -> int:
        return len(self._steps)

    def reads(self, atom: Input) -> bool:
        return (atom,) in self._places

    def __call__(self, inputs: Mapping[str, Any]) -> Any:
        """F, given the scalar inputs by name, and the products "J·J", "J·S" and "S·S"."""
        values: list[Any] = []
        for node, places in self._steps:
            if places:
                values.append(node.float64(*[values[place] for place in places]))
            else:
                values.append(inputs[node.name] if isinstance(node, Input) else node)
        return values[self._result]

    def leaf(self, node: Node) -> Term:
        return node

    def apply(self, operator: Operator, *terms: Term) -> Term:
        numbers = [term for term in terms if isinstance(term, float)]
        if len(numbers) == len(terms):
            with np.errstate(all="ignore"):
                return float(operator.float64(*terms))
        if operator is MULTIPLY and numbers == [0]:
            return 0.0
        if (operator, numbers) in ((MULTIPLY, [1]), (ADD, [0])):
            return next(term for term in terms if not isinstance(term, float))
        return self._step(operator, *map(self._place, terms))

    def _place(self, term: Term) -> int:
        return term if isinstance(term, int) else self._step(term)

    def _step(self, node: Node, *places: int) -> int:
        place = self._places.setdefault((node, *places), len(self._steps))
        if place == len(self._steps):
            self._steps.append((node, places))
        return place
