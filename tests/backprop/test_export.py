import numpy as np
import pytest

from gp_modulation.backprop import reference
from gp_modulation.backprop.export import python_module
from gp_modulation.backprop.genes import LAYERS, NAMES, genotype
from gp_modulation.backprop.settings import Learning
from gp_modulation.tables.mappings import what

GENES = {name: (place + 1) / 64 for place, name in enumerate(NAMES)}


@pytest.mark.parametrize("cost", ["sse", "ce"])
@pytest.mark.parametrize("update", ["pattern", "epoch"])
def test_the_exported_module_trains_as_the_reference_does(cost, update):
    learning, mapping, module = Learning(cost=cost, update=update, hidden=7), what(), {}
    exec(python_module(learning, GENES), module)
    weights, changes = module["new_network"](25, 9, np.random.default_rng(0))
    assert all(np.abs(weights[layer]).max() <= GENES[f"iw_{layer}"] for layer in LAYERS)
    start = [np.array(weights[layer], ndmin=3) for layer in LAYERS]
    networks = reference.Networks(
        genotype(GENES)[None].astype(float), start, [0 * w for w in start]
    )
    for seed in (1, 2):
        ours, theirs = np.random.default_rng(seed), np.random.default_rng(seed)
        module["train_epoch"](weights, changes, mapping.inputs, mapping.targets, ours)
        reference.train(networks, mapping, learning, theirs.permutation(81)[None])
    for layer, expected in zip(LAYERS, networks.weights, strict=True):
        assert weights[layer].ravel() == pytest.approx(expected.ravel())
