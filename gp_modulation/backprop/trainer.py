"""A population's year of training, shared among threads and ranks.

Each rank keeps the weights of its own range of slots, and only error counts travel.
"""

import time
from collections import deque
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from gp_modulation.backprop.blocks import LANES
from gp_modulation.backprop.kernel import live
from gp_modulation.backprop.layout import Layout, blank_networks, roll_momenta
from gp_modulation.parallel.team import Team

# Work is counted in updates of a line of weights, of which a core does about 10⁸ a second.
WORTH_A_THREAD = 60_000
TOO_BRIEF_TO_INTERRUPT = 5_000_000
RETRY_EVERY = 32

_TrainSlots = Callable[[range], np.ndarray]


def _split(slots: range, parts: int) -> list[range]:
    edges = (slots.start + len(slots) * part // parts for part in range(parts + 1))
    return [range(*ends) for ends in pairwise(edges)]


class FastestWay:
    """Says which of some ways has lately been the fastest, and now and then retries another."""

    def __init__(self, ways: int) -> None:
        self._laps: list[deque[float]] = [deque(maxlen=8) for _ in range(ways)]
        self._turn = 0

    def choose(self) -> int:
        self._turn += 1
        pick, totals = min if self._turn % RETRY_EVERY else max, list(map(sum, self._laps))
        return totals.index(pick(totals))

    def note(self, way: int, seconds: float) -> None:
        self._laps[way].append(seconds)


class Trainer:
    """Trains a population's networks, shared out over a team."""

    def __init__(self, layout: Layout, population: int, team: Team) -> None:
        self._layout, self._team = layout, team
        lines = len(layout.active) + len(layout.signs) * (layout.outputs + 1)
        work = layout.epochs * layout.blocks * lines * population // team.ranks
        threads = max(1, min(team.threads, work // WORTH_A_THREAD))
        by_rank = _split(range(population), team.ranks)
        self._own = by_rank[team.rank]
        self._parts = [_split(slots, threads) for slots in by_rank]
        # A brief year gains from threads only while the cores are free, so both ways are timed.
        # Ranks must all go the same way.
        self._ways = [self._in_pool]
        if work < TOO_BRIEF_TO_INTERRUPT and threads == 1:
            self._ways = [self._in_this_thread]
        elif work < TOO_BRIEF_TO_INTERRUPT and team.ranks == 1:
            self._ways.append(self._in_this_thread)
        self._fastest = FastestWay(len(self._ways))

    def blank(self) -> np.ndarray:
        """Room for this rank's weights."""
        return blank_networks(self._layout, len(self._own))

    def gather(self, weights: np.ndarray) -> np.ndarray:
        """The whole population's weights as a checkpoint holds them, from each rank's own."""
        return np.concatenate(self._team.share(roll_momenta(self._layout, weights, -LANES)))

    def select(self, weights: np.ndarray) -> np.ndarray:
        """The reverse of `gather`."""
        return roll_momenta(self._layout, weights[self._own.start : self._own.stop], LANES)

    def year(
        self, genes: np.ndarray, ages: np.ndarray, weights: np.ndarray, key: np.uint64
    ) -> tuple[np.ndarray, np.ndarray]:
        """This rank's new weights, and every network's counts of wrong and stuck outputs."""
        trained = self.blank()

        def train(slots: range) -> np.ndarray:
            part = slice(slots.start, slots.stop)
            rows = slice(slots.start - self._own.start, slots.stop - self._own.start)
            networks = genes[part], ages[part], weights[rows], trained[rows]
            return live(self._layout, *networks, key, slots.start, self._team.halt_flag)

        way, start = self._fastest.choose(), time.perf_counter()
        counts = self._ways[way](train)
        self._fastest.note(way, time.perf_counter() - start)
        return trained, np.concatenate(counts)

    def _in_this_thread(self, train: _TrainSlots) -> list[np.ndarray]:
        counts = train(self._own)
        self._team.agree(True)  # a halt cuts the kernel short
        return self._team.share(counts)

    def _in_pool(self, train: _TrainSlots) -> list[np.ndarray]:
        dealt = [slots for turn in zip(*self._parts, strict=True) for slots in turn]
        outcomes, ranks = self._team.map(train, dealt), self._team.ranks
        return [counts for rank in range(ranks) for counts in outcomes[rank::ranks]]
