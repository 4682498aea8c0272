"""When the archive gives up and starts anew, and from what.

Good short rules appear soon after a start or not at all, so most starts are from random trees
and are impatient with gains that come from mere growth. Every fourth is from the front of all
earlier ones, and counts any gain, to polish the best.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from gp_modulation.search.origin import above
from gp_modulation.search.sizes import penalised

_POLISH_EVERY = 4


class _Criterion(NamedTuple):
    """What counts as progress, and how long a start may go without any."""

    least_gain: float
    node_price: float
    patience: int
    """Times `archive.patience`."""


_EXPLORING, _POLISHING = _Criterion(0.002, 8e-4, 1), _Criterion(0.0005, 0.0, 2)


class Progress(NamedTuple):
    """How the present start is going."""

    starts: int = 1
    mark: float = math.inf
    """The lowest cost when this start last made progress."""
    idle: int = 0
    """Generations since then."""

    @property
    def polishes(self) -> bool:
        return self.starts % _POLISH_EVERY == 0

    @property
    def _criterion(self) -> _Criterion:
        return _POLISHING if self.polishes else _EXPLORING

    def has_stalled(self, patience: int) -> bool:
        return patience > 0 and self.idle >= patience * self._criterion.patience

    def after(self, sizes_and_costs: Iterable[tuple[int, float]], origin: float) -> "Progress":
        least_gain, node_price, _ = self._criterion
        lowest = min(
            penalised(above(origin, cost), size, node_price) for size, cost in sizes_and_costs
        )
        if lowest < (self.mark - origin) * (1 - least_gain):
            return Progress(self.starts, float(origin + lowest))
        return self._replace(idle=self.idle + 1)
