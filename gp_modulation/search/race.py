"""Picks the few children of a generation that are worth many replicas.

Each child is compared with its parent on the same new replicas, and so with the elite that it would
have to beat. Only a fixed number goes on from each stage, so a generation's effort is bounded. In a
mixture the first stage takes the parts one by one, from the cheapest up, and hopeless children
never meet the rest. In the last stage x/0 and log 0 have other values, which ruins most children
that live on them.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.protections import roughly_reprotected
from gp_modulation.scoring.mixture import Mixture, part_key
from gp_modulation.scoring.scorer import Scorer
from gp_modulation.search.origin import above, origin_of
from gp_modulation.search.sizes import penalised, size_class


class _Cut(NamedTuple):
    """Which children go on."""

    most: Callable[[int], int]
    """How many, given the children that there were at first."""
    slack: float
    """The highest standing that still has a chance."""
    a_class: int | None = None
    """The most of one size class."""


_HOPELESS = 1.15
_BEFORE_A_PART = _Cut(lambda children: children, _HOPELESS)
_BEFORE_A_COSTLIER_PART = _Cut(lambda children: children // 3, _HOPELESS)
_AFTER_A_GLANCE = _Cut(lambda children: max(children // 6, math.isqrt(children)), _HOPELESS)
# Only one child a size class can win, so more children need not bring as many more finalists.
_AFTER_A_LOOK = _Cut(math.isqrt, 1.03)
_FINAL = _Cut(lambda children: math.isqrt(children) // 4, 1.002, a_class=2)
_LAST_REPLICAS = 3  # times `task.replicas`
_NEUTRAL = 1e-5
_MORE_WITHOUT_ELITES = 3  # times as many go on, as they have all size classes to fill


class Heat:
    """The children of one start, which compete only with each other.

    Its *runners* are the elites and then the children. Costs are given for all of them, by place.
    """

    def __init__(
        self,
        elites: Forest,
        elite_costs: np.ndarray,
        children: Forest,
        parents: np.ndarray,
        node_price: float,
    ) -> None:
        """The elites go from the smallest up, with their costs above the origin on the fixed
        replicas. Each child's parent is one of them, if there are any."""
        self.runners, self._elite_costs, self._price = elites + children, elite_costs, node_price
        self._sizes, self._elites = self.runners.sizes, len(elites)
        self._parents = np.append(np.arange(self._elites), parents)
        self._left = np.arange(self._elites, len(self.runners))

    @property
    def children_left(self) -> list[int]:
        """Their slots, from the best down."""
        return (self._left - self._elites).tolist()

    def running(self) -> np.ndarray:
        """The places of the children that are left, and of their parents."""
        return np.union1d(self._left, self._parents[self._left]) if self._elites else self._left

    def drop_repeats(self, costs: np.ndarray) -> None:
        """A child that behaves like its parent or like another is of use only if it is smaller."""
        left = self._left[np.lexsort((self._sizes[self._left], costs[self._left]))]
        is_new = np.diff(costs[left], prepend=-np.inf) != 0
        if self._elites:
            parents = self._parents[left]
            differs = abs(costs[left] - costs[parents]) > _NEUTRAL * costs[left]
            is_new &= differs | (self._sizes[left] < self._sizes[parents])
        self._left = left[is_new]

    def cut(self, costs: np.ndarray, cut: _Cut) -> None:
        standing = self._standing(costs)
        best = np.argsort(standing, kind="stable")
        left = self._left[best[standing[best] < cut.slack]]
        if cut.a_class:
            seen, is_kept = Counter[int](), []
            for group in size_class(self._sizes[left]).tolist():
                seen[group] += 1
                is_kept.append(seen[group] <= cut.a_class)
            left = left[np.array(is_kept, bool)]
        most = 1 + cut.most(len(self.runners) - self._elites)
        self._left = left[: most if self._elites else _MORE_WITHOUT_ELITES * most]

    def _standing(self, costs: np.ndarray) -> np.ndarray:
        """Each child's cost over the lowest in its size class and below. That is the lowest of the
        elites, or of the children where there are none."""
        sizes, own = self._sizes[self._left], costs[self._left]
        if self._elites:
            parents = self._parents[self._left]
            own = own / costs[parents] * self._elite_costs[parents]
            rival_sizes, rival_costs = self._sizes[: self._elites], self._elite_costs
        else:
            by_size = np.argsort(sizes, kind="stable")
            rival_sizes, rival_costs = sizes[by_size], own[by_size]
        bars = np.minimum.accumulate(penalised(rival_costs, rival_sizes, self._price))
        rivals = np.searchsorted(size_class(rival_sizes), size_class(sizes), "right") - 1
        return penalised(own, sizes, self._price) / bars[np.maximum(rivals, 0)]


class Race:
    """One generation's race. Its heats are scored together, which draws each replica only once."""

    def __init__(self, scorer: Scorer, key: np.uint64, heats: Sequence[Heat]) -> None:
        self._scorer, self._key, self._heats = scorer, key, heats
        self._runners = sum((heat.runners for heat in heats[1:]), heats[0].runners)
        self._firsts = np.cumsum([0, *(len(heat.runners) for heat in heats[:-1])])

    def finalists(self) -> list[list[int]]:
        """For each heat, the slots of its most promising children."""
        done, few = self._scorer.glance, self._scorer.replicas
        costs = self._first_look()
        origin = self._origin(costs)
        for heat, own in self._by_heat(above(origin, costs)):
            heat.drop_repeats(own)
        stages = [(_AFTER_A_LOOK, _LAST_REPLICAS * few, roughly_reprotected(self._runners))]
        if done < few:
            stages.insert(0, (_AFTER_A_GLANCE, few, self._runners))
        for cut, replicas, runners in stages:
            self._cut(above(origin, costs), cut)
            more = self._costs(self._scorer, runners, self._key, replicas, done)
            costs, done = (done * costs + replicas * more) / (done + replicas), done + replicas
        self._cut(above(origin, costs), _FINAL)
        return [heat.children_left for heat in self._heats]

    def _first_look(self) -> np.ndarray:
        scorer, runners = self._scorer, self._runners
        if not isinstance(scorer, Mixture):
            return self._costs(scorer, runners, self._key, scorer.glance)
        parts, table = scorer.parts, list[np.ndarray]()
        order = sorted(range(len(parts)), key=lambda place: parts[place].effort)
        for done, place in enumerate(order):
            if done:
                costs = scorer.combined(table, order[:done])
                is_costlier = parts[place].effort > parts[order[done - 1]].effort
                cut = _BEFORE_A_COSTLIER_PART if is_costlier else _BEFORE_A_PART
                self._cut(above(self._origin(costs), costs), cut)
            key = part_key(self._key, place)
            table.append(self._costs(parts[place], runners, key, scorer.glance))
        return scorer.combined(table, order)

    def _running(self) -> np.ndarray:
        pairs = zip(self._firsts, self._heats, strict=True)
        return np.concatenate([first + heat.running() for first, heat in pairs])

    def _costs(
        self, scorer: Scorer, runners: Forest, key: np.uint64, replicas: int, first: int = 0
    ) -> np.ndarray:
        """By place. Those of runners that have dropped out mean nothing."""
        costs, running = np.ones(len(runners)), self._running()
        if len(running):
            costs[running] = scorer.costs(runners.take(running), key, replicas, first)
        return costs

    def _origin(self, costs: np.ndarray) -> float:
        running = self._running()
        return origin_of(self._scorer, self._runners.take(running), costs[running])

    def _by_heat(self, costs: np.ndarray) -> list[tuple[Heat, np.ndarray]]:
        return list(zip(self._heats, np.split(costs, self._firsts[1:]), strict=True))

    def _cut(self, costs: np.ndarray, cut: _Cut) -> None:
        for heat, own in self._by_heat(costs):
            heat.cut(own, cut)
