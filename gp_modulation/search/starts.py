"""A start is one line of search, with elites of its own. This says when it is given up, and what
the next one begins from.

Good short rules appear soon after a start or not at all, so a start that *explores* is impatient
with gains that come from mere growth. The further it is behind the best rule so far, the more it
must gain, so that a poor one cannot eat the run. A start that *polishes* counts any gain.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gp_modulation.language.program import Program
from gp_modulation.search.origin import above
from gp_modulation.search.sizes import penalised, size_class

_TURNS, _REGROWS, _POLISHES = 4, 3, 0
"""Of every four starts, two are from random trees, the third from the short rules so far, and the
last from all of them."""
_REGROWN_SHARE = 0.4  # of the best rule's size
_CATCHING_UP = 0.2
"""The share of its distance to the best rule that a start must make up, for that to be progress."""
_MOST_LAG = 1.01
"""An elite that costs more than this times a smaller one is not worth breeding from."""


class Member(NamedTuple):
    """A program with its cost on the fixed replicas."""

    program: Program
    cost: float
    parents: tuple[int, int]
    fitted: bool = False
    """Whether another fit of its numbers has little left to gain."""


class Prices(NamedTuple):
    """How members are compared."""

    origin: float
    node_price: float

    def of(self, members: Sequence[Member]) -> np.ndarray:
        """Their costs above the origin, with the charge for their nodes."""
        sizes, costs = np.array([len(m.program) for m in members]), [m.cost for m in members]
        return penalised(above(self.origin, costs), sizes, self.node_price)

    def ranking(self, members: Sequence[Member]) -> list[int]:
        """Their places, from the best down."""
        return np.argsort(self.of(members), kind="stable").tolist()

    def elites_among(self, members: Sequence[Member]) -> list[Member]:
        """The best of each size class, from the smallest up, but for those that lag."""
        best: dict[int, Member] = {}
        for place in self.ranking(members):
            best.setdefault(size_class(len(members[place].program)), members[place])
        elites = [best[group] for group in sorted(best)]
        costs = self.of(elites)
        keeps_up = costs <= _MOST_LAG * np.minimum.accumulate(costs)
        return [elite for elite, does in zip(elites, keeps_up, strict=True) if does]


class _Criterion(NamedTuple):
    """What counts as progress, and how long a start may go without any."""

    least_gain: float
    node_price: float
    patience: int
    """Times `archive.patience`."""


_EXPLORING, _POLISHING = _Criterion(0.002, 8e-4, 1), _Criterion(0.0005, 0.0, 2)


class Progress(NamedTuple):
    """How a start is going."""

    starts: int
    """How many there had been when it began, with itself."""
    mark: float = math.inf
    """Its lowest cost when it last made progress."""
    idle: int = 0
    """Generations since then."""
    polishes: bool = False

    @property
    def _criterion(self) -> _Criterion:
        return _POLISHING if self.polishes else _EXPLORING

    def has_stalled(self, patience: int) -> bool:
        return patience > 0 and self.idle >= patience * self._criterion.patience

    def after(self, elites: Sequence[Member], known: Sequence[Member], origin: float) -> "Progress":
        """`known` has the best programs of all starts so far."""
        prices, mark = Prices(origin, self._criterion.node_price), self.mark - origin
        own, lowest = prices.of(elites).min(), prices.of(known).min()
        needed = max(self._criterion.least_gain * mark, _CATCHING_UP * (mark - lowest))
        if math.isinf(mark) or own < mark - needed:
            return self._replace(mark=float(origin + own), idle=0)
        return self._replace(idle=self.idle + 1)


class Start(NamedTuple):
    """One without elites has yet to draw its random trees."""

    elites: list[Member]
    progress: Progress

    def successor(self, count: int, known: Sequence[Member], prices: Prices) -> "Start":
        """What follows this start once it has stalled, as the count-th of the search.

        One that has found the best rule so far is not given up before that has been polished.
        """
        leads = prices.of(self.elites).min() <= prices.of(known).min()
        if count % _TURNS == _POLISHES or (leads and not self.progress.polishes):
            return Start(prices.elites_among(known), Progress(count, polishes=True))
        if count % _TURNS == _REGROWS:
            most = _REGROWN_SHARE * len(known[prices.ranking(known)[0]].program)
            short = [member for member in known if len(member.program) <= most]
            return Start(prices.elites_among(short), Progress(count))
        return Start([], Progress(count))
