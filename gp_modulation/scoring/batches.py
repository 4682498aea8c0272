"""How scoring is cut into batches, on any device.

Replicas are cut into segments whose length depends on the task alone, and the segments' sums
are added in order. So a score is the same bits for any threads, ranks and batches.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np

from gp_modulation.language.compiler import Code
from gp_modulation.scoring.sums import BLOCK

_STEPS_PER_SEGMENT = 100_000


class Batch(NamedTuple):
    """Some of the distinct programs, on whole segments of the replicas."""

    programs: np.ndarray
    first: int
    replicas: int


class Device(Protocol):
    """Where a learner's kernel runs: the CPU's cores, or a GPU."""

    def rounds(self, code: Code, first: int, replicas: int, columns: int) -> Iterator[list[Batch]]:
        """All batches by rising replicas, in lists that the team does at once."""

    def simulate(self, code: Code, key: np.uint64, batch: Batch, columns: int) -> np.ndarray:
        """The batch's sums, shape (segments, programs, columns). After a halt they mean nothing."""


def ranges(count: int, workers: int, fewest: int) -> list[range]:
    """0 … count − 1 in a range for each worker, or in fewer if they would get under `fewest`."""
    parts = max(1, min(workers, count // fewest))
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def segment_length(examples: int) -> int:
    return BLOCK * ceil(_STEPS_PER_SEGMENT / (BLOCK * examples))


def deal(effort: np.ndarray, hands: int) -> list[np.ndarray]:
    """Indices in hands of nearly equal effort: sorted, then dealt forth and back."""
    if hands == 1:
        return [np.arange(len(effort))]
    order = np.argsort(-effort, kind="stable")
    place = np.arange(len(order)) % (2 * hands)
    hand = np.minimum(place, 2 * hands - 1 - place)
    return [order[hand == index] for index in range(min(hands, len(order)))]
