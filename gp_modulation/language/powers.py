"""Products as people write them: the sign and the numbers first, and like factors as a power."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce

from gp_modulation.language.algebra import operands
from gp_modulation.language.atoms import Atom
from gp_modulation.language.operators import MULTIPLY, POWER
from gp_modulation.language.program import Node, Program, fold, join

RAISED = replace(POWER, name="^", latex="")
"""A whole power of 2 or more, with its usual meaning. It is only ever shown."""


def with_powers(tree: Program) -> Program:
    def visit(node: Node, *branches: Program) -> Program:
        branch = join(node, *branches)
        if node is not MULTIPLY:
            return branch
        return _product(item for item in operands(branch, (MULTIPLY,)) if item is not MULTIPLY)

    return fold(tree, visit)


def _product(factors: Iterable[Program]) -> Program:
    numbers, counts = list[float](), Counter[Program]()
    for factor in factors:
        root, last = factor[0], factor[-1]
        if not isinstance(root, Atom):
            numbers.append(root)
        elif root is RAISED and not isinstance(last, Atom):
            counts[factor[1:-1]] += int(last)
        else:
            counts[factor] += 1
    sizes = [abs(number) for number in numbers if number != -1]
    if sum(number < 0 for number in numbers) % 2:
        sizes = [-sizes[0], *sizes[1:]] if sizes else [-1.0]
    shown: list[Program] = [(size,) for size in sizes]
    shown += [(RAISED, *base, float(n)) if n > 1 else base for base, n in counts.items()]
    return reduce(partial(join, MULTIPLY), shown or [(1.0,)])
