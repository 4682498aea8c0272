"""A mapping and a network's weights, arranged as the kernel reads them.

A network is one float32 row. For each block of hidden units it has a line for every input, one
for the hidden biases and one for every output; the output biases come last. A line is its
weights, then their momenta: α times the last change. Spare lanes hold 0. In memory a line's
last eight momenta come first, which aligns the wide vectors; checkpoints have them in order.
"""

from typing import NamedTuple

import numpy as np

from gp_modulation.backprop.blocks import LANES, UNITS
from gp_modulation.backprop.settings import Learning
from gp_modulation.numerics.simd import aligned_zeros
from gp_modulation.tables.mappings import Mapping

LINE = 2 * UNITS


class Layout(NamedTuple):
    """Where a network's weights and a mapping's patterns lie in the kernel's arrays."""

    active: np.ndarray
    """The inputs that are on, pattern after pattern."""
    starts: np.ndarray
    """Where each pattern begins in `active`, and where the last one ends."""
    signs: np.ndarray
    """(patterns, outputs and spare lanes): +1 for a target of 1, -1 for 0, and 0 if spare."""
    present: np.ndarray
    """1 for a hidden unit, 0 for a spare lane."""
    inputs: int
    hidden: int
    outputs: int
    blocks: int
    block_size: int
    size: int
    """The length of a network's row."""
    epochs: int
    cross_entropy: bool
    per_pattern: bool


def lay_out(mapping: Mapping, learning: Learning) -> Layout:
    inputs, outputs = mapping.inputs.shape[1], mapping.targets.shape[1]
    blocks, block_size = -(-learning.hidden // UNITS), (inputs + 1 + outputs) * LINE
    signs = np.pad(mapping.targets * np.float32(2) - 1, [(0, 0), (0, -outputs % LANES)])
    return Layout(
        active=np.nonzero(mapping.inputs)[1].astype(np.uint32),
        starts=np.cumsum([0, *mapping.inputs.sum(axis=1).tolist()]).astype(np.uint32),
        signs=np.ascontiguousarray(signs),
        present=(np.arange(blocks * UNITS) < learning.hidden).astype(np.float32),
        inputs=inputs,
        hidden=learning.hidden,
        outputs=outputs,
        blocks=blocks,
        block_size=block_size,
        size=blocks * block_size + 2 * signs.shape[1],
        epochs=learning.epochs,
        cross_entropy=learning.cost == "ce",
        per_pattern=learning.update == "pattern",
    )


def blank_networks(layout: Layout, count: int) -> np.ndarray:
    return aligned_zeros(count * layout.size).reshape(count, layout.size)


def roll_momenta(layout: Layout, networks: np.ndarray, places: int) -> np.ndarray:
    """A copy. `LANES` places lead from a checkpoint's order to the kernel's."""
    rolled = networks.copy()
    for at in range(UNITS, layout.blocks * layout.block_size, LINE):
        rolled[:, at : at + UNITS] = np.roll(networks[:, at : at + UNITS], places, axis=1)
    return rolled


def layers(layout: Layout, networks: np.ndarray) -> list[np.ndarray]:
    """The IH, HB, HO and OB weights, each as (networks, sending units, receiving units)."""
    count, end = len(networks), layout.blocks * layout.block_size
    lines = networks[:, :end].reshape(count, layout.blocks, -1, LINE)[..., :UNITS]
    lines = lines.swapaxes(1, 2).reshape(count, -1, layout.blocks * UNITS)[..., : layout.hidden]
    ih, hb, ho = np.split(lines, [layout.inputs, layout.inputs + 1], axis=1)
    return [ih, hb, ho.swapaxes(1, 2), networks[:, None, end : end + layout.outputs]]
