"""One pattern's way through one network, forward and back."""

from typing import NamedTuple

import numpy as np

from gp_modulation.backprop.blocks import (
    LANES,
    UNITS,
    Block,
    block_total,
    read,
    read_momenta,
    write,
    write_momenta,
    zeros,
)
from gp_modulation.backprop.genes import ETA_HB, ETA_HO, ETA_IH, ETA_OB, SPO1, SPO2, TOFF
from gp_modulation.backprop.layout import LINE, Layout
from gp_modulation.numerics.elementary import exp
from gp_modulation.numerics.jit import inline
from gp_modulation.numerics.simd import load, maximum, minimum, store, where

SWEEP = 32
"""`squash` takes this many values at a time, so that several long chains of arithmetic overlap."""
SATURATED = 60


class Learner(NamedTuple):
    """A network in training, and its working memory."""

    weights: np.ndarray
    genes: np.ndarray
    hidden: np.ndarray
    """Minus the hidden units' net inputs, which `squash` turns into their activities."""
    outputs: np.ndarray
    """The outputs' net inputs toward their targets, which `squash` turns into |t - o|."""
    deltas: np.ndarray
    waits: np.ndarray
    """For each entry of `Layout.active`, the steps until that input is next on."""
    coasting: np.ndarray
    """For a wait of k steps, 1 + α + … + α^(k-1) and α^k."""


@inline
def squash(values: np.ndarray) -> None:
    """Replace each x by 1/(1 + e^x). The array's memory must reach to a multiple of `SWEEP`."""
    for at in range(0, values.size, SWEEP):
        x = minimum(SATURATED, maximum(-SATURATED, load(values, at, SWEEP)))
        store(values, at, 1 / (1 + exp(x)))


@inline
def push(weights: np.ndarray, line: int, impulse: Block, reach: float, decay: float) -> None:
    """Apply a change, with all that momentum adds until the line is next read."""
    change = read_momenta(weights, line + UNITS) + impulse
    write(weights, line, read(weights, line) + change * reach)
    write_momenta(weights, line + UNITS, change * decay)


@inline
def feed_hidden(layout: Layout, learner: Learner, pattern: int) -> None:
    for block in range(layout.blocks):
        base = block * layout.block_size
        net = zeros() - read(learner.weights, base + layout.inputs * LINE)
        for entry in range(layout.starts[pattern], layout.starts[pattern + 1]):
            net = net - read(learner.weights, base + layout.active[entry] * LINE)
        write(learner.hidden, block * UNITS, net)


@inline
def feed_outputs(layout: Layout, learner: Learner, pattern: int) -> None:
    weights, outputs, signs = learner.weights, learner.outputs, layout.signs[pattern]
    biases = weights[layout.blocks * layout.block_size :]
    for block in range(layout.blocks):
        first = block * layout.block_size + (layout.inputs + 1) * LINE
        h = read(learner.hidden, block * UNITS)
        for unit in range(layout.outputs):
            so_far = outputs[unit] if block else signs[unit] * biases[unit]
            share = block_total(h * read(weights, first + unit * LINE))
            outputs[unit] = so_far + signs[unit] * share


@inline
def compare(layout: Layout, learner: Learner, pattern: int) -> None:
    """Find the outputs' deltas, and update their biases."""
    genes, width = learner.genes, layout.signs.shape[1]
    biases = layout.blocks * layout.block_size
    reach, decay = learner.coasting[1, 0], learner.coasting[1, 1]
    for unit in range(0, width, LANES):
        sign = load(layout.signs, pattern * width + unit, LANES)
        # Spare lanes read the next network's outputs, which may be NaN.
        miss = where(abs(sign) > 0, load(learner.outputs, unit, LANES), 0)
        delta = sign * maximum(0, miss - genes[TOFF])
        if not layout.cross_entropy:
            delta *= miss * (1 - miss) + genes[SPO2]
        store(learner.deltas, unit, delta)
        weights, at = learner.weights, biases + unit
        change = load(weights, at + width, LANES) + delta * genes[ETA_OB]
        store(weights, at, load(weights, at, LANES) + change * reach)
        store(weights, at + width, change * decay)


@inline
def feed_back(layout: Layout, learner: Learner, pattern: int) -> None:
    genes, weights, coasting = learner.genes, learner.weights, learner.coasting
    reach, decay = coasting[1, 0], coasting[1, 1]
    for block in range(layout.blocks):
        base = block * layout.block_size
        biases = base + layout.inputs * LINE
        present = read(layout.present, block * UNITS)
        scaled, blame = read(learner.hidden, block * UNITS) * present * genes[ETA_HO], zeros()
        for unit in range(layout.outputs):
            delta, line = learner.deltas[unit], biases + (unit + 1) * LINE
            blame = blame + read(weights, line) * delta
            push(weights, line, scaled * delta, reach, decay)
        h = read(learner.hidden, block * UNITS)
        blame = blame * (h - h * h + genes[SPO1])
        push(weights, biases, blame * genes[ETA_HB], reach, decay)
        impulse = blame * genes[ETA_IH]
        for entry in range(layout.starts[pattern], layout.starts[pattern + 1]):
            wait, line = learner.waits[entry], base + layout.active[entry] * LINE
            push(weights, line, impulse, coasting[wait, 0], coasting[wait, 1])
