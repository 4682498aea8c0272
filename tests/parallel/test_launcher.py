import sys
from pathlib import Path

import pytest

from gp_modulation.parallel.launcher import launcher
from tests.runs.processes import GPMOD, SHORT, mpiexec, starts


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, None),
        ({"SLURM_NTASKS": "8", "SLURM_PROCID": "0"}, None),  # a batch script is no launcher
        ({"SLURM_STEP_NUM_TASKS": "1"}, None),
        ({"PMI_SIZE": "many"}, None),
        ({"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "3", "SLURM_LOCALID": "1"}, (4, 3, 1)),
        ({"SLURM_STEP_NUM_TASKS": "2", "PMI_SIZE": "8", "PMI_RANK": "5"}, (8, 5, 0)),
        ({"OMPI_COMM_WORLD_SIZE": "1"}, (1, 0, 0)),
    ],
)
def test_the_innermost_launcher_counts(monkeypatch, variables, expected):
    monkeypatch.setattr("os.environ", variables)
    assert (launcher() and launcher()[1:]) == expected


def test_without_a_launcher_mpi_is_never_imported(start):
    script = "import sys; from gp_modulation.cli.main import main; main(); print(*sys.modules)"
    run = start(sys.executable, "-c", script, "run", *SHORT, "--out", "run").expect(0)
    assert "numba" in run.output and "mpi4py" not in run.output
    assert starts("run")[0]["mpi"] is None


@pytest.mark.parametrize(("mpi", "library"), [("openmpi", "mpich"), ("mpich", "openmpi")])
def test_a_launcher_from_another_mpi_is_refused_with_the_remedy(start, mpi, library):
    run = start(*mpiexec(mpi, 2, library), *GPMOD, "run", *SHORT, "--out", "run")
    (message,) = run.expect(2).messages
    assert "every task would be rank 0" in message and "MPI4PY_LIBMPI" in message
    assert not Path("run").exists()


def test_a_host_without_the_library_says_so_though_it_has_no_rank_0(gpmod, monkeypatch):
    monkeypatch.setattr("gp_modulation.cli.main._GRACE_SECONDS", 0)
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    for name, value in {"PMI_SIZE": "8", "PMI_RANK": "4", "MPI_LOCALRANKID": "0"}.items():
        monkeypatch.setenv(name, value)
    first = gpmod("run", "paper")
    assert first.status == 2 and "no MPI library loads on" in first.err
    monkeypatch.setenv("MPI_LOCALRANKID", "1")
    assert gpmod("run", "paper") == (2, "", "")
