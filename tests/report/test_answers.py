"""A run ends with words that agree with its figures."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import gp_modulation as gpm
from gp_modulation.analysis.ancestry import largest_jumps
from gp_modulation.report.verdicts import comparison
from tests.problems import sources
from tests.support import SMALL, flags


@pytest.mark.parametrize(
    ("gap", "error", "words"),
    [
        (0.11, 0.001, "falls short of it: its cost is 11.0% higher"),
        (0.015, 0.001, "comes close to it: its cost is 1.5% higher"),
        (0.005, 0.001, "is about as good as it: its cost is 0.5% higher"),
        (0.001, 0.001, "is as good as it"),
        (-0.2, 0.001, "beats it: its cost is 20.0% lower"),
        (-0.2, 0.15, "cannot be told from it"),
    ],
)
def test_a_gap_is_put_into_words(gap, error, words):
    assert comparison(gap, error, "it").startswith(words)


def test_the_formula_the_error_rate_and_the_next_command_can_be_used_as_printed(gpmod):
    start = {"evolution.start_from": '["sqrt(h - 1.2345678912 * sigma_B)"]'}
    alone = start | {"evolution.population": 1, "final.report_replicas": 16_384}
    out = gpmod("run", "paper", *flags(SMALL | alone), "--out", "my run").out
    (formula,) = re.findall(r"^    F = (.*)", out, re.MULTILINE)
    assert formula.startswith("√|h − 1") and not re.search(r"\d{6}", formula)

    score = gpm.evaluate(formula)
    result = json.loads(Path("my run/result.json").read_text())
    assert score.fitness == pytest.approx(result["fitness"], rel=0.01)
    (rate,) = re.findall(r"gets ([\d.]+)% of new examples wrong", out)
    mean_error = np.average(score.curve, weights=np.arange(1, 101))
    assert float(rate) / 100 == pytest.approx(mean_error, abs=0.002)
    command = out.partition("Next, try:\n")[2].splitlines()[0]
    assert shlex.split(command, comments=True) == ["gpmod", "report", "my run"]


def test_a_problem_is_explained_by_its_docstring_and_compared_with_what_is_known(gpmod):
    about = '    """It finds a mean.\n\n    W is the squared length\n    """\n    size: int'
    sources.write("    size: int", about)
    out = gpmod("run", "mean.py", *flags(sources.SMALL)).out
    assert out.splitlines()[0].endswith("It finds a mean.")
    assert "the known program, 'average', with its numbers tuned" in out
    assert "where W is the squared length" in out
    assert "\n    rate = " in out and "\n    move = " in out


def test_only_real_falls_of_the_record_cost_are_jumps():
    assert largest_jumps([100, 120, 80, 90, 79.99, 81, 40]) == [2, 6]
    assert len(largest_jumps(100 * 0.9 ** np.arange(50))) == 5


def test_a_committees_symbols_are_those_of_one_unit(gpmod):
    alone = {"evolution.population": 1, "evolution.generations": 1, "evolution.scheme": "paper"}
    changes = SMALL | alone | {"evolution.start_from": '["exp(-0.3 * sigma_B * (h + h3 + h2))"]'}
    out = gpmod("run", "committee", *flags(changes), "--out", "run").out
    assert "S / (N/3)" in out and "whose sign is its vote" in out
    assert out.index("h = J") < out.index("h2 is") < out.index("h3 is")
