import numpy as np
import pytest

from gp_modulation.backprop.genes import genotype
from gp_modulation.backprop.reference import Networks, descent, forward, update

X = np.array([[[0.0, 1, 1], [1, 0, 1], [1, 1, 0]]])
T = np.array([[[1, 0], [0, 0], [0, 1]]], bool)
COSTS = {
    "sse": lambda o: ((T - o) ** 2).sum() / 2,
    "ce": lambda o: -np.log(np.where(T, o, 1 - o)).sum(),
}


def network(**genes):
    shapes = (3, 4), (1, 4), (4, 2), (1, 2)
    weights = [np.random.default_rng(0).normal(size=(1, *shape)) for shape in shapes]
    return Networks(genotype(genes)[None].astype(float), weights, [0 * w for w in weights])


def gap_to_finite_differences(networks, cost):
    gaps = []
    for weights, step in zip(networks.weights, descent(networks, X, T, cost), strict=True):
        for index in np.ndindex(weights.shape):
            values = []
            for nudge in (1e-6, -2e-6, 1e-6):
                weights[index] += nudge
                values.append(COSTS[cost](forward(networks, X)[1]))
            gaps.append(abs(step[index] + (values[0] - values[1]) / 2e-6))
    return max(gaps)


@pytest.mark.parametrize("cost", COSTS)
def test_without_offsets_the_step_is_minus_the_gradient(cost):
    assert gap_to_finite_differences(network(), cost) < 1e-7


@pytest.mark.parametrize("offset", ["spo1", "spo2", "toff"])
def test_with_an_offset_it_is_not(offset):
    assert gap_to_finite_differences(network(**{offset: 0.1}), "sse") > 1e-3


def test_an_output_beyond_its_offset_target_is_left_alone():
    networks = network(toff=0.1, spo2=1)
    networks.weights[2][:] = 0
    networks.weights[3][:] = [2.3, -2.1]  # outputs of 0.909 and 0.109, for targets of 1 and 0
    beyond, short = descent(networks, X[:, :1], T[:, :1], "sse")[3].ravel()
    assert beyond == 0 > short


def test_squared_error_with_a_large_spo2_is_cross_entropy_times_spo2():
    pairs = descent(network(spo2=1e4), X, T, "sse"), descent(network(), X, T, "ce")
    for squared, cross in zip(*pairs, strict=True):
        assert squared / 1e4 == pytest.approx(cross, abs=1e-4)


def test_a_change_is_the_rate_times_the_step_plus_alpha_times_the_last_change():
    networks = network(eta_ho=2, alpha=0.5)
    networks.changes[2] += 1
    expected = networks.weights[2] + 2 * descent(networks, X, T, "ce")[2] + 0.5
    update(networks, X, T, "ce")
    assert networks.weights[2] == pytest.approx(expected)
