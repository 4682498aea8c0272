"""Products as people write them: the sign and the numbers first, and like factors as a power."""

from collections import Counter
from dataclasses import replace
from functools import partial, reduce

from gp_modulation.language.atoms import Atom
from gp_modulation.language.operators import MULTIPLY, POWER
from gp_modulation.language.program import Node, Program, arguments, fold, join

RAISED = replace(POWER, name="^", latex="")
"""A whole power of 2 or more, with its usual meaning. It is only ever shown."""


def with_powers(tree: Program) -> Program:
    def visit(node: Node, *branches: Program) -> Program:
        branch = join(node, *branches)
        return _product(_factors(branch)) if node is MULTIPLY else branch

    return fold(tree, visit)


def _factors(branch: Program) -> list[Program]:
    """Each as often as it counts."""
    root, last = branch[0], branch[-1]
    if root is MULTIPLY:
        return [factor for part in arguments(branch) for factor in _factors(part)]
    if root is RAISED and not isinstance(last, Atom):
        return _factors(branch[1:-1]) * int(last)
    return [branch]


def _product(factors: list[Program]) -> Program:
    numbers = [root for root, *_ in factors if not isinstance(root, Atom)]
    counts = Counter(factor for factor in factors if isinstance(factor[0], Atom))
    sizes = [abs(number) for number in numbers if number != -1]
    if sum(number < 0 for number in numbers) % 2:
        sizes = [-sizes[0], *sizes[1:]] if sizes else [-1.0]
    shown: list[Program] = [(size,) for size in sizes]
    shown += [(RAISED, *base, float(n)) if n > 1 else base for base, n in counts.items()]
    return reduce(partial(join, MULTIPLY), shown or [(1.0,)])
