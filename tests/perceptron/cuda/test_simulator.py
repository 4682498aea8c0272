"""The kernels' source under numba's CUDA simulator, which takes a Python thread for each thread."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.reference import reference_score
from gp_modulation.perceptron.task import Task
from gp_modulation.scoring.score import Score
from tests.perceptron.cuda.cases import ENVIRONMENTS, probes, sums
from tests.support import flags

pytestmark = pytest.mark.usefixtures("extra")

SCRIPT = """
import numpy as np
from gp_modulation.perceptron.task import Task
from tests.perceptron.cuda.cases import ENVIRONMENTS, probes, sums
tasks = {name: Task(examples=4, **changes) for name, changes in ENVIRONMENTS.items()}
np.savez("sums", **{name: sums("cuda", task, probes(task), 3) for name, task in tasks.items()})
"""


@pytest.mark.slow
def test_sums_are_the_cpus_bits_in_every_environment(python, tmp_path):
    outcome = python("-c", SCRIPT, NUMBA_ENABLE_CUDASIM="1")
    assert outcome.returncode == 0, outcome.stderr
    with np.load(tmp_path / "sums.npz") as found:
        for name, changes in ENVIRONMENTS.items():
            task = Task(examples=4, **changes)
            assert_array_equal(found[name], sums("cpu", task, probes(task), 3), name)


def test_a_mixture_of_objectives_gives_the_cpus_bits(python, gpmod):
    mixed = {"task.replicas": 3, "mixture.examples": [2, 3], "mixture.objective": "[mean,final]"}
    words = "evaluate", "adatron", "--json", *flags(mixed)
    outcome = python("-m", "gp_modulation", *words, "--device", "cuda", NUMBA_ENABLE_CUDASIM="1")
    assert json.loads(outcome.stdout) == gpmod(*words).json


@pytest.mark.slow
def test_evaluate_agrees_with_the_reference_and_says_that_it_simulates(python):
    task = Task(dimension=3, examples=8, replicas=200)
    settings = [f"--set=task.{key}={getattr(task, key)}" for key in task.model_fields_set]
    words = "-m", "gp_modulation", "evaluate", "adatron", "--json", "--device", "cuda", *settings
    outcome = python(*words, NUMBA_ENABLE_CUDASIM="1")
    assert "simulator stands in for the GPU" in outcome.stderr
    (row,) = json.loads(outcome.stdout)
    score = Score(row["cost"], row["standard_error"], row["curve"], task.replicas)
    assert score.agrees_with(reference_score(perceptron_rule("adatron"), task, 20_000, 1))
    assert not score.agrees_with(reference_score(perceptron_rule("hebb"), task, 20_000, 1))
