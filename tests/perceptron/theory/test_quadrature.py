import numpy as np
import pytest
from scipy.special import ndtr

from gp_modulation.perceptron.theory.equations import normal
from gp_modulation.perceptron.theory.quadrature import adaptive, graded


def integrate(function, width=1.0):
    return adaptive(lambda u: function(u)[None, None], width)


@pytest.mark.parametrize("width", [1, 1e-3, 1e-9])
def test_a_peak_is_found_however_narrow(width):
    def both_scales(u):
        return normal(u / width) / width + normal(u)

    nodes, weights = graded(width, 12)
    assert integrate(both_scales, width).values == pytest.approx(2, rel=1e-6)
    assert both_scales(nodes) @ weights == pytest.approx(2, rel=1e-4)


def test_a_jump_is_resolved_wherever_it_lies():
    for place in [*np.linspace(-2, 2, 41), 1e-3, 1.2001]:
        integral = integrate(lambda u, place=place: normal(u) * (u < place))
        assert integral.values == pytest.approx(ndtr(place), rel=5e-5)
        assert integral.trouble is None


def test_a_logarithm_converges_and_a_pole_is_located():
    logarithm = integrate(lambda u: normal(u) * np.log(np.abs(u)))
    assert logarithm.trouble is None
    assert logarithm.values == pytest.approx(-(np.euler_gamma + np.log(2)) / 2, rel=1e-4)
    assert integrate(lambda u: normal(u) / (u - 0.7) ** 2).trouble == pytest.approx(0.7)


def test_hints_spare_the_search_for_a_jump_and_do_no_harm_once_it_has_moved():
    calls = []

    def up_to(place):
        return lambda u: calls.append(u) or (normal(u) * (u < place))[None, None]

    hints = adaptive(up_to(0.3), 1).hints
    cold = len(calls)
    adaptive(up_to(0.3), 1, hints)
    assert len(calls) - cold == 1 < cold
    assert adaptive(up_to(-0.8), 1, hints).values == pytest.approx(ndtr(-0.8), rel=5e-5)
