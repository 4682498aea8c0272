import signal
import threading
from pathlib import Path

import pytest

from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory
from tests.runs.processes import ENDLESS, GPMOD, MISHAP, SHORT, mpiexec, results, starts
from tests.support import flags

EVERY_STEP = flags({"checkpoint.seconds": 0})


def test_map_keeps_the_order():
    assert Team(3).map(str, range(10)) == list("0123456789")


def test_a_failure_in_map_does_not_wait_for_the_other_items():
    ended, release = [], threading.Event()
    with pytest.raises(ZeroDivisionError):
        Team(2).map(lambda n: ended.append(release.wait(60 // n)), [1, 0])
    assert not ended
    release.set()


@pytest.mark.slow
def test_a_run_killed_inside_a_save_ends_the_same_on_other_ranks(start, mpi, unbroken):
    killed = start(
        *mpiexec(mpi, 2), *MISHAP, "kill-in-third-save", "run", *SHORT, *EVERY_STEP, "--out", "run"
    )
    assert killed.status not in (0, 75) and Path("run/.draft").exists()
    resumed = start(*mpiexec(mpi, 3), *GPMOD, "resume", "run").expect(0)
    assert results("run") == unbroken
    assert [(s["ranks"], s["threads"], s["from_step"]) for s in starts("run")] == [
        (2, 1, 0),
        (3, 1, 1),
    ]
    assert starts("run")[1]["mpi"].startswith({"openmpi": "Open MPI", "mpich": "MPICH"}[mpi])
    assert resumed.output.count("Saved in") == 1 and "\x1b" not in resumed.output


@pytest.mark.slow
def test_backprop_killed_under_one_mpi_ends_the_same_under_the_other(start, gpmod):
    """Each rank holds other networks' weights, so a resume must deal them out anew."""
    config = ("backprop", *flags({"evolution.population": 10, "evolution.years": 10**6}))
    killed = start(*mpiexec("mpich", 2), *GPMOD, "run", *config, *EVERY_STEP, "--out", "run")
    history = Path("run/history.jsonl")
    killed.until(lambda: history.exists() and history.read_bytes().count(b"\n") >= 2).kill()
    assert killed.status == -signal.SIGKILL
    length = flags({"evolution.years": RunDirectory("run").checkpoint().steps + 25})
    start(*mpiexec("openmpi", 3), *GPMOD, "resume", "run", *length).expect(0)
    gpmod("run", *config, *length, "--out", "unbroken")
    assert results("run") == results("unbroken")


@pytest.mark.slow
def test_more_ranks_than_programs_is_fine(start, gpmod):
    config = (*SHORT, "--set", "evolution.population=2")
    start(*mpiexec("mpich", 3), *GPMOD, "run", *config).expect(0)
    gpmod("run", *config, "--out", "alone")
    (run,) = Path("runs").iterdir()
    assert results(run) == results("alone")


@pytest.mark.slow
def test_an_exception_on_one_rank_ends_all_with_one_message(start, mpi):
    run = start(*mpiexec(mpi, 2), *MISHAP, "fail-on-rank-1", "run", *ENDLESS, "--out", "run")
    (message,) = run.expect(1).messages
    assert "rank 1: RuntimeError: the memory is bad (mishaps.py, line" in message
    assert not list(Path("run").glob("*.lock"))


@pytest.mark.parametrize(
    ("words", "expected"),
    [(("--set", "task.dimensio=5"), "did you mean 'task.dimension'"), (("--sed",), "--sed")],
)
@pytest.mark.slow
def test_bad_input_ends_all_ranks_with_one_message(start, mpi, words, expected):
    run = start(*mpiexec(mpi, 2), *GPMOD, "run", "paper", *words, "--out", "run")
    (message,) = run.expect(2).messages
    assert expected in message and not Path("run").exists()
