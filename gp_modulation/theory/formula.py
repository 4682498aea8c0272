"""A program as a list of float64 array operations on scalars alone.

The equations run one program thousands of times. Every vector is aJ + bS, so it is carried as
the pair (a, b); that also lets S·S be anything, whatever h is. Equal branches are run once.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gp_modulation.language.atoms import ATOMS
from gp_modulation.language.program import Node, Program, fold

Term = int | Node
"""The outcome of an earlier step, a terminal's name, or a number."""
_VECTORS = {"J": (1.0, 0.0), "S": (0.0, 1.0)}


class Formula:
    def __init__(self, program: Program) -> None:
        self._places: dict[tuple[Any, ...], int] = {}
        self._steps: list[tuple[Any, tuple[int, ...]]] = []
        self._result = self._place(fold(program, self._visit))

    def __len__(self) -> int:
        return len(self._steps)

    def reads(self, terminal: str) -> bool:
        return (terminal,) in self._places

    def __call__(self, terminals: Mapping[str, Any]) -> Any:
        """F, given the scalar terminals and the products "J·J", "J·S" and "S·S"."""
        values: list[Any] = []
        for action, places in self._steps:
            if places:
                values.append(action(*[values[place] for place in places]))
            else:
                values.append(terminals.get(action, action))
        return values[self._result]

    def _visit(self, node: Node, *parts: Any) -> Any:
        if not parts:
            return _VECTORS.get(node, node) if isinstance(node, str) else float(node)
        if node == "scale":
            return tuple(self._apply("*", parts[0], part) for part in parts[1])
        if node in ("vadd", "vsub"):
            sign = "+" if node == "vadd" else "-"
            return tuple(self._apply(sign, a, b) for a, b in zip(*parts, strict=True))
        if node != "dot":
            return self._apply(str(node), *parts)
        (a, b), (c, d) = parts
        total: Term = 0.0
        for left, right, product in ((a, c, "J·J"), (a, d, "J·S"), (b, c, "J·S"), (b, d, "S·S")):
            term = self._apply("*", self._apply("*", left, right), product)
            total = self._apply("+", total, term)
        return total

    def _apply(self, name: str, *terms: Term) -> Term:
        function: Any = ATOMS[name].function
        numbers = [term for term in terms if isinstance(term, float)]
        if len(numbers) == len(terms):
            with np.errstate(all="ignore"):
                return float(function(*terms))
        if name == "*" and numbers == [0]:
            return 0.0
        if (name, numbers) in (("*", [1]), ("+", [0])):
            return terms[isinstance(terms[0], float)]
        return self._step(function, *map(self._place, terms))

    def _place(self, term: Term) -> int:
        return term if isinstance(term, int) else self._step(term)

    def _step(self, action: Any, *places: int) -> int:
        place = self._places.setdefault((action, *places), len(self._steps))
        if place == len(self._steps):
            self._steps.append((action, places))
        return place
