"""Picks the few children of a generation that are worth many replicas.

Each child is compared with the elite that it would replace, on the same new replicas. Only a
fixed share goes on from each stage, so a generation's effort is bounded. In a mixture the first
stage takes the parts one by one, from the cheapest up, and hopeless children never meet the rest.
In the second stage x/0 and log 0 have other values, which ruins most children that live on them.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.protections import reprotected
from gp_modulation.scoring.mixture import Mixture, part_key
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.sizes import NODE_PRICE, penalised, size_class

_SECOND_REPLICAS = 4  # times those of the first stage
_SECOND_SHARE, _FINAL_SHARE, _FINALISTS_A_CLASS = 8, 40, 2
_FIRST_SLACK, _SECOND_SLACK = 1.03, 1.002
_NEUTRAL = 1e-5
_COSTLIER_SHARE, _HOPELESS = 3, 1.1  # between the parts of a mixture


@dataclass(frozen=True)
class Race:
    """One generation's race, in two stages."""

    scorer: Scorer
    key: np.uint64
    elites: Forest
    """The best program of each size class, from the smallest up."""
    node_price: float = NODE_PRICE

    def finalists(self, children: Forest, parents: np.ndarray) -> list[int]:
        """The slots of the most promising children, given each one's parent among the elites."""
        few, count = self.scorer.replicas, len(self.elites)
        slots, runners, first_costs = self._first_look(children)
        origin = origin_of(self.scorer, runners, first_costs)
        elite_costs, costs = np.split(above(origin, first_costs), [count])
        best = self._first_stage(children.sizes[slots], costs, parents[slots], elite_costs)
        best = best[: 1 + len(children) // _SECOND_SHARE]
        if not len(best):
            return []

        slots, costs = slots[best], costs[best]
        survivors, further = children.take(slots), _SECOND_REPLICAS - 1
        runners = self.elites + Forest.of(map(reprotected, survivors), survivors.language)
        more = self.scorer.costs(runners, self.key, further * few, few)
        more_elite_costs, more_costs = np.split(above(origin, more), [count])
        standing = self._standing(
            costs + further * more_costs,
            survivors.sizes,
            elite_costs + further * more_elite_costs,
        )
        chosen = self._second_stage(survivors.sizes, standing)
        return slots[chosen[: 1 + len(children) // _FINAL_SHARE]].tolist()

    def _first_look(self, children: Forest) -> tuple[np.ndarray, Forest, np.ndarray]:
        """The slots of the children that met the whole task; the elites and those; their costs."""
        slots, few, count = np.arange(len(children)), self.scorer.replicas, len(self.elites)
        runners = self.elites + children
        if not isinstance(self.scorer, Mixture):
            return slots, runners, self.scorer.costs(runners, self.key, few)
        parts = self.scorer.parts
        order = sorted(range(len(parts)), key=lambda place: parts[place].effort)
        table = np.empty((0, len(runners)))  # by part, and by elite or child
        for done, place in enumerate(order):
            if done:
                is_costlier = parts[place].effort > parts[order[done - 1]].effort
                most = 1 + len(children) // _COSTLIER_SHARE if is_costlier else len(children)
                kept = self._hopeful(runners, self.scorer.combined(table, order[:done]), most)
                slots, table = slots[kept], table[:, np.append(np.arange(count), count + kept)]
                runners = self.elites + children.take(slots)
            table = np.vstack((table, parts[place].costs(runners, part_key(self.key, place), few)))
        return slots, runners, self.scorer.combined(table, order)

    def _hopeful(self, runners: Forest, costs: np.ndarray, most: int) -> np.ndarray:
        """The places of the children that may still win. The elites are the first runners."""
        count, costs = len(self.elites), above(origin_of(self.scorer, runners, costs), costs)
        standing = self._standing(costs[count:], runners.sizes[count:], costs[:count])
        best = np.argsort(standing, kind="stable")[:most]
        return np.sort(best[standing[best] < _HOPELESS])

    def _standing(
        self, costs: np.ndarray, sizes: np.ndarray, elite_costs: np.ndarray
    ) -> np.ndarray:
        """Each child's cost over that of its class's elite, or else of the next smaller elite."""
        costs = penalised(costs, sizes, self.node_price)
        if not len(self.elites):
            return costs / costs.max()
        rivals = np.searchsorted(size_class(self.elites.sizes), size_class(sizes), "right") - 1
        bars = penalised(elite_costs, self.elites.sizes, self.node_price)
        return costs / np.where(rivals >= 0, bars[rivals], bars.max())

    def _first_stage(
        self, sizes: np.ndarray, costs: np.ndarray, parents: np.ndarray, elite_costs: np.ndarray
    ) -> np.ndarray:
        """The places of the promising children that do something new, from the best down."""
        standing = self._standing(costs, sizes, elite_costs)
        if len(self.elites):  # a child that behaves like its parent is of use only if it is smaller
            like_parent = abs(costs - elite_costs[parents]) <= _NEUTRAL * costs
            standing[like_parent & (sizes >= self.elites.sizes[parents])] = np.inf
        by_cost = np.lexsort((sizes, costs))
        like_a_smaller_child = by_cost[1:][np.diff(costs[by_cost]) == 0]
        standing[like_a_smaller_child] = np.inf
        best = np.argsort(standing, kind="stable")
        return best[standing[best] < _FIRST_SLACK]

    def _second_stage(self, sizes: np.ndarray, standing: np.ndarray) -> list[int]:
        """The places of the best few of each size class, from the best down."""
        seen, chosen = Counter[int](), []
        for place in np.argsort(standing, kind="stable").tolist():
            group = size_class(sizes[place])
            seen[group] += 1
            if standing[place] < _SECOND_SLACK and seen[group] <= _FINALISTS_A_CLASS:
                chosen.append(place)
        return chosen
