import signal
import sys

import pytest

from tests.runs.processes import ENDLESS, GPMOD, has_begun, mpiexec, starts

HEARING_HANGUPS = ("env", "--default-signal=HUP")  # the tests may run under nohup


def is_computing(process):
    """True once all ranks together have spent a further half second, so inside the generation."""
    family = [process.popen, *process.popen.children(recursive=True)]
    before = sum(member.cpu_times().user for member in family)
    return lambda: sum(member.cpu_times().user for member in family) > before + 0.5


def inside_a_generation(start, *launcher):
    process = start(*launcher, *GPMOD, "run", *ENDLESS, "--out", "run", "--threads", 1)
    return process.until(has_begun("run")).until(is_computing(process))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_stops_a_generation_of_hours_however_often_it_comes(start, number):
    run = inside_a_generation(start)
    run.until(lambda: run.popen.poll() is not None or run.popen.send_signal(number))
    assert run.expect(75).messages == [
        f"gpmod: stopped by {number.name} after 0 of 6 generations; continue with: gpmod resume run"
    ]
    assert starts("run")[0]["outcome"] == "stopped"


@pytest.mark.parametrize(
    ("wrapper", "name", "reason"),
    [
        ("env", "SIGHUP", "SIGHUP"),
        ("env", "SIGUSR2", "SIGUSR2"),
        ("env", "SIGXCPU", "SIGXCPU"),
        ("nohup", "SIGHUP", "None"),
    ],
)
def test_other_warnings_are_requests_to_stop_but_nohup_is_respected(start, wrapper, name, reason):
    script = (
        "from gp_modulation.parallel.halt import Halt, signal; halt = Halt(); halt.on_signals();"
        f"signal.raise_signal(signal.{name}); print(halt.reason)"
    )
    assert reason in start(*HEARING_HANGUPS, wrapper, sys.executable, "-c", script).expect(0).output


def test_the_time_limit_stops_a_generation_of_hours(gpmod):
    run = gpmod("run", *ENDLESS, "--out", "run", "--time-limit", "0.3s")
    assert run.status == 75 and "stopped by the time limit" in run.err


@pytest.mark.slow
def test_usr1_to_the_launcher_stops_all_ranks(start, mpi):
    run = inside_a_generation(start, *mpiexec(mpi, 2))
    run.popen.send_signal(signal.SIGUSR1)
    assert len(run.expect(75).messages) == 1
    assert starts("run")[0]["outcome"] == "stopped"


def test_a_signal_to_one_rank_stops_all_ranks(start):
    """SIGHUP is the hardest, since this MPI sets a handler of its own for it."""
    run = inside_a_generation(start, *mpiexec("mpich", 2), *HEARING_HANGUPS)
    family = run.popen.children(recursive=True)
    rank = next(member for member in family if member.environ().get("PMI_RANK") == "1")
    rank.send_signal(signal.SIGHUP)
    assert "stopped by SIGHUP" in run.expect(75).output
