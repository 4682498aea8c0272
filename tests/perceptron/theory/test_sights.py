import numpy as np
import pytest

from gp_modulation.common.errors import Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.perceptron.theory.quadrature import gauss
from gp_modulation.perceptron.theory.sights import costs, restricted_optima


def test_the_search_prices_rules_as_the_full_equations_do():
    side = np.append(0, np.geomspace(0.03, 7, 9))
    u, weights = gauss(np.union1d(-side, side), 4)
    hebb, perceptron = costs(np.array([np.ones_like(u), u < 0]), u, weights)
    assert (hebb, perceptron) == pytest.approx((262.36, 366.05), rel=1e-3)


def test_a_halt_stops_the_search():
    with pytest.raises(Stopped):
        restricted_optima(Halt(bytearray([15])))
