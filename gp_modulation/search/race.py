"""Picks the few children of a generation that are worth many replicas.

Each child is compared with its parent on the same new replicas, and so with the elite that it would
have to beat. Only a fixed number goes on from each stage, so a generation's effort is bounded. In a
mixture the first stage takes the parts one by one, from the cheapest up, and hopeless children
never meet the rest. In the last stage x/0 and log 0 have other values, which ruins most children
that live on them.
"""

import math
from collections import Counter
from collections.abc import Callable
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


class Cuts(NamedTuple):
    """Those of a whole race.

    Only one child a size class can win, so more children need not bring as many more finalists.
    """

    after_a_glance: _Cut
    after_a_look: _Cut
    final: _Cut


HASTY = Cuts(
    _Cut(lambda children: max(children // 10, math.isqrt(children)), _HOPELESS),
    _Cut(lambda children: math.isqrt(children // 4), 1.03),
    _Cut(lambda children: math.isqrt(children) // 4, 1.0002, a_class=2),
)
"""Large gains show early. These keep about nine tenths of them, for two thirds of the work."""
THOROUGH = Cuts(
    _Cut(lambda children: max(children // 6, math.isqrt(children)), _HOPELESS),
    _Cut(math.isqrt, 1.03),
    _Cut(lambda children: math.isqrt(children) // 4, 1.002, a_class=2),
)
"""For gains that are no larger than the noise of a look."""

_LAST_REPLICAS = 3  # times `task.replicas`
_NEUTRAL = 1e-5
_MORE_WITHOUT_ELITES = 3  # times as many go on, as they have all size classes to fill


class Race:
    """Of the children of one start. Its *runners* are the elites and then the children."""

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
        self._runners, self._elite_costs, self._price = elites + children, elite_costs, node_price
        self._sizes, self._elites = self._runners.sizes, len(elites)
        self._parents = np.concatenate((np.arange(self._elites), parents))
        self._left = np.arange(self._elites, len(self._sizes))

    def finalists(self, scorer: Scorer, key: np.uint64, cuts: Cuts) -> list[int]:
        """The slots of the most promising children, from the best down."""
        done, few = scorer.glance, scorer.replicas
        costs = self._first_look(scorer, key)
        origin = self._origin(scorer, costs)
        self._drop_repeats(above(origin, costs))
        stages = [(cuts.after_a_glance, few)] if done < few else []
        for cut, replicas in [*stages, (cuts.after_a_look, _LAST_REPLICAS * few)]:
            self._cut(above(origin, costs), cut)
            more = self._costs(scorer, key, replicas, done, reprotects=cut is cuts.after_a_look)
            costs, done = (done * costs + replicas * more) / (done + replicas), done + replicas
        self._cut(above(origin, costs), cuts.final)
        return (self._left - self._elites).tolist()

    def _first_look(self, scorer: Scorer, key: np.uint64) -> np.ndarray:
        if not isinstance(scorer, Mixture):
            return self._costs(scorer, key, scorer.glance)
        parts, table = scorer.parts, list[np.ndarray]()
        order = sorted(range(len(parts)), key=lambda place: parts[place].effort)
        for done, place in enumerate(order):
            if done:
                costs = scorer.combined(table, order[:done])
                is_costlier = parts[place].effort > parts[order[done - 1]].effort
                cut = _BEFORE_A_COSTLIER_PART if is_costlier else _BEFORE_A_PART
                self._cut(above(self._origin(scorer, costs), costs), cut)
            table.append(self._costs(parts[place], part_key(key, place), scorer.glance))
        return scorer.combined(table, order)

    def _running(self) -> np.ndarray:
        """The places of the children that are left, and of their parents."""
        is_running = np.zeros(len(self._sizes), bool)
        is_running[self._left] = True
        if self._elites:
            is_running[self._parents[self._left]] = True
        return is_running.nonzero()[0]

    def _costs(
        self,
        scorer: Scorer,
        key: np.uint64,
        replicas: int,
        first: int = 0,
        reprotects: bool = False,
    ) -> np.ndarray:
        """By place. Those of runners that have dropped out mean nothing."""
        costs, running = np.ones(len(self._sizes)), self._running()
        if len(running):
            forest = self._runners.take(running)
            forest = roughly_reprotected(forest) if reprotects else forest
            costs[running] = scorer.costs(forest, key, replicas, first)
        return costs

    def _origin(self, scorer: Scorer, costs: np.ndarray) -> float:
        running = self._running()
        return origin_of(scorer, self._runners.take(running), costs[running])

    def _drop_repeats(self, costs: np.ndarray) -> None:
        """A child that behaves like its parent or like another is of use only if it is smaller."""
        left = self._left[np.lexsort((self._sizes[self._left], costs[self._left]))]
        own, is_new = costs[left], np.ones(len(left), bool)
        is_new[1:] = own[1:] != own[:-1]
        if self._elites:
            parents = self._parents[left]
            differs = abs(own - costs[parents]) > _NEUTRAL * own
            is_new &= differs | (self._sizes[left] < self._sizes[parents])
        self._left = left[is_new]

    def _cut(self, costs: np.ndarray, cut: _Cut) -> None:
        standing = self._standing(costs)
        best = standing.argsort(kind="stable")
        left = self._left[best[standing[best] < cut.slack]]
        if cut.a_class:
            seen, is_kept = Counter[int](), []
            for group in size_class(self._sizes[left]).tolist():
                seen[group] += 1
                is_kept.append(seen[group] <= cut.a_class)
            left = left[np.array(is_kept, bool)]
        most = 1 + cut.most(len(self._sizes) - self._elites)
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
            by_size = sizes.argsort(kind="stable")
            rival_sizes, rival_costs = sizes[by_size], own[by_size]
        bars = np.minimum.accumulate(penalised(rival_costs, rival_sizes, self._price))
        rivals = size_class(rival_sizes).searchsorted(size_class(sizes), "right") - 1
        return penalised(own, sizes, self._price) / bars[np.maximum(rivals, 0)]
