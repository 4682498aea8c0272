"""A year in the life of many networks: train, then count the wrong outputs.

Only the lines of inputs that are on are touched. An epoch's order is known when it starts, so
each update also applies the momentum of the steps until that input is next on.
"""

import numpy as np

from gp_modulation.backprop.blocks import UNITS, zeros
from gp_modulation.backprop.genes import ALPHA, IW_HB, IW_HO, IW_IH, IW_OB
from gp_modulation.backprop.layout import LINE, Layout
from gp_modulation.backprop.passes import (
    SWEEP,
    Learner,
    compare,
    feed_back,
    feed_hidden,
    feed_outputs,
    push,
    squash,
)
from gp_modulation.numerics.jit import inline, kernel, loop, routine
from gp_modulation.numerics.simd import flush_denormals, is_set, restore_denormals
from gp_modulation.numerics.streams import below, open_stream, uniform

GROUP = 4
"""Each stage of a network's step waits for the one before, so this many networks take turns."""

# An output is wrong if over 0.2 from its target, and stuck if over 0.99. As net inputs toward
# the target, these are ln(0.8/0.2) and ln(0.01/0.99).
RIGHT, STUCK = 1.3862944, -4.5951199


@loop
def _initialise(layout: Layout, weights: np.ndarray, genes: np.ndarray, stream: np.ndarray) -> None:
    for block in range(layout.blocks):
        for line in range(layout.inputs + 1 + layout.outputs):
            gene = IW_IH if line < layout.inputs else IW_HB if line == layout.inputs else IW_HO
            at = block * layout.block_size + line * LINE
            for unit in range(min(UNITS, layout.hidden - block * UNITS)):
                weights[at + unit] = genes[gene] * (2 * uniform(stream) - 1)
    biases = layout.blocks * layout.block_size
    for unit in range(layout.outputs):
        weights[biases + unit] = genes[IW_OB] * (2 * uniform(stream) - 1)


@loop
def shuffle(order: np.ndarray, stream: np.ndarray) -> None:
    for end in range(len(order)):
        place = below(stream, end + 1)
        order[end] = order[place]
        order[place] = end


@routine
def _activities(units: int) -> np.ndarray:
    """A row for each member of a group, with room behind for a vector that overshoots."""
    return np.zeros(GROUP * units + SWEEP, np.float32)[: GROUP * units].reshape(GROUP, units)


@inline
def _learner(group: Learner, member: int) -> Learner:
    return Learner(
        group.weights[member],
        group.genes[member],
        group.hidden[member],
        group.outputs[member],
        group.deltas[member],
        group.waits[member],
        group.coasting[member],
    )


@loop
def _begin_epoch(
    layout: Layout, group: Learner, member: int, order: np.ndarray, next_on: np.ndarray
) -> None:
    learner = _learner(group, member)
    coasting = learner.coasting
    reach, decay = np.float32(0), np.float32(1)
    for wait in range(len(coasting)):
        coasting[wait, 0], coasting[wait, 1] = reach, decay
        if layout.per_pattern:  # otherwise nothing moves or fades, and the changes add up
            reach, decay = reach + decay, decay * learner.genes[ALPHA]
    for unit in range(layout.inputs):
        next_on[unit] = len(order)
    for step in range(len(order) - 1, -1, -1):
        for entry in range(layout.starts[order[step]], layout.starts[order[step] + 1]):
            learner.waits[entry] = next_on[layout.active[entry]] - step
            next_on[layout.active[entry]] = step
    for block in range(layout.blocks):
        for unit in range(layout.inputs):
            wait, line = next_on[unit], block * layout.block_size + unit * LINE
            push(learner.weights, line, zeros(), coasting[wait, 0], coasting[wait, 1])


@loop
def _apply_epoch(layout: Layout, weights: np.ndarray, alpha: float) -> None:
    biases, width = layout.blocks * layout.block_size, layout.signs.shape[1]
    for line in range(0, biases, LINE):
        push(weights, line, zeros(), np.float32(1), alpha)
    for at in range(biases, biases + width):
        weights[at] += weights[at + width]
        weights[at + width] *= alpha


@loop
def _train(layout: Layout, group: Learner, orders: np.ndarray, halt: np.ndarray) -> None:
    members = range(len(group.weights))
    for step in range(orders.shape[1]):
        if is_set(halt):
            return
        for member in members:
            feed_hidden(layout, _learner(group, member), orders[member, step])
        squash(group.hidden)
        for member in members:
            feed_outputs(layout, _learner(group, member), orders[member, step])
        squash(group.outputs)
        for member in members:
            compare(layout, _learner(group, member), orders[member, step])
        for member in members:
            feed_back(layout, _learner(group, member), orders[member, step])


@loop
def _test(layout: Layout, group: Learner, counts: np.ndarray, halt: np.ndarray) -> None:
    members = range(len(group.weights))
    for pattern in range(len(layout.signs)):
        if is_set(halt):
            return
        for member in members:
            feed_hidden(layout, _learner(group, member), pattern)
        squash(group.hidden)
        for member in members:
            feed_outputs(layout, _learner(group, member), pattern)
            wrong = stuck = 0
            for unit in range(layout.outputs):
                margin = group.outputs[member, unit]
                wrong += not margin >= RIGHT  # NaN is wrong
                stuck += margin < STUCK
            counts[member, 0] += wrong
            counts[member, 1] += stuck


@kernel
def live(
    layout: Layout,
    genes: np.ndarray,
    ages: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    key: np.uint64,
    first_slot: int,
    halt: np.ndarray,
) -> np.ndarray:
    """Each network's wrong and stuck outputs after one more year, as (networks, 2).

    The weights go from `before` to `after`, which must be blank. At age 0 they are drawn afresh.
    """
    mode = flush_denormals()
    patterns, width = layout.signs.shape
    counts = np.zeros((len(genes), 2), np.int64)
    hidden, outputs = _activities(layout.blocks * UNITS), _activities(layout.outputs)
    deltas = np.empty((GROUP, width), np.float32)
    waits = np.empty((GROUP, len(layout.active)), np.uint32)
    coasting = np.empty((GROUP, patterns + 1, 2), np.float32)
    orders = np.empty((GROUP, patterns), np.uint32)
    next_on = np.empty(layout.inputs, np.uint32)
    streams = np.empty((GROUP, 2), np.uint64)
    for first in range(0, len(genes), GROUP):
        end = min(first + GROUP, len(genes))
        group = Learner(
            after[first:end], genes[first:end], hidden, outputs, deltas, waits, coasting
        )
        for member, network in enumerate(range(first, end)):
            streams[member, 0], streams[member, 1] = open_stream(key, first_slot + network)
            if ages[network] == 0:
                _initialise(layout, after[network], genes[network], streams[member])
            else:
                for at in range(layout.size):
                    after[network, at] = before[network, at]
        for _ in range(layout.epochs):
            if is_set(halt):
                break
            for member in range(end - first):
                shuffle(orders[member], streams[member])
                _begin_epoch(layout, group, member, orders[member], next_on)
            _train(layout, group, orders, halt)
            if not layout.per_pattern:
                for network in range(first, end):
                    _apply_epoch(layout, after[network], genes[network, ALPHA])
        _test(layout, group, counts[first:end], halt)
        if is_set(halt):
            break
    restore_denormals(mode)
    return counts
