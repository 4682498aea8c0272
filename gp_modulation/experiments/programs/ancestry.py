"""The few steps in a rule's line of descent at which it really got better."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gp_modulation.common.callers import tell_progress
from gp_modulation.experiments.programs.stored import StoredRun
from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.search.simplify import simplify

REPLICAS = 4096
TOLERANCE = 0.01
"""Of cost, for the short form of an ancestor."""
_MOST_JUMPS, _LEAST_JUMP = 5, 0.002


class Milestone(NamedTuple):
    """An ancestor that is worth a look."""

    generation: int
    cost: float
    size: int
    short: Program


def largest_jumps(costs: Sequence[float]) -> list[int]:
    """The places at which the record cost falls the most, in order."""
    records = np.minimum.accumulate(np.maximum(costs, 1e-300))
    falls = 1 - records[1:] / records[:-1]
    return sorted(int(i) + 1 for i in np.argsort(-falls)[:_MOST_JUMPS] if falls[i] >= _LEAST_JUMP)


def milestones(run: StoredRun, program: Program, generation: int) -> tuple[list[Milestone], int]:
    """The founder, the largest jumps and the program itself; and how many ancestors there are.

    All are scored anew on the same replicas, since their stored fitnesses jump by luck.
    """
    line, scorer, seed = (
        list(run.ancestry(program, generation))[::-1],
        run.scorer,
        run.settings.seed,
    )
    forest = scorer.forest(ancestor.program for ancestor in line)
    costs = scorer.costs(forest, derive_key(seed, "report"), scorer.affordable(REPLICAS)).tolist()
    found = []
    for place in sorted({0, *largest_jumps(costs), len(line) - 1}):
        ancestor = line[place]
        tell_progress(f"simplifying the ancestor of generation {ancestor.generation}")
        short = simplify(ancestor.program, scorer, TOLERANCE, seed).program
        found.append(Milestone(ancestor.generation, costs[place], len(ancestor.program), short))
    return found, len(line)
