"""A population's year of training, shared among threads and ranks.

Each rank keeps the weights of its own range of slots, and only error counts travel.
"""

from itertools import pairwise

import numpy as np

from gp_modulation.backprop.kernel import live
from gp_modulation.backprop.layout import Layout, blank_networks
from gp_modulation.runs.team import Team

# Work is counted in updates of a line of weights, of which a core does about 10⁸ a second.
WORTH_A_THREAD = 60_000
TOO_BRIEF_TO_INTERRUPT = 5_000_000


def _split(slots: range, parts: int) -> list[range]:
    edges = (slots.start + len(slots) * part // parts for part in range(parts + 1))
    return [range(*ends) for ends in pairwise(edges)]


class Trainer:
    def __init__(self, layout: Layout, population: int, team: Team) -> None:
        self._layout, self._team = layout, team
        lines = len(layout.active) + len(layout.signs) * (layout.outputs + 1)
        work = layout.epochs * layout.blocks * lines * population // team.ranks
        threads = max(1, min(team.threads, work // WORTH_A_THREAD))
        by_rank = _split(range(population), team.ranks)
        self._own = by_rank[team.rank]
        self._parts = [_split(slots, threads) for slots in by_rank]
        self._in_this_thread = threads == 1 and work < TOO_BRIEF_TO_INTERRUPT

    def blank(self) -> np.ndarray:
        """Room for this rank's weights."""
        return blank_networks(self._layout, len(self._own))

    def gather(self, weights: np.ndarray) -> np.ndarray:
        """The whole population's weights, from each rank's own."""
        return np.concatenate(self._team.share(weights))

    def select(self, weights: np.ndarray) -> np.ndarray:
        """The reverse of `gather`."""
        return weights[self._own.start : self._own.stop].copy()

    def year(
        self, genes: np.ndarray, ages: np.ndarray, weights: np.ndarray, key: np.uint64
    ) -> tuple[np.ndarray, np.ndarray]:
        """This rank's new weights, and every network's counts of wrong and stuck outputs."""
        team, trained = self._team, self.blank()

        def train(slots: range) -> np.ndarray:
            part = slice(slots.start, slots.stop)
            rows = slice(slots.start - self._own.start, slots.stop - self._own.start)
            networks = genes[part], ages[part], weights[rows], trained[rows]
            return live(self._layout, *networks, key, slots.start, team.halt_flag)

        if self._in_this_thread:
            counts = team.share(train(self._own))
            team.agree(True)  # a halt cuts the kernel short
        else:
            dealt = [slots for turn in zip(*self._parts, strict=True) for slots in turn]
            outcomes = team.map(train, dealt)
            counts = [part for rank in range(team.ranks) for part in outcomes[rank :: team.ranks]]
        return trained, np.concatenate(counts)
