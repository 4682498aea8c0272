"""How a problem's losses count. `kernel.py` does the same on vector lanes.

A loss may have any sign. One that is above `worst` is *clipped*: it counts as `worst`. So does one
that has *overflowed*: it is no number, or is beyond ±10²⁰. A life in which a loss overflows keeps
no gain from negative losses, which may have come from its way there.
"""

from typing import Any

import numpy as np

LARGEST_WORST = 1e20
"""Past this, a sum of losses could overflow float32."""
_ROUNDING = 1e-5


def least_loss(worst: float) -> float:
    """A loss from here up to 0 is negative only by rounding."""
    return -_ROUNDING * min(abs(worst), 1.0)


def counted(losses: Any, worst: float) -> np.ndarray:
    return np.where((losses >= -LARGEST_WORST) & (losses <= worst), losses, worst)


class Tally:
    """Adds up the losses of some lives, age by age."""

    def __init__(self, lives: int, weights: np.ndarray, worst: float) -> None:
        self._weights, self._worst = weights, worst
        self._costs, self._clipped = np.zeros((2, lives))
        self._has_overflowed, self._has_gained = np.zeros((2, lives), bool)
        self.curve = np.zeros((2, len(weights)))
        """The sums of the lives' losses at each age, and of their squares."""

    def add(self, index: int, raw: np.ndarray) -> None:
        losses = counted(raw, self._worst)
        self._costs += self._weights[index] * losses
        self._clipped += losses != raw
        self._has_overflowed |= ~(abs(raw) <= LARGEST_WORST)
        self._has_gained |= (losses == raw) & (raw < least_loss(self._worst))
        self.curve[:, index] = losses.sum(), (losses * losses).sum()

    @property
    def costs(self) -> np.ndarray:
        is_lost = self._has_overflowed & self._has_gained
        return np.where(is_lost, self._worst * self._weights.sum(), self._costs)

    @property
    def clipped(self) -> np.ndarray:
        """The share of each life's losses."""
        is_lost = self._has_overflowed & self._has_gained
        return np.where(is_lost, 1.0, self._clipped / len(self._weights))
