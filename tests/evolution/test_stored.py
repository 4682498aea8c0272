from itertools import pairwise

import numpy as np
import pytest

import gp_modulation
from gp_modulation.analysis.ancestry import ancestors, changed_branch
from gp_modulation.api.questions import stored_run
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.analysis.situations import profile, typical_lengths
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from tests.support import SMALL


@pytest.mark.parametrize(
    ("new", "branch"),
    [
        ("abs(h - 1) * exp(h)", range(0)),
        ("abs(h - 2) * exp(h)", range(4, 5)),
        ("abs(h - (1 + h)) * exp(h)", range(4, 7)),
        ("abs(1 - h) * exp(h)", range(2, 5)),
        ("abs(h - 2) * exp(2)", range(7)),
    ],
)
def test_the_changed_branch_is_the_smallest_that_holds_the_change(new, branch):
    assert changed_branch(perceptron_rule("abs(h - 1) * exp(h)"), perceptron_rule(new)) == branch


@pytest.mark.parametrize("config", ["paper", "archive"])
def test_an_ancestry_leads_back_to_the_first_generation(config, tmp_path):
    gp_modulation.evolve(config, tmp_path, settings=SMALL | {"evolution.generations": 15})
    run = stored_run(tmp_path, Team(1))
    best = run.parse(run.result.best.as_evolved)
    line = list(ancestors(best, 14, run.population))
    assert len(line) > 1 and line[0].program == best and line[-1].generation == 0
    for child, parent in pairwise(line):
        assert parent.generation < child.generation
        assert changed_branch(parent.program, child.program) == child.change


def test_populations_can_be_thinned_without_changing_the_history(tmp_path):
    runs = [
        gp_modulation.evolve(out=tmp_path / str(n), settings=SMALL | {"store.populations_every": n})
        for n in (4, 0)
    ]
    assert runs[0].history == runs[1].history
    assert [stored_run(run.path, Team(1)).generations for run in runs] == [[0, 4], []]


def test_the_variational_students_length_is_its_overlap():
    ((young, old),) = typical_lengths(
        [perceptron_rule("variational")], Task(dimension=999), [999, 9990]
    )
    assert (young, old) == pytest.approx(np.cos(np.pi * np.array([0.2711, 0.07117])), abs=0.01)


def test_a_profile_shows_f_at_the_given_length():
    curves = profile(
        perceptron_rule("adatron"), Task(), np.array([-2.0, 1.0]), [1, 2], np.array([1.0, 3.0])
    )
    assert curves.tolist() == [[2, 0], [6, 0]]
