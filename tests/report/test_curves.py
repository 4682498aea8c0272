import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.perceptron.pages.curves import predicted_curve
from gp_modulation.perceptron.words import ERROR_AGAINST_TIME
from gp_modulation.report.curves import Curve, curves_figure
from gp_modulation.scoring.score import Score

pytestmark = pytest.mark.filterwarnings("error")


def test_the_figure_draws_its_columns_on_log_axes():
    drawn = curves_figure([predicted_curve("hebb", gpm.predict("hebb"))], ERROR_AGAINST_TIME)
    (axes,) = drawn.figure.axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert axes.lines[0].get_ydata().tolist() == drawn.columns["error"]
    assert (drawn.columns["t"][-1], drawn.columns["error"][-1]) == pytest.approx(
        (100, 0.03969), 1e-3
    )


def test_a_long_life_is_thinned_and_keeps_its_ends():
    errors = 1 / np.arange(1, 10**6 + 1)
    curve = Curve.simulated("long", Score(0, 0, errors, 1), 10)
    assert len(curve.t) <= 300
    assert (curve.t[0], curve.t[-1]) == (0.1, 10**5)
    assert curve.error == pytest.approx(1 / (10 * curve.t))


def test_any_label_stays_text_even_without_a_curve(tmp_path):
    drawn = curves_figure([predicted_curve(r"_$\oops{$", gpm.predict("1/h"))], ERROR_AGAINST_TIME)
    drawn.save(tmp_path)
    assert "oops" in drawn.figure.legends[0].get_texts()[0].get_text()
