"""Programs as the API gives them out: DEAP trees that show themselves as formulas."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from deap import gp

from gp_modulation.common.errors import InputError
from gp_modulation.evolution.entries import Entry
from gp_modulation.language.atoms import Input
from gp_modulation.language.language import Language
from gp_modulation.language.mathematics import formulas
from gp_modulation.language.parser import parse_tree
from gp_modulation.language.primitives import to_tree, tree_text
from gp_modulation.language.printers import by_rule, infix
from gp_modulation.language.program import Program
from gp_modulation.perceptron.language import PERCEPTRON
from gp_modulation.runs.directory import holds_run

_MOST_TYPESET_NODES = 1000  # a browser takes many seconds over more


class RuleTree(gp.PrimitiveTree):
    """One rule. Besides its nodes it holds only text, so that it copies and pickles as any tree."""

    rule = "F"
    inputs: tuple[str, ...] | None = None
    """Those of its problem. None stands for the perceptron's."""
    task_text: str | None = None
    """The task of the run that it comes from, if it does."""

    def program(self) -> tuple[Program, Language]:
        """As it stands now, since DEAP's operators change a tree in place."""
        language = PERCEPTRON
        if self.inputs is not None:
            language = Language({self.rule: tuple(map(Input, self.inputs))})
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

    problem: Any = None
    """What `problem=` would name, so that the caller need not."""

    def _repr_latex_(self) -> str | None:
        return _typeset(self.values())


def _typeset(trees: Iterable[Any]) -> str | None:
    """None makes a notebook fall back on plain text."""
    trees = list(trees)
    if not all(isinstance(tree, RuleTree) and len(tree) <= _MOST_TYPESET_NODES for tree in trees):
        return None
    try:
        found = (formula for tree in trees for formula in formulas(*tree.program()))
        lines = [formula.latex.replace("=", "&=", 1) for formula in found]
    except InputError:
        return None
    if len(lines) == 1:
        return f"$\\displaystyle {lines[0].replace('&=', '=', 1)}$"
    return "$\\displaystyle \\begin{aligned}" + r" \\ ".join(lines) + "\\end{aligned}$"


def given_out(entry: Entry, problem: Any = None) -> Any:
    """A `RuleTree` of the perceptron, or a `ProblemProgram` of what `problem` names."""
    language, from_run = entry.settings.run_language, holds_run(entry.label)
    trees = {
        rule: RuleTree(to_tree(tree, language))
        for rule, tree in by_rule(entry.formula(), language).items()
    }
    if language.rules is PERCEPTRON.rules:
        trees["F"].task_text = entry.settings.learner.words.task_in_short if from_run else None
        return trees["F"]
    for rule, tree in trees.items():
        tree.rule, tree.inputs = rule, tuple(atom.name for atom in language.inputs)
    program, problem = ProblemProgram(trees), problem or entry.label
    is_folder = isinstance(problem, str | Path) and os.path.isdir(problem)  # noqa: PTH112
    program.problem = Path(problem).absolute() if is_folder else problem
    return program
