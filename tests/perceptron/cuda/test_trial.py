from types import SimpleNamespace

import numpy as np
import pytest

from gp_modulation.api.kinds import load_settings
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.search import ProgramSearch
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron import evaluator
from gp_modulation.perceptron.evaluator import _PerceptronCores, _test_gpu
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.study import Study
from gp_modulation.scoring.sums import CURVE
from tests.runs.processes import SHORT

FAULTS = {
    "zeros": lambda sums: 0 * sums,
    "not a number": lambda sums: np.nan * sums,
    "a thousandth low": lambda sums: 0.999 * sums,
    "programs swapped": lambda sums: sums[:, ::-1],
    "only the curves": lambda sums: sums * (np.arange(sums.shape[-1]) < CURVE),
}


@pytest.fixture(autouse=True)
def untested():
    _test_gpu.cache_clear()
    yield
    _test_gpu.cache_clear()


@pytest.fixture
def mock_gpu(extra, monkeypatch):
    """Installs a GPU that returns some function of the right sums."""

    def install(distort):
        class Mock(_PerceptronCores):
            def __init__(self, world, team, index):
                super().__init__(world, team)

            def simulate(self, *arguments):
                return distort(super().simulate(*arguments))

        monkeypatch.setattr("gp_modulation.perceptron.cuda.discovery.find_gpu", lambda: 0)
        monkeypatch.setattr("gp_modulation.perceptron.cuda.gpu.Gpu", Mock)

    return install


def test_the_real_kernels_pass(gpu, monkeypatch):
    monkeypatch.setattr(evaluator, "_test_gpu", _test_gpu)
    evaluator.Evaluator(Task(), Team(1, device="cuda"))
    assert _test_gpu.cache_info().currsize == 1


def test_a_difference_in_the_last_bits_passes(gpmod, mock_gpu):
    mock_gpu(lambda sums: sums * (1 + 1e-6))
    assert gpmod("evaluate", "hebb", "--set", "task.replicas=64", "--device", "cuda").status == 0


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("command", [("run", *SHORT), ("study", *SHORT, "--seeds", "1")])
def test_a_gpu_that_scores_wrongly_is_refused_before_anything_is_written(
    gpmod, mock_gpu, tmp_path, command, fault
):
    mock_gpu(FAULTS[fault])
    outcome = gpmod(*command, "--out", "out", "--device", "cuda")
    assert outcome.status == 2 and "fails its self-test" in outcome.err
    assert not list(tmp_path.iterdir())


def test_every_rank_of_a_study_tests_its_own_gpu_at_the_start(mock_gpu, tmp_path):
    mock_gpu(FAULTS["zeros"])
    second_rank = Team(1, SimpleNamespace(rank=1, size=2), device="cuda")
    study = Study(ProgramSearch, {"": load_settings("paper")}, [1], tmp_path)
    with pytest.raises(InputError, match="fails its self-test"):
        study.conduct(second_rank, False, print)
