"""Programs as text. LISP and infix parse back to the same program, bit for bit."""

from gp_modulation.language.atoms import ATOMS
from gp_modulation.language.parser import PRECEDENCE
from gp_modulation.language.program import Node, Program, fold

_ATOMIC = max(PRECEDENCE.values()) + 1


def spell(node: Node) -> str:
    return node if isinstance(node, str) else repr(node).removesuffix(".0")


def lisp(program: Program) -> str:
    return fold(
        program, lambda node, *parts: f"({node} {' '.join(parts)})" if parts else spell(node)
    )


def infix(program: Program, as_python: bool = False) -> str:
    """As Python, numbers are floats, and division is a call so that it can be protected."""

    def visit(node: Node, *parts: tuple[str, int]) -> tuple[str, int]:
        if not parts:
            return str(node) if as_python else spell(node), _ATOMIC
        atom = ATOMS[str(node)]
        symbol = atom.symbol
        if not symbol or (as_python and symbol == "/"):
            return f"{atom.identifier or node}({', '.join(text for text, _ in parts)})", _ATOMIC
        level = PRECEDENCE[symbol]
        (left, left_level), (right, right_level) = parts
        left = left if left_level >= level else f"({left})"
        right = right if right_level > level else f"({right})"
        return f"{left} {symbol} {right}", level

    return fold(program, visit)[0]


def text_tree(program: Program) -> str:
    def visit(node: Node, *children: list[str]) -> list[str]:
        lines = [spell(node)]
        for place, (first, *rest) in enumerate(children, 1):
            joint, rail = ("└─ ", "   ") if place == len(children) else ("├─ ", "│  ")
            lines += [joint + first, *(rail + line for line in rest)]
        return lines

    return "\n".join(fold(program, visit))
