"""Picks the few children of a generation that are worth many replicas.

Each child is compared with the member that it would replace, on the same new replicas. Only a
fixed share goes on from each stage, so a generation's effort is bounded.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.perceptron.evaluator import Evaluator

CLASS_WIDTH = 4
PARSIMONY = 2e-4
"""The share of the cost that a node must save, to be worth having."""
FINAL_REPLICAS = 16
"""Times `task.replicas`. The first stage takes those once, and the second four times."""

_SECOND_REPLICAS = 4
_SECOND_SHARE, _FINAL_SHARE, _FINALISTS_A_CLASS = 8, 40, 2
_FIRST_SLACK, _SECOND_SLACK = 1.03, 1.002
_NEUTRAL = 1e-5


def size_class(size: Any) -> Any:
    return (size - 1) // CLASS_WIDTH


def burdened(cost: Any, size: Any) -> Any:
    return cost * (1 + PARSIMONY * size)


@dataclass(frozen=True)
class Race:
    evaluator: Evaluator
    key: np.uint64
    members: Forest
    """The holders of the size classes, from the smallest up."""

    def _run(self, children: Forest, first: int, replicas: int) -> np.ndarray:
        """The members' costs and then the children's."""
        return self.evaluator.costs(self.members + children, self.key, replicas, first)

    def _standing(self, costs: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Each child's cost over that of its class's holder, or else of the next smaller one."""
        held = len(self.members)
        ratios = burdened(costs[held:], sizes)
        if not held:
            return ratios / ratios.max()
        rivals = np.searchsorted(size_class(self.members.sizes), size_class(sizes), "right") - 1
        bars = burdened(costs[:held], self.members.sizes)
        return ratios / np.where(rivals >= 0, bars[rivals], bars.max())

    def finalists(self, children: Forest, parents: np.ndarray) -> list[int]:
        """The slots of the most promising children, given each one's parent among the members."""
        held, sizes, few = len(self.members), children.sizes, self.evaluator.task.replicas
        costs = self._run(children, 0, few)
        standing, own = self._standing(costs, sizes), costs[held:]
        if held:  # a child that behaves like its parent is of use only if it is smaller
            alike = abs(own - costs[parents]) <= _NEUTRAL * own
            standing[alike & (sizes >= self.members.sizes[parents])] = np.inf
        by_cost = np.lexsort((sizes, own))
        standing[by_cost[1:][np.diff(own[by_cost]) == 0]] = np.inf
        slots = np.argsort(standing, kind="stable")[: 1 + len(children) // _SECOND_SHARE]
        slots = slots[standing[slots] < _FIRST_SLACK]
        if not len(slots):
            return []

        more = self._run(children.take(slots), few, few * (_SECOND_REPLICAS - 1))
        costs = np.concatenate((costs[:held], own[slots])) + (_SECOND_REPLICAS - 1) * more
        standing, taken, chosen = self._standing(costs, sizes[slots]), Counter[int](), []
        for place in np.argsort(standing, kind="stable"):
            group = size_class(sizes[slots[place]])
            taken[group] += 1
            if standing[place] < _SECOND_SLACK and taken[group] <= _FINALISTS_A_CLASS:
                chosen.append(int(slots[place]))
        return chosen[: 1 + len(children) // _FINAL_SHARE]
