"""Simplification as a person would do it, for the few programs that people will read.

It respects that sqrt, log and pow take magnitudes. But unlike `tidy`, it assumes that no divisor
is 0 and no exp is clamped. So check the result's cost before it takes the original's place.
"""

from collections.abc import Callable
from functools import cache

from gp_modulation.language.algebra import tidy
from gp_modulation.language.atoms import Definition, Operator, Scalar
from gp_modulation.language.language import Language
from gp_modulation.language.memory import MEMORIES, numbers_kept
from gp_modulation.language.operators import DOT, SCALE, VECTOR_ADD, VECTOR_SUBTRACT
from gp_modulation.language.program import (
    MAX_DEPTH,
    MAX_NODES,
    Node,
    Program,
    branch_end,
    depth,
    expand,
    fold,
    is_within_limits,
    kind,
    rounded,
    trees,
)
from gp_modulation.language.rewriting.abbreviations import abbreviated
from gp_modulation.language.rewriting.identities import PURE
from gp_modulation.language.rewriting.reader import rewritten
from gp_modulation.language.rewriting.spellings import spelt
from gp_modulation.language.rewriting.terms import DIGITS

MAX_REWRITTEN_NODES = 1000
"""Nobody reads a larger tree, so it is only tidied."""

_PIECE_NODES, _PIECE_DEPTH = 400, 24
"""A larger or deeper tree is rewritten branch by branch, which bounds work and recursion."""

_KNOWN = (*PURE, *MEMORIES.values(), DOT, VECTOR_ADD, VECTOR_SUBTRACT, SCALE)


def readable(program: Program, language: Language) -> Program:
    """A program with the same values wherever no protection sets in, written to be read.

    It is no larger, except by up to two nodes for each pole that it loses.
    """
    by_rule = zip(language.rules, trees(program), strict=True)
    result = sum((_readable_tree(tree, rule, language) for rule, tree in by_rule), ())
    return result if len(expand(result)) <= MAX_NODES else program


def _readable_tree(tree: Program, rule: str, language: Language) -> Program:
    """Rewrites until that is no gain. So a second call changes nothing."""
    definitions = [atom for atom in language.definitions if atom in language.visible[rule]]
    users: list[Definition] = [atom for atom in definitions if not atom.built_in]

    @cache
    def rewrite(piece: Program) -> Program:
        try:
            return abbreviated(rewritten(abbreviated(piece, users), language, definitions), users)
        except ArithmeticError:
            return piece

    while True:
        other = _piece_by_piece(tree, rewrite) if len(tree) <= MAX_REWRITTEN_NODES else tree
        other = _tidied(other, language)
        is_better = fold(other, spelt).rank < fold(tree, spelt).rank
        if not is_better or not is_within_limits(other, MAX_DEPTH):
            return tree
        if numbers_kept(other) > numbers_kept(tree):  # two copies of a memory are now spelt apart
            return tree
        tree = other


def _tidied(tree: Program, language: Language) -> Program:
    """`tidy` knows more of vectors and intervals. But it takes any unknown operator to be pure."""
    if any(isinstance(node, Operator) and node not in _KNOWN for node in expand(tree)):
        return tree
    short = tidy(tree, language)
    return rounded(short, DIGITS) if len(short) < len(tree) else tree


def _piece_by_piece(tree: Program, rewrite: Callable[[Program], Program]) -> Program:
    """The tree, with its largest branches that are small enough rewritten."""
    nodes, start = list[Node](), 0
    while start < len(tree):
        branch = tree[start : branch_end(tree, start)]
        if (
            len(branch) <= _PIECE_NODES
            and depth(branch) <= _PIECE_DEPTH
            and kind(branch[0]) is Scalar
        ):
            nodes += rewrite(branch)
            start += len(branch)
        else:
            nodes.append(branch[0])
            start += 1
    return tuple(nodes)
