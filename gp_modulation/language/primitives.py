"""A language as DEAP sees it: a typed primitive set, and trees over it.

An atom that the user has defined is one node, which prints as its formula. So a tree's text, and
with it `gp.compile`, needs no knowledge of definitions.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from deap import gp

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Atom, Definition, Operator, Scalar, Vector
from gp_modulation.language.language import Language
from gp_modulation.language.memory import MEMORIES
from gp_modulation.language.operators import OPERATORS
from gp_modulation.language.program import Node, Program, check_limits, expand, fold_body
from gp_modulation.language.reader import SIGNED_NUMBER

_OPERATORS = {operator.python_name: operator for operator in (*OPERATORS, *MEMORIES.values())}


def _random_number() -> float:
    return random.uniform(-2.0, 2.0)


def number(value: float) -> gp.Terminal:
    """A node that holds this number, and that `gp.mutEphemeral` can draw anew."""
    node = _Number.__new__(_Number)
    node.value = value
    return node


def _is_number(node: Any) -> bool:
    value = getattr(node, "value", None)
    return isinstance(value, Real) or (isinstance(value, np.ndarray) and value.size == 1)


def _value(node: Any) -> float:
    return float(np.asarray(node.value, float).item())


# DEAP knows an ephemeral constant by its exact metaclass, which takes no class body. And it would
# make the class anew for each set and each process, so that equal trees would differ.
_Number = gp.MetaEphemeral("number", _random_number, Scalar)
_Number.format = _Number.__repr__ = lambda node: repr(_value(node))
_Number.__eq__ = lambda node, other: _is_number(other) and _value(node) == _value(other)
_Number.__reduce__ = lambda node: (number, (node.value,))


class _Input(gp.Terminal):
    """A terminal with a name. As a primitive of no arguments, it can end a branch early."""

    args = ()

    def __repr__(self) -> str:
        return self.name


class _Nodes(dict[str, Any]):
    """A set's nodes by name. It also has every number, or `from_string` would give them no type."""

    def __contains__(self, word: Any) -> bool:
        return super().__contains__(word) or bool(SIGNED_NUMBER.fullmatch(str(word)))

    def __missing__(self, word: str) -> gp.Terminal:
        if word not in self:
            raise KeyError(word)
        return number(float(word))


class _Function:
    """An operator's float64 function, in a form that pickles by its name."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *arguments: Any) -> Any:
        return _OPERATORS[self.__name__].float64(*arguments)


class _Set(gp.PrimitiveSetTyped):
    """It pickles without its class of numbers, since the other process has its own."""

    def __getstate__(self) -> dict[str, Any]:
        return self._swapped(self.__dict__, _Number, None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(self._swapped(state, None, _Number))

    @staticmethod
    def _swapped(state: dict[str, Any], old: Any, new: Any) -> dict[str, Any]:
        def swap(node: Any) -> Any:
            return new if node is old else node

        terminals = state["terminals"].copy()
        terminals.update({kind: list(map(swap, nodes)) for kind, nodes in terminals.items()})
        mapping = _Nodes({name: swap(node) for name, node in state["mapping"].items()})
        return state | {"terminals": terminals, "mapping": mapping}


def _as_calls(definition: Definition) -> str:
    """Its body as DEAP prints a tree, with {0}, {1} and so on for the parameters."""

    def visit(node: Any, *parts: str) -> str:
        if isinstance(node, Operator):
            return f"{node.python_name}({', '.join(parts)})"
        return node.name if isinstance(node, Atom) else repr(node)

    return fold_body(definition, [f"{{{n}}}" for n in range(len(definition.parameters))], visit)


def _is_users(atom: Atom) -> bool:
    return isinstance(atom, Definition) and not atom.built_in


def _node(atom: Atom) -> Any:
    if isinstance(atom, Operator):
        return gp.Primitive(atom.python_name, [*atom.arguments], atom.result)
    if isinstance(atom, Definition) and atom.arguments:
        primitive = gp.Primitive(atom.name, [*atom.arguments], Scalar)
        primitive.seq = _as_calls(atom)
        return primitive
    terminal = _Input(atom.name, True, atom.result)
    if isinstance(atom, Definition) and _is_users(atom):
        terminal.value = _as_calls(atom)
    return terminal


def _build(atoms: Sequence[Atom], language: Language) -> gp.PrimitiveSetTyped:
    """The compiled function's arguments are the terminals, apart from those that a user defined."""
    given = [atom for atom in atoms if not atom.arguments and not _is_users(atom)]
    primitives = _Set("modulation", [], Scalar)
    primitives.arguments = [atom.name for atom in given]
    primitives.ins = [atom.result for atom in given]
    primitives.mapping = _Nodes()
    primitives.context |= {o.python_name: _Function(o.python_name) for o in language.operators}
    for atom in dict.fromkeys([*given, *atoms]):
        primitives._add(_node(atom))
    primitives.prims_count = sum(bool(atom.arguments) for atom in atoms)
    primitives.terms_count = len(atoms) - primitives.prims_count
    return primitives


def deap_set(
    language: Language, terminals: Iterable[str], operators: Iterable[str]
) -> gp.PrimitiveSetTyped:
    """A new primitive set of these atoms and of random numbers.

    DEAP's generators fail on a type that lacks a terminal or a primitive. So without a vector,
    the operators on vectors are left out; and where a type has no operator, its inputs stand in.
    """
    atoms = [*language.listed(terminals, operators=False), *language.listed(operators, True)]
    for atom in atoms:
        if isinstance(atom, Definition) and _is_users(atom):
            for missing in sorted(one.name for one in atom.inputs - set(atoms)):
                raise InputError(f"'{atom.name}' reads '{missing}', so list that as a terminal")
    if not any(atom.result is Vector and not atom.arguments for atom in atoms):
        atoms = [atom for atom in atoms if Vector not in (atom.result, *atom.arguments)]
    primitives = _build(atoms, language)
    for kind, operations in primitives.primitives.items():
        operations += [] if operations else primitives.terminals[kind]
    named = dict(primitives.mapping)  # a problem may have an input that is called "number"
    primitives._add(_Number)
    primitives.mapping |= named
    primitives.terms_count += 1
    return primitives


@lru_cache(16)
def _nodes_of(language: Language) -> dict[Node, Any]:
    return {atom: _node(atom) for atom in language.atoms}


def to_tree(tree: Program, language: Language) -> gp.PrimitiveTree:
    nodes = _nodes_of(language)
    return gp.PrimitiveTree(nodes[n] if isinstance(n, Atom) else number(n) for n in tree)


def tree_text(tree: gp.PrimitiveTree) -> str:
    """Anybody's DEAP tree as infix, which is checked like any text. Numbers may be NumPy's."""
    check_limits(len(tree), 0)
    stack: list[str] = []
    for node in reversed(tree):
        if not isinstance(node, (gp.Primitive, gp.Terminal)):
            raise InputError(f"a tree holds DEAP's primitives and terminals, not {node!r:.40}")
        if len(stack) < node.arity:
            raise InputError(f"the tree is not whole: its '{node.name}' lacks an argument")
        if node.arity:
            stack.append(node.format(*[stack.pop() for _ in range(node.arity)]))
        elif not _is_number(node):
            stack.append(node.format())
        elif math.isfinite(value := _value(node)):
            stack.append(repr(value))
        else:
            raise InputError(f"the tree holds the number {value}")
    if len(stack) != 1:
        raise InputError(f"the nodes make {len(stack)} trees, not one")
    return stack[0]


def to_function(tree: Program, language: Language) -> Callable[..., Any]:
    """The tree through `gp.compile`. It takes all of the language's inputs, by name."""
    primitives = _build((*language.inputs, *language.operators), language)
    primitives.context |= {entry.python_name: entry.float64 for entry in language.operators}
    return gp.compile(to_tree(expand(tree), language), primitives)
