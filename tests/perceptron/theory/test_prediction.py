import numpy as np
import pytest
from scipy.integrate import quad

from gp_modulation.common.errors import InputError, Stopped
from gp_modulation.parallel.halt import Halt
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.theory import history
from gp_modulation.perceptron.theory.environment import Environment
from gp_modulation.perceptron.theory.prediction import TIMES, predict
from tests.support import random_programs
from validation import theory as known


def of(rule, times=TIMES, **keys):
    return predict(perceptron_rule(rule), Environment(**keys), times)


def hebb(t):
    return np.arctan(np.sqrt(np.pi / (2 * t))) / np.pi


@pytest.mark.parametrize("topic", [known.curves, known.environments])
def test_the_known_values_are_met(topic):
    assert [claim for claim in topic() if not claim[-1]] == []


def test_hebbs_curve_and_cost_are_its_closed_form_at_times_in_any_order():
    times = np.array([30, 1e-3, 1e6, 30])
    prediction = of("hebb", times, start_length=1e-9)
    assert prediction.error == pytest.approx(hebb(times), rel=1e-4)
    assert prediction.cost == pytest.approx(quad(lambda t: t * hebb(t), 0, 1e6)[0], rel=1e-4)


def test_a_rule_that_skips_one_label_follows_hebb_at_half_the_pace():
    assert of("(+ 1 sigma_B)").error == pytest.approx(hebb(np.array(TIMES) / 2), rel=1e-4)


def test_a_program_gets_the_dimension_for_the_square_of_the_example():
    rule = "step(dot(S, S) - 20)"
    assert of(rule, dimension=21).error[-1] < 0.05
    assert of(rule, dimension=19).error[-1] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("rule", "words", "last"),
    [
        ("0", "never learns", 0.5),
        ("sigma_B", "never learns", 0.5),
        ("-1", "never learns", 1 - hebb(100)),
        ("100 * dot(J, J)", "diverges: |J| grows", 0.5),
        ("1e300 * (1e300 * h)", "diverges: |J| grows", 0.5),
        ("-sigma_B * dot(J, S)", "diverges: |J| shrinks", 0.5),
    ],
)
def test_a_rule_that_fails_says_how(rule, words, last):
    prediction = of(rule)
    assert words in prediction.statement
    assert prediction.error[-1] == pytest.approx(last, rel=1e-4)


def test_under_drift_hebb_forgets_and_the_optimum_levels_off():
    assert "forgets" in of("hebb", drift=0.01).statement
    prediction = predict("optimal", Environment(drift=0.01))
    assert (prediction.exponent, prediction.statement[:10]) == (0, "levels off")


def test_a_lasting_pole_gives_its_place_and_no_curve():
    prediction = of("1 / (sigma_B * h - 0.5)")
    assert (len(prediction.error), prediction.cost) == (0, None)
    assert "pole" in prediction.statement
    assert "σ_B·h = 0.5," in prediction.statement


def test_a_pole_at_birth_alone_throws_the_student_past_it():
    prediction = of("1 + step(0.0004 - dot(J, J)) / h")
    assert prediction.error == pytest.approx(hebb(np.array(TIMES)), rel=1e-3)


def test_the_limit_on_work_ends_a_curve_and_keeps_its_start(monkeypatch):
    monkeypatch.setattr(history, "MAX_EFFORT", 10**7)
    prediction = of("hebb", [1e-8, 1e9])
    assert prediction.t.tolist() == [1e-8]
    assert "limit on work" in prediction.statement


@pytest.mark.filterwarnings("error")
def test_random_programs_give_finite_curves(monkeypatch):
    monkeypatch.setattr(history, "MAX_EFFORT", 3 * 10**8)
    for program in random_programs(25, 4):
        prediction = predict(program, Environment())
        assert ((prediction.error > 0) & (prediction.error <= 1)).all()
        assert "nan" not in repr(prediction)


def test_a_halt_stops_it():
    with pytest.raises(Stopped):
        predict("optimal", Environment(), halt=Halt(bytearray([15])))


@pytest.mark.parametrize("times", [[], [-1], [np.nan], [1e10], [[1, 2]], ["soon"]])
def test_bad_times_are_refused(times):
    with pytest.raises(InputError, match="times"):
        of("hebb", times)
