import numpy as np
import pytest
from scipy import special

from gp_modulation.language.operators import mills
from gp_modulation.numerics import elementary
from gp_modulation.numerics.jit import kernel
from gp_modulation.numerics.simd import load, sqrt, store

WIDTH = 4
COUNT = 20_000


@kernel
def tabulate(x, out):
    for i in range(0, len(x), WIDTH):
        v = load(x, i, WIDTH)
        cos, sin = elementary.circle(v)
        store(out[0], i, elementary.exp(v))
        store(out[1], i, elementary.expm1(v))
        store(out[2], i, elementary.log(v))
        store(out[3], i, elementary.tanh(v))
        store(out[4], i, elementary.cdf(v))
        store(out[5], i, elementary.mills(v))
        store(out[6], i, elementary.half_turns(v, sqrt((1 - v) * (1 + v))))
        store(out[7], i, cos)
        store(out[8], i, sin)


def table(x):
    out = np.empty((9, len(x)), np.float32)
    tabulate(x, out)
    return out


@pytest.mark.parametrize(
    ("row", "exact", "points", "relative", "absolute"),
    [
        (0, np.exp, np.linspace(-87, 87, COUNT), 1e-6, 0),
        (1, np.expm1, -np.geomspace(1e-12, 80, COUNT), 2e-6, 0),
        (2, np.log, np.geomspace(1e-30, 1e30, COUNT), 1e-6, 0),
        (3, np.tanh, np.linspace(-50, 50, COUNT), 2e-6, 0),
        (4, special.ndtr, np.linspace(-12, 40, COUNT), 1e-5, 0),
        (5, mills, np.linspace(-12, 12, COUNT), 1e-5, 0),
        (5, mills, -np.geomspace(1, 1e30, COUNT), 1e-6, 0),
        (6, lambda x: np.arccos(x) / np.pi, np.linspace(-1, 1, COUNT), 2e-6, 0),
        (7, lambda x: -np.cos(2 * np.pi * x), np.linspace(0, 1, COUNT), 0, 3e-6),
        (8, lambda x: -np.sin(2 * np.pi * x), np.linspace(0, 1, COUNT), 0, 3e-6),
    ],
)
def test_functions_match_the_libraries(row, exact, points, relative, absolute):
    x = points.astype(np.float32)
    np.testing.assert_allclose(table(x)[row], exact(x.astype(float)), relative, absolute)


def test_nan_of_either_sign_stays_nan():
    assert np.isnan(table(np.array([np.nan, -np.nan] * 2, np.float32))).all()
