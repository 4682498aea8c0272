"""Finds the bodies of defined atoms in a tree, and puts the atoms in their place."""

from collections.abc import Sequence

from gp_modulation.language.atoms import Definition, Operator
from gp_modulation.language.program import Node, Program, arguments, fold, join

_Bindings = dict[Node, Program]
"""The branch that each parameter stands for. It is empty until the parameter has been met."""


def abbreviated(tree: Program, definitions: Sequence[Definition]) -> Program:
    """A body is found as it was defined, or with the two sides of a sum or product swapped."""

    def visit(node: Node, *branches: Program) -> Program:
        branch = join(node, *branches)
        forms = [branch]
        for atom in definitions:
            found = _match(atom.body, branch, dict.fromkeys(atom.parameters, ()))
            if found is not None and all(found.values()):
                forms.append(join(atom, *found.values()))
        return min(forms, key=len)

    return fold(tree, visit) if definitions else tree


def _match(pattern: Program, branch: Program, bindings: _Bindings) -> _Bindings | None:
    root = pattern[0]
    if root in bindings:
        return bindings | {root: branch} if bindings[root] in ((), branch) else None
    if root != branch[0] or len(pattern) > len(branch):
        return None
    parts = arguments(branch)
    commutes = isinstance(root, Operator) and root.commutes and parts[0] != parts[1]
    for order in [parts, parts[::-1]] if commutes else [parts]:
        found: _Bindings | None = bindings
        for wanted, part in zip(arguments(pattern), order, strict=True):
            if found is not None:
                found = _match(wanted, part, found)
        if found is not None:
            return found
    return None
