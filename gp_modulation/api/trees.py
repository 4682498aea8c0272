"""Programs as the API gives them out: DEAP trees that show themselves as formulas."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from deap import gp

from gp_modulation.api.query import Query
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.entries import Entry
from gp_modulation.evolution.reading import home_of
from gp_modulation.language.atoms import Input
from gp_modulation.language.equations import aligned
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import formulas
from gp_modulation.language.memory import PROBLEM_OPERATORS
from gp_modulation.language.parser import parse_tree
from gp_modulation.language.primitives import to_tree, tree_text
from gp_modulation.language.printers import by_rule, infix
from gp_modulation.language.program import Program
from gp_modulation.perceptron.language import PERCEPTRON

_MOST_TYPESET_NODES = 1000  # a browser takes many seconds over more


class RuleTree(gp.PrimitiveTree):
    """One rule. It copies and pickles as any tree does, with what it remembers."""

    rule = "F"
    inputs: tuple[str, ...] | None = None
    """Those of its problem. None stands for the perceptron's."""
    home: Any = None
    """What gives its task. For the perceptron that is the table of its settings."""

    def program(self) -> tuple[Program, Language]:
        """As it stands now, since DEAP's operators change a tree in place."""
        language = PERCEPTRON
        if self.inputs is not None:
            language = Language({self.rule: tuple(map(Input, self.inputs))}, PROBLEM_OPERATORS)
        return parse_tree(tree_text(self), language), language

    def __repr__(self) -> str:
        with suppress(InputError):
            return infix(self.program()[0])
        return super().__repr__()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_latex_(self) -> str | None:
        return _typeset([self])


class ProblemProgram(dict[str, RuleTree]):
    """A tree for each rule of a problem, by the rule's name."""

    def _repr_latex_(self) -> str | None:
        return _typeset(self.values())


def _typeset(trees: Iterable[Any]) -> str | None:
    """None makes a notebook fall back on plain text."""
    trees = list(trees)
    if not all(isinstance(tree, RuleTree) and len(tree) <= _MOST_TYPESET_NODES for tree in trees):
        return None
    try:
        lines = [formula.latex for tree in trees for formula in formulas(*tree.program())]
    except InputError:
        return None
    return f"$\\displaystyle {lines[0] if len(lines) == 1 else aligned(lines)}$"


def given_out(entry: Entry, query: Query) -> Any:
    """A `RuleTree` of the perceptron, or a `ProblemProgram`. Each remembers the entry's task."""
    language, (rule,) = entry.settings.run_language, query.rules
    trees = {
        name: RuleTree(to_tree(tree, language))
        for name, tree in by_rule(entry.formula(), language).items()
    }
    home = query.config or home_of(rule)
    if language.rules is PERCEPTRON.rules:
        trees["F"].home = entry.settings.model_dump(mode="json") if home else None
        return trees["F"]
    if isinstance(home, str | Path) and os.path.isdir(home):  # noqa: PTH112
        home = Path(home).absolute()
    for name, tree in trees.items():
        tree.rule, tree.inputs, tree.home = name, tuple(a.name for a in language.inputs), home
    return ProblemProgram(trees)
