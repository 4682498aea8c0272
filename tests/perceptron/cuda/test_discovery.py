import os
import sys
from types import SimpleNamespace

import pytest

from gp_modulation import evaluate
from gp_modulation.common.errors import InputError
from gp_modulation.perceptron.cuda import discovery

COMMANDS = {
    "evaluate": ("evaluate", "hebb"),
    "run": ("run", "paper"),
    "run into a folder": ("run", "paper", "--out", "out"),
    "study": ("study", "paper", "--seeds", "1-2", "--out", "out"),
    "backprop": ("run", "backprop", "--out", "out"),
}


@pytest.fixture(autouse=True)
def unlaunched(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OMPI_", "PMI", "MPI_", "SLURM_", "PALS_")):
            monkeypatch.delenv(name)
    discovery.find_gpu.cache_clear()
    yield
    discovery.find_gpu.cache_clear()


@pytest.fixture
def gpus(monkeypatch):
    """Puts a host with this many GPUs in the place of `numba.cuda`."""

    def install(count):
        host = SimpleNamespace(is_available=lambda: True, cuda_error=lambda: None, gpus=[0] * count)
        monkeypatch.setattr(discovery, "find_spec", lambda name: True)
        monkeypatch.setitem(sys.modules, "numba.cuda", host)

    return install


@pytest.mark.parametrize("command", COMMANDS)
def test_without_the_extra_nothing_runs_or_is_written(gpmod, monkeypatch, tmp_path, command):
    monkeypatch.setattr(discovery, "find_spec", lambda name: None)
    outcome = gpmod(*COMMANDS[command], "--device", "cuda")
    assert (outcome.status, outcome.out) == (2, "")
    assert ("CPU only" if command == "backprop" else ".[cuda]") in outcome.err
    assert not list(tmp_path.iterdir())


def test_without_a_driver_or_a_visible_gpu_the_error_says_so(extra, python, tmp_path):
    words = "-m", "gp_modulation", "run", "paper", "--device", "cuda"
    outcome = python(*words, CUDA_VISIBLE_DEVICES="", NUMBA_ENABLE_CUDASIM="0")
    assert outcome.returncode == 2
    assert outcome.stderr.startswith("gpmod: error: --device cuda finds no usable GPU: ")
    assert len(outcome.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_driver_without_gpus_is_refused(gpus):
    gpus(0)
    with pytest.raises(InputError, match="no usable GPU"):
        discovery.find_gpu()


def test_a_simulator_that_the_variable_did_not_ask_for_is_refused(gpus, monkeypatch):
    gpus(1)
    monkeypatch.setattr(discovery.config, "ENABLE_CUDASIM", 1)
    with pytest.raises(InputError, match="simulator, which is no GPU"):
        discovery.find_gpu()


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match='should be "cpu" or "cuda"'):
        evaluate("hebb", device="cuda:0")


@pytest.mark.parametrize(
    ("variables", "index"),
    [
        ("", 0),
        ("SLURM_LOCALID=3", 0),
        ("OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_LOCAL_RANK=2", 2),
        ("PMI_SIZE=6 PMI_RANK=5 MPI_LOCALRANKID=2 SLURM_LOCALID=0", 2),
        ("PMI_SIZE=6 PMI_RANK=3 MPI_LOCALRANKID=0 SLURM_LOCALID=1", 0),
        ("SLURM_STEP_NUM_TASKS=16 SLURM_PROCID=9 SLURM_LOCALID=7", 3),
        ("SLURM_STEP_NUM_TASKS=8 SLURM_PROCID=6 SLURM_LOCALID=2 PMI_SIZE=8 PMI_RANK=6", 2),
        ("PMIX_RANK=5 PALS_RANKID=5 PALS_LOCAL_RANKID=1", 1),
    ],
)
def test_a_rank_takes_one_of_four_gpus_by_its_rank_on_the_host(gpus, monkeypatch, variables, index):
    gpus(4)
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    assert discovery.find_gpu() == index


def test_the_cpu_path_never_imports_cuda(python):
    script = "import sys, gp_modulation as g; g.evaluate('hebb', settings={'task.replicas': 1})"
    outcome = python("-c", f"{script}; print(*sys.modules)")
    loaded = set(outcome.stdout.split())
    assert "gp_modulation.scoring.cores" in loaded
    assert not loaded & {"numba.cuda", "cuda.core", "gp_modulation.perceptron.cuda"}
