"""Trees as text. LISP and infix parse back to the same tree, bit for bit."""

import re
from collections.abc import Callable

from gp_modulation.language.atoms import Atom, Definition, Operator
from gp_modulation.language.infix import PRECEDENCE
from gp_modulation.language.language import Language
from gp_modulation.language.program import Node, Program, fold, trees

_ATOMIC = max(PRECEDENCE.values()) + 1


def spell(node: Node) -> str:
    return node.name if isinstance(node, Atom) else repr(node).removesuffix(".0")


def lisp(tree: Program) -> str:
    def visit(node: Node, *parts: str) -> str:
        return f"({spell(node)} {' '.join(parts)})" if parts else spell(node)

    return fold(tree, visit)


def infix(tree: Program, as_python: bool = False) -> str:
    """As Python, numbers are floats, and division is a call so that it can be protected."""

    def visit(node: Node, *parts: tuple[str, int]) -> tuple[str, int]:
        if as_python and not isinstance(node, Atom):
            return repr(node), _ATOMIC
        if not parts:
            return spell(node), _ATOMIC
        if not isinstance(node, Operator) or not node.symbol or (as_python and node.numpy):
            name = node.python_name if isinstance(node, Operator) else spell(node)
            return f"{name}({', '.join(text for text, _ in parts)})", _ATOMIC
        level = PRECEDENCE[node.symbol]
        (left, left_level), (right, right_level) = parts
        left = left if left_level >= level else f"({left})"
        right = right if right_level > level else f"({right})"
        return f"{left} {node.symbol} {right}", level

    return fold(tree, visit)[0]


def text_tree(tree: Program) -> str:
    def visit(node: Node, *children: list[str]) -> list[str]:
        lines = [spell(node)]
        for place, (first, *rest) in enumerate(children, 1):
            joint, rail = ("└─ ", "   ") if place == len(children) else ("├─ ", "│  ")
            lines += [joint + first, *(rail + line for line in rest)]
        return lines

    return "\n".join(fold(tree, visit))


def by_rule(program: Program, language: Language) -> dict[str, Program]:
    return dict(zip(language.rules, trees(program), strict=True))


def equations(
    program: Program, language: Language, form: Callable[[Program], str] = infix
) -> list[str]:
    """`NAME = FORMULA` for each rule."""
    return [f"{rule} = {form(tree)}" for rule, tree in by_rule(program, language).items()]


def program_text(
    program: Program, language: Language, form: Callable[[Program], str] = lisp
) -> str:
    """A program on one line, as `parse_program` reads it. A single rule has no name."""
    if len(language.rules) == 1:
        return form(program)
    return ", ".join(equations(program, language, form))


def defined_atoms_in(program: Program, language: Language) -> list[Definition]:
    """Each defined atom that the program uses, directly or through another."""
    used = [node for node in dict.fromkeys(program) if isinstance(node, Definition)]
    for definition in used:  # it grows meanwhile
        for word in re.findall(r"\w+", definition.text):
            atom = language.find(word)
            if isinstance(atom, Definition) and not atom.built_in and atom not in used:
                used.append(atom)
    return used


def definitions_in(program: Program, language: Language) -> list[str]:
    """The same atoms, as they were given."""
    return [definition.text for definition in defined_atoms_in(program, language)]
