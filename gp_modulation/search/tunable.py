"""Which of a program's numbers can be tuned, and which of them must move together."""

from gp_modulation.language.atoms import Atom
from gp_modulation.language.memory import memory_copies
from gp_modulation.language.operators import MULTIPLY
from gp_modulation.language.program import Program, arguments, branch_end

MOST_NUMBERS = 30


def _copied_places(program: Program) -> dict[int, int]:
    """A whole power is stored as b·b·b. For each place in a later b, that in the b before it."""
    copied: dict[int, int] = {}
    for start, node in enumerate(program):
        if node is MULTIPLY:
            end = branch_end(program, start)
            left, right = arguments(program[start:end])
            if left == right or (left[0] is MULTIPLY and arguments(left)[1] == right):
                copied |= {place: place - len(right) for place in range(end - len(right), end)}
    return copied


def tunable(program: Program) -> list[list[int]]:
    """The places of each number that can be tuned. The 6 of (t / 6)² has two, and so have the
    numbers of a memory that stands twice."""
    copied, places = _copied_places(program) | memory_copies(program), dict[int, list[int]]()
    for place, node in enumerate(program):
        if not isinstance(node, Atom) and node != 0:
            first = place
            while first in copied:
                first = copied[first]
            places.setdefault(first, []).append(place)
    return list(places.values())
