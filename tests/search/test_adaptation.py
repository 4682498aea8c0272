import numpy as np
import pytest

from gp_modulation.numerics.streams import derive_key
from gp_modulation.search.adaptation import Cloud, exp, next_cloud, normals


def test_its_random_numbers_are_standard_and_independent():
    draws = normals(derive_key(1, "test"), 4000, 3)
    assert np.allclose(draws.mean(axis=0), 0, atol=0.06)
    assert np.allclose(np.cov(draws.T), np.eye(3), atol=0.08)


def test_its_exp_is_close_enough_for_factors():
    powers = np.linspace(-15, 15, 31)
    assert exp(powers) == pytest.approx(np.exp(powers), rel=0.005) and exp(0) == 1


@pytest.mark.parametrize("turns", [True, False])
def test_a_cloud_follows_a_narrow_slanted_valley_only_if_it_turns(turns):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    bottom = np.array([3.0, -2, 1, 4])

    def costs(points):
        return (((points - bottom) @ axes * [1, 10, 100, 1000]) ** 2).sum(axis=1)

    cloud = Cloud.around_zero(4, 0.5)
    for generation in range(200):
        cloud = next_cloud(cloud, costs, derive_key(1, "test", generation))
        if not turns:
            cloud = cloud._replace(shape=np.eye(4))
    assert np.allclose(cloud.mean, bottom, atol=1e-3) == turns
