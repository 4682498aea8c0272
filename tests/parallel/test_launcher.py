import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gp_modulation.parallel.launcher import launcher
from gp_modulation.parallel.resources import available_cores
from tests.runs.processes import GPMOD, SHORT, mpiexec, starts

SHELL = "SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0 SLURM_LOCALID=0"
STEP = "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3 SLURM_LOCALID=1"
MVAPICH2 = "MV2_COMM_WORLD_SIZE=8 MV2_COMM_WORLD_RANK=5 MV2_COMM_WORLD_LOCAL_RANK=2"
ASK = "from gp_modulation.parallel.launcher import launcher; print(bool(launcher()))"


@pytest.fixture
def launch(monkeypatch):
    """Puts these variables, and no others, in the environment."""
    return lambda text: monkeypatch.setattr("os.environ", dict(v.split("=") for v in text.split()))


@pytest.mark.parametrize(
    "variables",
    [
        "",
        "SLURM_NTASKS=8 SLURM_PROCID=0",  # a batch script
        "PMI_SIZE=many",
        SHELL,
        f"{SHELL} PMI_SIZE=1 PMI_RANK=0",
        f"{SHELL} PMI_SIZE=1 PMI_RANK=0 PMI_LOCAL_RANK=0 PALS_RANKID=0 PALS_LOCAL_RANKID=0",
        f"{SHELL} PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0",
    ],
)
def test_a_shell_is_no_launch_whichever_plug_in_slurm_has(launch, variables):
    launch(variables)
    assert launcher() is None


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (STEP, (4, 3, 1)),
        (f"{STEP} PMI_SIZE=4 PMI_RANK=3", (4, 3, 1)),
        (f"{STEP} PMI_SIZE=1 PMI_RANK=0", (4, 3, 1)),  # left by an outer shell
        (f"{STEP} PMIX_RANK=3 PMIX_NAMESPACE=slurm.pmix.7.0", (4, 3, 1)),
        (f"{STEP} PMI_SIZE=8 PMI_RANK=5 FLUX_TASK_LOCAL_ID=2", (8, 5, 2)),
        (f"{STEP} PMI_SIZE=4 PMI_RANK=2 MPI_LOCALRANKID=0", (4, 2, 0)),
        (f"{STEP} PMIX_RANK=5 PMIX_NAMESPACE=prterun-node1-9@1", (None, 5, None)),
        (f"{SHELL} PMI_SIZE=1 PMI_RANK=0 MPI_LOCALRANKID=0", (1, 0, 0)),
        (f"{SHELL} PMI_SIZE=1 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0", (1, 0, None)),
        ("PMI_PORT=node1:9 PMI_ID=3 MPI_LOCALRANKID=1", (None, 3, 1)),
        ("PMI_PORT=node1:9 PMI_ID=3", (None, 3, None)),
        ("PMI_PORT=node1:9 PMI_ID=3 MV2_COMM_WORLD_SIZE=8", (8, 3, None)),
        (f"{STEP} PMI_PORT=node1:9 PMI_ID=5 {MVAPICH2}", (8, 5, 2)),
        (MVAPICH2.replace("MV2", "MVP"), (8, 5, 2)),
        ("PALS_RANKID=5 PALS_LOCAL_RANKID=2", (None, 5, 2)),
    ],
)
def test_the_innermost_launcher_counts(launch, variables, expected):
    launch(variables)
    assert launcher()[1:] == expected


@pytest.mark.parametrize(("job_control", "launched"), [("-m", False), ("+m", True)])
def test_a_command_typed_into_a_pty_step_of_many_tasks_is_no_launch(start, job_control, launched):
    shell = ["bash", job_control, "-c", '"$@"; exit', "bash", sys.executable, "-c", ASK]
    terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    step = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "9"}
    assert str(launched) in start(sys.executable, "-c", terminal, *shell, **step).expect(0).output


@pytest.mark.parametrize(("step", "launched"), [("batch", False), ("0", True)])
def test_a_batch_script_that_inherits_a_steps_variables_is_no_launch(start, step, launched):
    task = ["bash", "-c", 'SLURM_TASK_PID=$$ "$@"; exit', "bash", sys.executable, "-c", ASK]
    as_daemon = """exec -a "slurmstepd: [7.$STEP]" bash -c '"$@"; exit' bash "$@" """
    inherited = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "9", "PMI_SIZE": "4"}
    job = start("bash", "-c", as_daemon, "bash", *task, STEP=step, **inherited)
    assert str(launched) in job.expect(0).output


def test_a_pty_shell_needs_no_library_and_has_all_its_cores(gpmod, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "1")
    monkeypatch.setenv("PMI_SIZE", "1")
    assert gpmod("run", *SHORT, "--out", "run").status == 0
    assert starts("run")[0]["threads"] == available_cores()


def test_a_launcher_that_speaks_only_pmix_starts_one_job(start):
    """Without its own variables, Open MPI's launcher is such a one."""
    hidden = [f"-uOMPI_COMM_WORLD_{name}" for name in ("SIZE", "RANK", "LOCAL_RANK")]
    ask = "from gp_modulation.parallel.mpi import *; print(f'{connect().size}:{rank_on_host()};')"
    job = start(*mpiexec("openmpi", 2), "env", *hidden, sys.executable, "-c", ask).expect(0)
    assert "2:0;" in job.output and "2:1;" in job.output


def test_a_launcher_with_the_variables_of_mpirun_rsh_starts_one_job(start):
    """MPICH's launcher speaks the same protocol, if it is told to use a port."""
    launch = list(mpiexec("mpich", 2))
    launch.insert(1, "-pmi-port")
    ask = "from gp_modulation.parallel.mpi import *; print(f'{connect().size}:{rank_on_host()};')"
    disguise = "-uMPI_LOCALRANKID", "MV2_COMM_WORLD_SIZE=2"
    job = start(*launch, "env", *disguise, sys.executable, "-c", ask).expect(0)
    assert "2:0;" in job.output and "2:1;" in job.output


@pytest.mark.parametrize(("rank", "speaks"), [(1, True), (2, False)])
def test_a_task_that_finds_itself_alone_refuses_though_no_size_is_given(
    gpmod, launch, monkeypatch, rank, speaks
):
    alone = SimpleNamespace(
        Is_initialized=lambda: True,
        get_vendor=lambda: ("Other MPI",),
        COMM_WORLD=SimpleNamespace(size=1, rank=0),
    )
    monkeypatch.setattr("gp_modulation.parallel.mpi._GRACE_SECONDS", 0)
    monkeypatch.setattr("gp_modulation.parallel.mpi._load", lambda launch: alone)
    launch(f"PMIX_RANK={rank}")
    outcome = gpmod("run", "paper")
    assert outcome.status == 2 and ("MPI4PY_LIBMPI" in outcome.err) == speaks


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
    monkeypatch.setattr("gp_modulation.parallel.mpi._GRACE_SECONDS", 0)
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    for name, value in {"PMI_SIZE": "8", "PMI_RANK": "4", "MPI_LOCALRANKID": "0"}.items():
        monkeypatch.setenv(name, value)
    first = gpmod("run", "paper")
    assert first.status == 2 and "no MPI library loads on" in first.err
    monkeypatch.setenv("MPI_LOCALRANKID", "1")
    assert gpmod("run", "paper") == (2, "", "")
