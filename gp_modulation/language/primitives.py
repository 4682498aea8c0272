"""The language as DEAP sees it: a typed primitive set, and trees over it."""

import random
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

from deap import gp

from gp_modulation.errors import InputError, suggestion
from gp_modulation.language.atoms import (
    ATOMS,
    OPERATORS,
    PAPER_OPERATORS,
    PAPER_TERMINALS,
    SPELLINGS,
    TERMINALS,
    Scalar,
)
from gp_modulation.language.parser import parse_program
from gp_modulation.language.program import Program

ALL_TERMINALS = tuple(name for name in ATOMS if name not in OPERATORS)
_RANDOM_NUMBER = partial(random.uniform, -2.0, 2.0)


def _build(terminals: tuple[str, ...], operators: Iterable[str]) -> gp.PrimitiveSetTyped:
    kinds = [ATOMS[name].result for name in terminals]
    primitives = gp.PrimitiveSetTyped("modulation", kinds, Scalar)
    primitives.renameArguments(**{f"ARG{place}": name for place, name in enumerate(terminals)})
    for atom in map(ATOMS.__getitem__, operators):
        name = atom.identifier or atom.name
        primitives.addPrimitive(atom.function, list(atom.arguments), atom.result, name)
    primitives.addEphemeralConstant("number", _RANDOM_NUMBER, Scalar)
    return primitives


def _atoms(words: Iterable[str], known: tuple[str, ...]) -> tuple[str, ...]:
    names = {word: SPELLINGS.get(word.lower(), word) for word in words}
    for word, name in names.items():
        if name not in known:
            raise InputError(f"unknown atom '{word}': {suggestion(word, known)}")
    return tuple(dict.fromkeys(names.values()))


def primitive_set(
    terminals: Iterable[str] = PAPER_TERMINALS, operators: Iterable[str] = PAPER_OPERATORS
) -> gp.PrimitiveSetTyped:
    """A new DEAP primitive set of these atoms and of random numbers; the paper's by default."""
    return _build(_atoms(terminals, TERMINALS), _atoms(operators, OPERATORS))


@cache
def _whole_language() -> gp.PrimitiveSetTyped:
    return _build(ALL_TERMINALS, OPERATORS)


def to_tree(program: Program) -> gp.PrimitiveTree:
    mapping = _whole_language().mapping
    return gp.PrimitiveTree(
        mapping[ATOMS[node].identifier or node]
        if isinstance(node, str)
        else gp.Terminal(node, False, Scalar)
        for node in program
    )


def from_tree(tree: gp.PrimitiveTree) -> Program:
    """A user's tree, checked like text. DEAP prints it as calls, which is valid infix."""
    return parse_program(str(tree))


def to_function(program: Program) -> Callable[..., Any]:
    """The program through `gp.compile`. Its arguments are named by `ALL_TERMINALS`."""
    return gp.compile(to_tree(program), _whole_language())
