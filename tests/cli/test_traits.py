from pathlib import Path

import numpy as np
import pytest

from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.lesions import QUICK, lesion
from gp_modulation.perceptron.analysis.transfer import recovery
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import NAMED_RULES, perceptron_rule
from gp_modulation.perceptron.task import Task

CONTROLS = {
    "hebb": (False, False),
    "1 + 0 * (sigma_B * h) * dot(J, J)": (False, False),
    "exp(sigma_B * sigma_B + dot(J, J) / (2 * dot(J, J)))": (False, False),
    "adatron": (True, False),
    "abs(dot(J, S)) * (1 - sigma_B * sigma_J) / 2": (True, False),
    "(abs (- h sigma_B))": (True, False),
    "abs(dot(J, S) / |J| - sigma_B)": (True, False),
    "(exp (* -0.25 (* (* h h) (dot J J))))": (False, True),
    "exp(-0.25 * dot(J, S)^2)": (False, True),
    "variational": (True, True),
    f"100 * ({NAMED_RULES['variational'].replace('dot(J, J)', 'dot(J, J) / 1e4')})": (True, True),
}


def test_the_controls_come_out_right_however_they_are_spelt(gpmod):
    rows = gpmod("traits", *CONTROLS, "--json").json
    assert {row["rule"]: (row["surprise"], row["performance"]) for row in rows} == CONTROLS
    assert rows[-1]["performance_ratio"] == pytest.approx(rows[-2]["performance_ratio"], abs=0.01)


def test_the_quick_lesions_of_a_census_agree():
    found = lesion(
        list(map(perceptron_rule, CONTROLS)), Evaluator(Task(), Team(1)), np.uint64(1), QUICK
    )
    assert [(f.uses("surprise"), f.uses("performance")) for f in found] == list(CONTROLS.values())


def test_hebb_perseveres_under_a_new_teacher(gpmod):
    scores = recovery(perceptron_rule("variational"), Task(), np.uint64(1), Team(1)).scores
    assert all(score.curve[100] > 0.4 > score.curve[99] for score in scores.values())
    assert scores["hebb"].curve[-1] > 2 * scores["informed"].curve[-1]
    assert gpmod("traits", "variational", "--plot", "recovery.png").status == 0
    assert Path("recovery.png").read_bytes().startswith(b"\x89PNG")
