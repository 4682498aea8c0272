"""One Newton step on a rule's numbers, from finite differences of its cost on fixed replicas."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from gp_modulation.language.atoms import Atom
from gp_modulation.language.memory import memory_copies
from gp_modulation.language.program import Program

FIT_REPLICAS = 4
"""Times `task.replicas`."""
_MOST_NUMBERS = 10
_PROBE = 0.04  # the relative change of a number; a smaller one would feel every jump of the cost
_DAMPINGS = (0.003, 0.015, 0.08, 0.4, 2.0)


def _solve(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray | None:
    """None unless positive definite. It is plain elimination, as LAPACK's bits vary by CPU."""
    table = np.column_stack((matrix, vector))
    for row in range(len(table)):
        if not table[row, row] > 1e-9:
            return None
        pivot = table[row] / table[row, row]
        table -= table[:, row, None] * pivot
        table[row] = pivot
    return table[:, -1]


def fitted(
    program: Program, costs: Callable[[list[Program], int], np.ndarray]
) -> tuple[Program, float]:
    """The best of some damped steps, or the program itself, with the share of the cost it saves.

    `costs` takes a multiple of replicas. Most probes are for the curvature, which needs fewer.
    """
    copies = memory_copies(program)  # they move with their originals, and so stay one memory
    numbers = (place for place, node in enumerate(program) if not isinstance(node, Atom))
    places = [place for place in numbers if place not in copies][:_MOST_NUMBERS]
    if not places:
        return program, 0.0

    def changes_by(probes: list[np.ndarray], times: int) -> np.ndarray:
        probed = costs([program, *map(moved, probes)], times)
        return probed[1:] / probed[0] - 1

    def moved(changes: np.ndarray) -> Program:
        nodes: list = list(program)
        for place, change in zip(places, changes.tolist(), strict=True):
            if change:
                nodes[place] *= 1 + max(-10, min(change, 10))
        for copy in sorted(copies):
            nodes[copy] = nodes[copies[copy]]
        return tuple(nodes)

    axes, pairs = np.eye(len(places)) * _PROBE, list(combinations(range(len(places)), 2))
    changes = changes_by([*axes, *-axes, *(axes[i] + axes[j] for i, j in pairs)], 1)
    up, down, both = np.split(changes, [len(places), 2 * len(places)])
    slope = (changes_by(list(axes), FIT_REPLICAS) - (up + down) / 2) / _PROBE
    curvature = np.diag(up + down)
    for (i, j), change in zip(pairs, both, strict=True):
        curvature[i, j] = curvature[j, i] = change - up[i] - up[j]
    curvature /= _PROBE * _PROBE
    steps = (_solve(curvature + damping * np.eye(len(places)), -slope) for damping in _DAMPINGS)
    forms = [program, *(moved(step) for step in steps if step is not None)]
    found = costs(forms, FIT_REPLICAS)
    return forms[int(np.argmin(found))], float(1 - found.min() / found[0])
