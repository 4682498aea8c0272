"""The operators that remember. Only a problem's rules have them.

A branch with such an operator at its root is a *memory*. Its value depends on all the inputs so
far, and on nothing else. So equal branches share one number, and algebra holds around them as
ever. But they are not constant where their arguments are: average(1, r) rises from r towards 1.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.language.atoms import Atom, Definition, Interval, Memory, Operator, Scalar
from gp_modulation.language.lowering import Scalars
from gp_modulation.language.operators import ADD, MAX, MIN, MULTIPLY, SCALAR_OPERATORS, SUBTRACT
from gp_modulation.language.program import Node, Program, branch_end, expand, trees

MAX_MEMORY = 64
"""The most numbers that a search may be allowed to keep in a rule."""
ONLY_IN_PROBLEMS = "only the rules of a problem can remember, and not this learner's"


class _Numbers:
    """The `Scalars` whose terms are float64 arrays."""

    def leaf(self, node: Node) -> Any:
        return node

    def apply(self, operator: Operator, *terms: Any) -> Any:
        return operator.float64(*terms)


def advanced(operator: Memory, kept: Any, *arguments: Any) -> tuple[Any, Any]:
    """One step in float64: the operator's value, and the number to keep."""
    new = np.array(operator.update(_Numbers(), kept, *arguments), float)
    return kept if operator.gives_old else new, new


def _on_sequences(name: str, *arguments: Any) -> np.ndarray:
    sequences = np.broadcast_arrays(*arguments)
    if not sequences[0].ndim:
        raise InputError(
            f"'{name}' needs a whole sequence here, and has only numbers. For a function that "
            "takes one step at a time, export the rule in the format python"
        )
    values, kept = np.empty(sequences[0].shape), 0.0
    for step, present in enumerate(zip(*sequences, strict=True)):
        values[step], kept = advanced(MEMORIES[name], kept, *present)
    return values


def _memory(name: str, arity: int, update: Callable[..., Any], **entry: Any) -> Memory:
    latex = rf"\operatorname{{{name}}}\left({', '.join(['%s'] * arity)}\right)"
    float64, arguments = partial(_on_sequences, name), (Scalar,) * arity
    return Memory(name, Scalar, arguments, float64=float64, update=update, latex=latex, **entry)


def _moved_towards(scalars: Scalars, kept: Any, x: Any, rate: Any) -> Any:
    held = scalars.apply(MIN, scalars.leaf(1.0), scalars.apply(MAX, scalars.leaf(0.0), rate))
    return scalars.apply(ADD, kept, scalars.apply(MULTIPLY, held, scalars.apply(SUBTRACT, x, kept)))


def _interval_from_zero(x: Interval, rate: Interval = (0.0, 0.0)) -> Interval:
    """The number starts at 0, and the first step takes it at least the least rate's way to x."""
    (low, high), share = x, min(max(rate[0], 0.0), 1.0)
    return (share * low if low > 0 else low), (share * high if high < 0 else high)


AVERAGE = _memory(
    "average",
    2,
    _moved_towards,
    interval=_interval_from_zero,
    numpy="""def average(memory, name, x, rate):
    kept = memory.get(name, 0.0)
    memory[name] = kept + np.clip(rate, 0.0, 1.0) * (x - kept)
    return memory[name]""",
)
PREVIOUS = _memory(
    "previous",
    1,
    lambda scalars, kept, x: x,
    gives_old=True,
    interval=_interval_from_zero,
    numpy="""def previous(memory, name, x):
    kept, memory[name] = memory.get(name, 0.0), np.copy(x)
    return kept""",
)

MEMORIES = {operator.name: operator for operator in (AVERAGE, PREVIOUS)}
PROBLEM_OPERATORS = (*SCALAR_OPERATORS, *MEMORIES.values())


def remembers(node: Node) -> bool:
    """Whether it is one of these operators, or a defined atom whose formula holds one."""
    if isinstance(node, Definition):
        return any(map(remembers, node.body))
    return isinstance(node, Memory)


def memories_in(tree: Program) -> list[Program]:
    """The distinct memories, from left to right, but each after those that it holds.

    It does not look into defined atoms.
    """
    starts = (start for start, node in enumerate(tree) if isinstance(node, Memory))
    spans = sorted((branch_end(tree, start), -start) for start in starts)
    return list(dict.fromkeys(tree[-start:end] for end, start in spans))


def memory_copies(program: Program) -> dict[int, int]:
    """For each place in a memory that its rule has met before, the same place in the first one."""
    copies, offset = dict[int, int](), 0
    for tree in trees(program):
        firsts: dict[Program, int] = {}
        for start in (start for start, node in enumerate(tree) if isinstance(node, Memory)):
            branch = tree[start : branch_end(tree, start)]
            if shift := start - firsts.setdefault(branch, start):
                places = range(offset + start, offset + start + len(branch))
                copies |= {place: place - shift for place in places}
        offset += len(tree)
    return copies


def numbers_kept_by(atom: Atom) -> int:
    """Apart from those that its arguments keep."""
    return len(memories_in(atom.body)) if isinstance(atom, Definition) else int(remembers(atom))


def numbers_kept(program: Program) -> int:
    """The most that any one of its rules keeps, for each use of that rule."""
    return max((len(memories_in(tree)) for tree in trees(expand(program))), default=0)
