import numba
import numpy as np
import pytest

from gp_modulation.classifier.scales import Scales, adapt, observe


@numba.njit
def follow(scales, rows, age, J, C):
    for count, row in enumerate(rows):
        if observe(scales, row, age + count + 1):
            adapt(scales, age + count + 1, J, C)


def posterior(rows, targets):
    """Of linear regression with normal noise, which Bayes' rule solves exactly."""
    C = np.linalg.inv(np.eye(rows.shape[1]) + rows.T @ rows)
    return C @ rows.T @ targets, C


def test_a_new_unit_gives_the_student_that_it_would_have_given_from_birth():
    random, scales = np.random.default_rng(0), Scales.as_given(3)
    rows, targets = random.normal(5, 3, size=(32, 3)), random.normal(size=32)
    follow(scales, rows, 0, np.zeros(4), np.eye(4))

    def seen():
        return np.column_stack([(rows - scales.centre) * scales.gain, np.ones(32)])

    J, C = posterior(seen(), targets)
    wild = np.array([[500.0, 5.0, -80.0]])
    follow(scales, wild, 32, J, C)
    spreads = np.vstack([rows, wild]).std(axis=0)
    assert 1 / scales.gain == pytest.approx([spreads[0], rows[:, 1].std(), spreads[2]])
    assert all(map(np.allclose, (J, C), posterior(seen(), targets)))
