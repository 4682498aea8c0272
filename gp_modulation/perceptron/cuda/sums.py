"""The GPU's kernels that add over replicas, in exactly the CPU kernel's order.

Each sum of a segment has a thread to itself, so no atomic addition can vary from run to run.
"""

from functools import reduce
from typing import Any

import numpy as np

from gp_modulation.perceptron.cuda.jit import cuda, device
from gp_modulation.perceptron.cuda.kernels import Stage
from gp_modulation.perceptron.cuda.lanes import WARP, product
from gp_modulation.scoring.sums import BLOCK, CLIPPED, CURVE, NEGATIVE, PRODUCTS, SQUARES, TOTAL


@device
def _counted(errors: np.ndarray, at: int, end: int) -> np.float32:
    return errors[at] if at < end else np.float32(0)


@device
def _squared(errors: np.ndarray, at: int, end: int) -> np.float32:
    error = np.float64(_counted(errors, at, end))
    return np.float32(product(error, error))


def _halved(part: Any, gap: int) -> Any:
    return device(lambda errors, at, end: part(errors, at, end) + part(errors, at + gap, end))


_row_total, _row_squares = (
    reduce(_halved, (32, 16, 8, 4, 2, 1), of) for of in (_counted, _squared)
)
"""What `simd.total` gives for a row of 64, whose lanes from `end` on count as 0."""


def add_curves(
    stage: Stage, length: int, examples: int, errors: np.ndarray, sums: np.ndarray
) -> None:
    """e_g at the stage's ages. The grid is (programs, segments, warps of ages)."""
    program, segment = cuda.blockIdx.x, cuda.blockIdx.y
    step, blocks = cuda.blockIdx.z * WARP + cuda.threadIdx.x, (stage.replicas + BLOCK - 1) // BLOCK
    if step >= stage.ages:
        return
    total = squares = np.float64(0)
    for first in range(segment * length, min((segment + 1) * length, stage.replicas), BLOCK):
        at = ((program * blocks + first // BLOCK) * stage.ages + step) * BLOCK
        total += _row_total(errors, at, at + stage.replicas - first)
        squares += _row_squares(errors, at, at + stage.replicas - first)
    sums[segment, program, CURVE + stage.lived + step] = total
    if sums.shape[2] > CURVE + examples:
        sums[segment, program, CURVE + examples + stage.lived + step] = squares


def add_costs(count: int, length: int, costs: np.ndarray, sums: np.ndarray) -> None:
    """The costs' moments. The grid is (warps of programs, segments)."""
    program, segment = cuda.blockIdx.x * WARP + cuda.threadIdx.x, cuda.blockIdx.y
    if program >= sums.shape[1]:
        return
    own = program * ((count + BLOCK - 1) // BLOCK) * BLOCK
    all_plain = all_squares = all_products = 0.0
    for first in range(segment * length, min((segment + 1) * length, count), BLOCK):
        plain = squares = products = 0.0
        for replica in range(first, min(first + BLOCK, count)):
            cost = costs[own + replica]
            plain += cost
            squares += product(cost, cost)
            products += product(cost, costs[replica])
        all_plain += plain
        all_squares += squares
        all_products += products
    sums[segment, program, TOTAL] = all_plain
    sums[segment, program, SQUARES] = all_squares
    sums[segment, program, PRODUCTS] = all_products
    sums[segment, program, CLIPPED] = 0.0
    sums[segment, program, NEGATIVE] = 0.0
