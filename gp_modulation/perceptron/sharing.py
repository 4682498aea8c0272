"""How scoring is cut into jobs, on any device.

Replicas are cut into segments whose length depends on the task alone, and the segments' sums
are added in order. So a score is the same bits for any threads, ranks and batches.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np

from gp_modulation.language.compiler import Code
from gp_modulation.perceptron.world import BLOCK, World

_STEPS_PER_SEGMENT = 100_000


class Job(NamedTuple):
    """Some of the distinct programs, on whole segments of the replicas."""

    programs: np.ndarray
    first: int
    replicas: int


class Device(Protocol):
    def rounds(self, code: Code, first: int, replicas: int, columns: int) -> Iterator[list[Job]]:
        """All jobs by rising replicas, in lists that the team does at once."""

    def simulate(self, code: Code, key: np.uint64, job: Job, columns: int) -> np.ndarray:
        """The job's sums, shape (segments, programs, columns). After a halt they mean nothing."""


def segment_length(world: World) -> int:
    return BLOCK * ceil(_STEPS_PER_SEGMENT / (BLOCK * world.examples))


def deal(effort: np.ndarray, hands: int) -> list[np.ndarray]:
    """Indices in hands of nearly equal effort: sorted, then dealt forth and back."""
    order = np.argsort(-effort, kind="stable")
    place = np.arange(len(order)) % (2 * hands)
    hand = np.minimum(place, 2 * hands - 1 - place)
    return [order[hand == index] for index in range(min(hands, len(order)))]
