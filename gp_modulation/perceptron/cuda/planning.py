"""Cuts scoring into batches that fit a GPU's memory, and whose launches are soon over."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from gp_modulation.language.compiler import Code
from gp_modulation.language.opcodes import REGISTER_STRIDE
from gp_modulation.perceptron.kernel import AGES_AT_ONCE
from gp_modulation.perceptron.world import STUDENT_ROWS, World
from gp_modulation.scoring.batches import Batch, deal, segment_length
from gp_modulation.scoring.sums import BLOCK, CURVE

SHARED_REGISTERS = 24
"""Inputs and temporaries that a warp keeps in shared memory: 6 KiB, so that many fit at once."""

LAUNCH_EFFORT = 2**36
"""In the compiler's units. It holds 500 usual programs on 16,384 lives of 100 examples."""
_MOST_BLOCKS = 65_535  # of a CUDA grid's second axis
_SUMS_IN_FLIGHT = 2**28  # bytes; every rank receives the sums of all


class Floats(NamedTuple):
    """The float32 arrays of `kernels.Memory`, by their lengths."""

    examples: int
    students: int
    spilled: int
    errors: int

    @classmethod
    def of(cls, world: World, programs: int, blocks: int, rows: int, columns: int) -> "Floats":
        ages, warps = min(world.examples, AGES_AT_ONCE), programs * blocks
        return cls(
            blocks * (1 + ages) * world.stride,
            warps * world.units * STUDENT_ROWS * (world.examples > ages),
            warps * rows * BLOCK,
            warps * ages * BLOCK * (columns > CURVE),
        )


def gather(code: Code, programs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These programs' words, one after the other, and where each starts and the last ends."""
    begins, ends = code.spans[programs].T
    starts = np.concatenate(([0], np.cumsum(ends - begins)))
    return code.words[
        np.arange(starts[-1]) + np.repeat(begins - starts[:-1], ends - begins)
    ], starts


def spilled_rows(code: Code) -> int:
    """The most registers that any program needs beyond shared memory. Constants need none."""
    begins, ends = code.spans.T
    constants = code.words[begins]
    bounds = np.column_stack((begins + 1 + constants, ends)).ravel()
    highest = np.maximum.reduceat(code.words[: ends[-1]], bounds[:-1])[::2] // REGISTER_STRIDE
    return max(0, int((highest - constants).max()) + 1 - SHARED_REGISTERS)


def footprint(
    world: World, programs: int, segments: int, blocks: int, rows: int, columns: int
) -> int:
    """The bytes on the GPU of a batch whose segments have this many blocks, apart from its code."""
    floats = Floats.of(world, programs, segments * blocks, rows, columns)
    return 4 * sum(floats) + 8 * programs * segments * (blocks * BLOCK + columns)


def plan(
    world: World, code: Code, first: int, replicas: int, columns: int, memory: int, ranks: int
) -> Iterator[Batch]:
    """Batches of all programs if they fit, since those share the drawing of examples.

    The smallest batch is one program on one segment, whatever the limits.
    """
    length, rows = segment_length(world.examples), spilled_rows(code)
    segments, blocks = ceil(replicas / length), ceil(min(length, replicas) / BLOCK)
    steps = blocks * BLOCK * min(world.examples, AGES_AT_ONCE) * world.units
    words = code.spans[:, 1] - code.spans[:, 0]

    def fitting(programs: np.ndarray) -> int:
        """On how many segments these programs can run in one batch."""
        count = len(programs) + 1  # paired sums add the first program
        room = memory - 4 * int(words[programs].sum() + words[0]) - 8 * (count + 1)
        return min(
            room // footprint(world, count, 1, blocks, rows, columns),
            LAUNCH_EFFORT // (steps * int(code.effort[programs].sum())),
            _SUMS_IN_FLIGHT // (8 * count * columns * ranks),
            _MOST_BLOCKS // blocks,
        )

    hands = ceil(ranks / segments)
    while True:
        dealt = deal(code.effort, hands)
        fit = min(map(fitting, dealt))
        if fit > 0 or hands >= len(words):
            break
        hands *= 2
    span = length * max(1, min(fit, ceil(segments * len(dealt) / ranks)))
    for start in range(first, first + replicas, span):
        for programs in dealt:
            yield Batch(programs, start, min(span, first + replicas - start))
