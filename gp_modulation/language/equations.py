"""A program as the equations of a paper: an update for each memory, and a formula for each rule.

They are to be done in their order. So an average is updated before the rule that reads it, and a
previous value after.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from gp_modulation.language.exports import latex_name
from gp_modulation.language.intervals import interval_of
from gp_modulation.language.language import Language
from gp_modulation.language.program import Program
from gp_modulation.language.unrolling import Kept, unrolled_rules

ARROW_MEANING = (
    "← updates a number that starts at 0, and is kept for each use of the rule; in each step the "
    "equations are done in their order"
)
REMARK = r" \qquad \text{"
"""In LaTeX, this opens the words that follow an update."""


class Equation(NamedTuple):
    """A rule's formula, or a memory's update."""

    name: str
    latex_name: str
    tree: Program
    time_scale: str = ""
    """In words. Only an update has one."""

    def text(self, written: Callable[[Program], str]) -> str:
        if not self.time_scale:
            return f"{self.name} = {written(self.tree)}"
        return f"{self.name} ← {written(self.tree)}  [{self.time_scale}]"

    def latex(self, typeset: Callable[[Program], str]) -> str:
        if not self.time_scale:
            return f"{self.latex_name} = {typeset(self.tree)}"
        return rf"{self.latex_name} \leftarrow {typeset(self.tree)}{REMARK}[{self.time_scale}]}}"


def equations_of(program: Program, language: Language) -> list[Equation]:
    found = []
    for rule, (memories, tree) in unrolled_rules(program, language).items():
        found += [_update(kept) for kept in memories if not kept.operator.gives_old]
        found.append(Equation(rule, latex_name(rule), tree))
        # A later one may read the old value of an earlier one.
        found += [_update(kept) for kept in reversed(memories) if kept.operator.gives_old]
    return found


def _update(kept: Kept) -> Equation:
    return Equation(kept.symbol.name, kept.symbol.latex, kept.update, _time_scale(kept))


def _time_scale(kept: Kept) -> str:
    """At the rate r, a step's share of an average falls by the factor e in about 1/r steps."""
    if kept.operator.gives_old:
        return "kept for the next step"
    low, high = interval_of(kept.arguments[-1])
    if high <= 0:
        return "stays 0"
    if low >= 1:
        return "forgets at once"
    if low <= 0:
        return "averages over a time that varies"
    shortest, longest = _steps(min(high, 1.0)), _steps(low)
    span = longest if shortest == longest else f"{shortest} to {longest}"
    return f"averages over about {span} {'step' if span == '1' else 'steps'}"


def _steps(rate: float) -> str:
    steps = float(f"{1 / rate:.2g}")
    return f"{steps:,g}"


def aligned(lines: Iterable[str]) -> str:
    """Equations in LaTeX, one below the other."""
    marked = (line.replace(" ", " &", 1) for line in lines)
    return r"\begin{aligned}" + r" \\ ".join(marked) + r"\end{aligned}"
