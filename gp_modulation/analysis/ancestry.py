"""A rule's line of descent, and the few steps in it at which the rule really got better."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gp_modulation.common.callers import tell_progress
from gp_modulation.common.errors import InputError
from gp_modulation.language.program import Program, branch_end
from gp_modulation.numerics.streams import derive_key
from gp_modulation.scoring.learner import LearnerScorer
from gp_modulation.search.population import NO_PARENT, Population
from gp_modulation.search.simplify import simplify

TOLERANCE = 0.01
"""Of cost, for the short form of an ancestor."""
_REPLICAS, _MOST_JUMPS, _LEAST_JUMP = 4096, 5, 0.002


class Ancestor(NamedTuple):
    """A program in a line of descent."""

    generation: int
    """When it was born."""
    program: Program
    change: range
    """The positions of the branch in which it differs from its parent."""


class Milestone(NamedTuple):
    """An ancestor that is worth a look."""

    ancestor: Ancestor
    cost: float
    short: Program


def changed_branch(old: Program, new: Program) -> range:
    """The smallest branch of the new program that holds all that differs from the old."""
    if old == new:
        return range(0)
    shared = next(i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    for start in range(shared, -1, -1):
        end = branch_end(new, start)
        if new[end:] == old[branch_end(old, start) :]:
            return range(start, end)
    return range(len(new))


def ancestors(
    program: Program, generation: int, population_of: Callable[[int], Population]
) -> Iterator[Ancestor]:
    """The program's birth, and then that of each parent that gave the root, back in time."""
    slots = (i for i, member in enumerate(population_of(generation).forest) if member == program)
    if (slot := next(slots, None)) is None:
        raise InputError(f"the rule is not a member of generation {generation}")
    while slot != NO_PARENT:
        population = population_of(generation)
        program, slot = population.forest[slot], int(population.parents[slot, 0])
        change = range(len(program))
        if slot != NO_PARENT:
            change = changed_branch(population_of(generation - 1).forest[slot], program)
        if change:
            yield Ancestor(generation, program, change)
        generation -= 1


def largest_jumps(costs: Sequence[float]) -> list[int]:
    """The places at which the record cost falls the most, in order."""
    records = np.minimum.accumulate(np.maximum(costs, 1e-300))
    falls = 1 - records[1:] / records[:-1]
    return sorted(int(i) + 1 for i in np.argsort(-falls)[:_MOST_JUMPS] if falls[i] >= _LEAST_JUMP)


def milestones(line: Sequence[Ancestor], scorer: LearnerScorer, seed: int) -> list[Milestone]:
    """From the oldest on: the founder, the largest jumps, and the last.

    All are scored anew on the same replicas, since their stored costs jump by luck.
    """
    forest = scorer.forest(ancestor.program for ancestor in line)
    costs = scorer.costs(forest, derive_key(seed, "report"), scorer.affordable(_REPLICAS)).tolist()
    found = []
    for place in sorted({0, *largest_jumps(costs), len(line) - 1}):
        tell_progress(f"simplifying the ancestor of generation {line[place].generation}")
        short = simplify(line[place].program, scorer, TOLERANCE, seed).program
        found.append(Milestone(line[place], costs[place], short))
    return found
