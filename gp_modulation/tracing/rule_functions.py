"""A program's rules as float64 functions, which take one step at a time."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from gp_modulation.language.atoms import Atom, Operator
from gp_modulation.language.memory import advanced
from gp_modulation.language.program import Node, Program, expand, fold, trees
from gp_modulation.language.unrolling import unrolled

KeptNumbers = dict[str, Any]
"""What a rule remembers at one place of use. It is empty at birth."""
RuleFunction = Callable[..., Any]
"""Takes its `KeptNumbers`, and then a rule's inputs as arrays, by name. Gives the rule's values."""
Functions = Mapping[str, RuleFunction]
_Formula = Callable[[Mapping[str, Any]], Any]


def rule_functions(program: Program, rules: Iterable[str]) -> dict[str, RuleFunction]:
    """A function for each of the named rules. Without its kept numbers, one acts as at birth."""
    return dict(zip(rules, map(_function, trees(expand(program))), strict=True))


def _function(tree: Program) -> RuleFunction:
    memories, rest = unrolled(tree)
    arguments = [[fold(part, _formula) for part in kept.arguments] for kept in memories]
    value = fold(rest, _formula)

    @np.errstate(all="ignore")
    def function(memory: KeptNumbers | None = None, /, **inputs: Any) -> Any:
        memory = {} if memory is None else memory
        for kept, formulas in zip(memories, arguments, strict=True):
            name, present = kept.symbol.name, [formula(inputs) for formula in formulas]
            inputs[name], memory[name] = advanced(kept.operator, memory.get(name, 0.0), *present)
        return value(inputs)

    return function


def _formula(node: Node, *arguments: _Formula) -> _Formula:
    """A life calls its rules thousands of times, so the tree is walked only once."""
    if isinstance(node, Operator):
        return lambda inputs: node.float64(*[argument(inputs) for argument in arguments])
    return itemgetter(node.name) if isinstance(node, Atom) else lambda _: node


def forgetful(functions: Functions) -> Functions:
    """The same rules, as they act in their first step. So they depend on their inputs alone."""

    def as_at_birth(function: RuleFunction, _: KeptNumbers, /, **inputs: Any) -> Any:
        return function({}, **inputs)

    return {name: partial(as_at_birth, function) for name, function in functions.items()}


def in_float32(functions: Functions) -> Functions:
    """The same rules, with their inputs and values rounded as in compiled code."""

    def rounded(function: RuleFunction, memory: KeptNumbers, /, **inputs: np.ndarray) -> Any:
        narrow = {name: np.float32(value).astype(float) for name, value in inputs.items()}
        return np.float32(function(memory, **narrow))

    return {name: partial(rounded, function) for name, function in functions.items()}
