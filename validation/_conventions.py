"""Built-in problems, as an author with other signs and units would have written them."""

from types import SimpleNamespace
from typing import Any

import gp_modulation.problems.built_in.alignment as alignment
import gp_modulation.problems.built_in.oja as oja


class ScaledOja(oja.Oja):
    """Oja's neuron, with a factor on the rule's value and one on its input x."""

    of_dw: float = 1.0
    of_x: float = 1.0
    known = {}

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float]:
        def dw(x: Any, y: Any, w: Any) -> Any:
            return self.of_dw * rule.dw(x=self.of_x * x, y=y, w=w)

        return super().step(state, SimpleNamespace(dw=dw), random, age)


class NegatedAlignment(alignment.Alignment):
    """The same network, in which an error is the target less the output."""

    known = {"feedback-alignment": "0.5 * e_post * pre"}

    def step(self, state: dict, rule: Any, random: Any, age: int) -> tuple[dict, float]:
        def dw(e_pre: Any, e_post: Any, **others: Any) -> Any:
            return rule.dw(e_pre=-e_pre, e_post=-e_post, **others)

        return super().step(state, SimpleNamespace(dw=dw), random, age)
