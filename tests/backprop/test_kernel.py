import numpy as np
import pytest

from gp_modulation.backprop import reference
from gp_modulation.backprop.genes import ALPHA, NAMES, genotype
from gp_modulation.backprop.kernel import live, shuffle
from gp_modulation.backprop.layout import blank_networks, lay_out, layers
from gp_modulation.backprop.settings import Learning
from gp_modulation.numerics.jit import kernel
from gp_modulation.numerics.streams import open_stream
from gp_modulation.tables.mappings import Mapping, quasireg, what

GO = np.zeros(1, np.uint8)
KEY = np.uint64(7)


@kernel
def epoch_orders(key, networks, epochs, patterns):
    """The orders that networks past their first year draw."""
    orders = np.empty((epochs, networks, patterns), np.uint32)
    for slot in range(networks):
        stream = open_stream(key, slot)
        for epoch in range(epochs):
            shuffle(orders[epoch, slot], stream)
    return orders


def random_mapping(patterns, inputs, outputs):
    bits = np.random.default_rng(0).random((patterns, inputs + outputs)) < 0.4
    bits[0, :inputs] = bits[:, 0] = False  # a pattern with nothing on, and an input never on
    return Mapping(bits[:, :inputs], bits[:, inputs:])


def gentle_genes(count, scale=1.0):
    """All different, and with rates at which rounding errors do not grow."""
    tops = [1, 2, 0.5, 1.5, *np.multiply([0.3, 0.2, 0.05, 0.1], scale), 0.9, 0.1, 0.3, 0.2, 1]
    chance = np.random.default_rng(1).uniform(0.3, 1, (count, 16))
    return (genotype(dict(zip(NAMES, tops, strict=True))) * chance).astype(np.float32)


def year(layout, genes, weights=None, first_slot=0, halt=GO):
    ages = np.full(len(genes), int(weights is not None))
    after = blank_networks(layout, len(genes))
    before = after if weights is None else weights
    return after, live(layout, genes, ages, before, after, KEY, first_slot, halt)


def newborn(layout, genes):
    return year(layout._replace(epochs=0), genes)[0]


def both_ways(mapping, learning, genes, reference_genes):
    """Three years by the kernel, and by the reference from the same weights and orders."""
    layout = lay_out(mapping, learning)
    weights = newborn(layout, genes)
    start = [layer.astype(float) for layer in layers(layout, weights)]
    networks = reference.Networks(reference_genes.astype(float), start, [0 * w for w in start])
    for _ in range(3):
        weights, counts = year(layout, genes, weights)
        for orders in epoch_orders(KEY, len(genes), learning.epochs, len(mapping.inputs)):
            reference.train(networks, mapping, learning, orders)
    pairs = zip(layers(layout, weights), networks.weights, strict=True)
    gap = max(np.abs(ours - theirs).max() for ours, theirs in pairs)
    return gap, counts, reference.misses(networks, mapping)


@pytest.mark.parametrize("cost", ["sse", "ce"])
@pytest.mark.parametrize("update", ["pattern", "epoch"])
@pytest.mark.parametrize(
    ("mapping", "hidden"),
    [
        (what(), 36),
        (quasireg(0), 36),
        (random_mapping(1, 2, 1), 1),
        (random_mapping(20, 70, 17), 81),
        (random_mapping(33, 5, 8), 40),
    ],
)
def test_the_kernel_follows_the_reference(mapping, hidden, cost, update):
    genes = gentle_genes(7, scale=1 if update == "pattern" else 0.2)
    learning = Learning(cost=cost, update=update, hidden=hidden)
    gap, counts, misses = both_ways(mapping, learning, genes, genes)
    assert gap < 1e-3
    assert np.abs(counts[:, 0] - (misses > 0.2).sum(axis=(1, 2))).max() <= 1


@pytest.mark.parametrize("name", NAMES[4:-1])
def test_the_comparison_notices_a_small_error_in_any_gene(name):
    genes = gentle_genes(7)
    wrong = genes.copy()
    wrong[:, NAMES.index(name)] *= 1.05
    assert both_ways(what(), Learning(), genes, wrong)[0] > 3e-3


def test_stuck_outputs_are_those_wrong_by_over_99_hundredths():
    genes = np.tile(genotype({"iw_ih": 3, "iw_ho": 3}), (5, 1))
    _, counts, misses = both_ways(what(), Learning(), genes, genes)
    assert counts[:, 1].min() > 0
    assert counts[:, 1].tolist() == (misses > 0.99).sum(axis=(1, 2)).tolist()


def test_initial_weights_fill_each_layers_own_range():
    layout = lay_out(what(), Learning())
    ranges = {"iw_ih": 1, "iw_hb": 2, "iw_ho": 3, "iw_ob": 4}
    weights = newborn(layout, np.tile(genotype(ranges), (200, 1)))
    for layer, size in zip(layers(layout, weights), ranges.values(), strict=True):
        quartiles = np.quantile(layer, [0, 0.25, 0.5, 0.75, 1]) / size
        assert quartiles == pytest.approx([-1, -0.5, 0, 0.5, 1], abs=0.07)


def test_every_order_of_the_patterns_is_as_likely():
    _, counts = np.unique(epoch_orders(KEY, 3000, 2, 3).reshape(-1, 3), axis=0, return_counts=True)
    assert counts == pytest.approx([1000] * 6, abs=120)


def test_a_network_does_not_depend_on_its_neighbours_even_if_they_overflow():
    layout, genes = lay_out(what(), Learning()), gentle_genes(6)
    weights = newborn(layout, genes)
    weights[[2, 4]] = np.nan
    together, counts = year(layout, genes, weights)
    alone, alone_counts = year(layout, genes[3:4], weights[3:4], first_slot=3)
    assert together[3].tobytes() == alone[0].tobytes()
    assert counts[3].tolist() == alone_counts[0].tolist()
    assert counts[2, 0] == 81 * 9


def test_tiny_genes_leave_no_denormals_and_the_callers_arithmetic_alone():
    layout, genes = lay_out(what(), Learning()), gentle_genes(4) * np.float32(1e-12)
    genes[:, ALPHA] = [1e-12, 1e-6, 1e-3, 0.1]
    weights = np.abs(year(layout, genes)[0])
    assert weights[weights > 0].min() >= np.finfo(np.float32).tiny
    assert np.float32(1e-30) * np.float32(1e-10) > 0


def test_a_halt_cuts_training_short():
    layout, genes = lay_out(what(), Learning()), gentle_genes(4)
    halted, _ = year(layout, genes, halt=np.ones(1, np.uint8))
    assert np.array_equal(halted, newborn(layout, genes))
