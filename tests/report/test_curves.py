import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.evolution.curves import Curve, over_seeds
from gp_modulation.evolution.learner import Axes
from gp_modulation.perceptron.pages.curves import predicted_curve
from gp_modulation.perceptron.words import ERROR_AGAINST_TIME
from gp_modulation.report.curves import curves_figure
from gp_modulation.scoring.score import Measure, Score

pytestmark = pytest.mark.filterwarnings("error")


def test_the_figure_draws_its_columns_on_log_axes():
    drawn = curves_figure([predicted_curve("hebb", gpm.predict("hebb"))], ERROR_AGAINST_TIME)
    (axes,) = drawn.figure.axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    t, errors = (
        drawn.columns[f] for f in ("examples seen per input", "error rate on new examples")
    )
    assert axes.lines[0].get_ydata().tolist() == errors
    assert (t[-1], errors[-1]) == pytest.approx((100, 0.03969), 1e-3)


def test_each_curve_has_a_band_of_the_standard_error_in_its_data():
    t = np.arange(1.0, 4)
    measures = {"mean loss": Measure(-t, t / 2)}
    drawn = curves_figure([Curve("a", t, Measure(t, t / 10), measures=measures)], Axes())
    for axes, name in zip(drawn.figure.axes, ["mean loss", "mean loss (measure)"], strict=True):
        mean, error = (np.array(drawn.columns[k]) for k in (name, f"standard error of {name}"))
        heights = axes.collections[0].get_paths()[0].vertices[:, 1]
        assert set(heights) == {*(mean - error), *(mean + error)}


def test_a_mean_over_seeds_ends_with_the_shortest_of_them():
    short, long = (Curve.exact("", np.arange(1.0, n), np.full(n - 1, n)) for n in (3, 5))
    assert np.array(over_seeds("both", [short, long]).loss).tolist() == [[4, 4], [1, 1]]


def test_a_long_life_is_thinned_and_keeps_its_ends():
    errors = 1 / np.arange(1, 10**6 + 1)
    curve = Curve.simulated("long", Score(0, 0, errors, 1, curve_error=errors / 2), 10)
    assert len(curve.t) <= 300
    assert (curve.t[0], curve.t[-1]) == (0.1, 10**5)
    assert curve.loss.curve == pytest.approx(1 / (10 * curve.t))
    assert curve.loss.curve_error == pytest.approx(curve.loss.curve / 2)


def test_any_label_stays_text_even_without_a_curve():
    drawn = curves_figure([predicted_curve(r"_$\oops{$", gpm.predict("1/h"))], ERROR_AGAINST_TIME)
    drawn.drawn("svg")
    assert "oops" in drawn.figure.legends[0].get_texts()[0].get_text()


def test_seeds_that_share_their_data_keep_its_error():
    same = [Curve("", np.ones(1), Measure(np.ones(1), np.full(1, 0.5)))] * 3
    errors = [over_seeds("", same, shared).loss.curve_error[0] for shared in (False, True)]
    assert errors == [0, 0.5]
