"""A language as DEAP sees it: a typed primitive set, and trees over it.

An atom that the user has defined is one node, which prints as its formula. So a tree's text, and
with it `gp.compile`, needs no knowledge of definitions.
"""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from deap import gp

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Atom, Definition, Operator, Scalar
from gp_modulation.language.language import Language
from gp_modulation.language.program import Node, Program, expand, fold_body

_RANDOM_NUMBER = partial(random.uniform, -2.0, 2.0)


def _as_calls(definition: Definition) -> str:
    """Its body as DEAP prints a tree, with {0}, {1} and so on for the parameters."""

    def visit(node: Any, *parts: str) -> str:
        if isinstance(node, Operator):
            return f"{node.python_name}({', '.join(parts)})"
        return node.name if isinstance(node, Atom) else repr(node)

    return fold_body(definition, [f"{{{n}}}" for n in range(len(definition.parameters))], visit)


def _is_users(atom: Atom) -> bool:
    return isinstance(atom, Definition) and not atom.built_in


def _build(atoms: Sequence[Atom], language: Language) -> gp.PrimitiveSetTyped:
    """The compiled function's arguments are the terminals, apart from those that a user defined."""
    given = [atom for atom in atoms if not atom.arguments and not _is_users(atom)]
    primitives = gp.PrimitiveSetTyped("modulation", [atom.result for atom in given], Scalar)
    terminals = [primitives.mapping.pop(name) for name in primitives.arguments]
    primitives.arguments = [atom.name for atom in given]
    for terminal, atom in zip(terminals, given, strict=True):
        terminal.name = terminal.value = atom.name
        primitives.mapping[atom.name] = terminal
    for atom in atoms:
        if isinstance(atom, Operator):
            primitives.addPrimitive(atom.float64, [*atom.arguments], atom.result, atom.python_name)
        elif isinstance(atom, Definition) and atom.arguments:
            primitives.addPrimitive(None, [*atom.arguments], Scalar, atom.name)
            primitives.mapping[atom.name].seq = _as_calls(atom)
        elif isinstance(atom, Definition) and _is_users(atom):
            primitives.addTerminal(None, Scalar, atom.name)
            primitives.mapping[atom.name].value = _as_calls(atom)
    primitives.context |= {entry.python_name: entry.float64 for entry in language.operators}
    return primitives


def deap_set(
    language: Language, terminals: Iterable[str], operators: Iterable[str]
) -> gp.PrimitiveSetTyped:
    """A new primitive set of these atoms and of random numbers."""
    atoms = [*language.listed(terminals, operators=False), *language.listed(operators, True)]
    for atom in atoms:
        if isinstance(atom, Definition) and _is_users(atom):
            for missing in sorted(one.name for one in atom.inputs - set(atoms)):
                raise InputError(f"'{atom.name}' reads '{missing}', so list that as a terminal")
    primitives = _build(atoms, language)
    name = "number_" if language.find("number") else "number"
    primitives.addEphemeralConstant(name, _RANDOM_NUMBER, Scalar)
    return primitives


@lru_cache(16)
def _whole(language: Language) -> gp.PrimitiveSetTyped:
    return _build(language.atoms, language)


def to_tree(tree: Program, language: Language) -> gp.PrimitiveTree:
    mapping = _whole(language).mapping

    def convert(node: Node) -> Any:
        if isinstance(node, Atom):
            return mapping[node.python_name if isinstance(node, Operator) else node.name]
        return gp.Terminal(node, False, Scalar)

    return gp.PrimitiveTree(map(convert, tree))


def to_function(tree: Program, language: Language) -> Callable[..., Any]:
    """The tree through `gp.compile`. It takes all of the language's inputs, by name."""
    primitives = _build((*language.inputs, *language.operators), language)
    return gp.compile(to_tree(expand(tree), language), primitives)
