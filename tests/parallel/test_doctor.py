import shutil
import socket

import pytest

from gp_modulation.numerics.jit import cache_folder
from gp_modulation.parallel import diagnosis
from gp_modulation.perceptron import self_test
from tests.runs.processes import GPMOD, LAUNCHERS, LIBRARIES, mpiexec

HEALTHY = {
    "host": "node1",
    "mpi": "MPICH",
    "threads": 1,
    "cores": 1,
    "host_cores": 2,
    "cache": "/cache",
    "versions": {"numba": "1"},
    "cost": 500.0,
    "self_test": "passed",
}


@pytest.mark.slow
def test_doctor_has_a_row_for_each_rank(start, mpi):
    output = start(*mpiexec(mpi, 2), *GPMOD, "doctor").expect(0).output
    rows = [line for line in output.splitlines() if line.endswith("passed")]
    expected = socket.gethostname(), {"openmpi": "Open MPI", "mpich": "MPICH"}[mpi]
    assert [row[0] for row in rows] == ["0", "1"]
    assert all(text in row for row in rows for text in (*expected, str(cache_folder())))


def test_a_failed_self_test_is_an_error_with_a_remedy(gpmod, monkeypatch):
    true_score = self_test.reference_score

    def other_rule(rule, *rest):
        return true_score(self_test.perceptron_rule("hebb"), *rest)

    monkeypatch.setattr(self_test, "reference_score", other_rule)
    outcome = gpmod("doctor")
    assert outcome.status == 1 and "FAILED" in outcome.out and "reinstall" in outcome.err


@pytest.mark.parametrize(
    ("odd", "expected"),
    [
        ({"versions": {"numba": "2"}}, "different package versions"),
        ({"cost": 500.1}, "different bits"),
        ({"cache": ""}, "GPMOD_CACHE"),
        ({"threads": 2}, "more threads than cores"),
    ],
)
def test_one_odd_rank_is_found(odd, expected):
    def advice(*reports):
        return diagnosis.faults(reports) + diagnosis.hints(reports)

    assert advice(HEALTHY, HEALTHY) == []
    (line,) = advice(HEALTHY, HEALTHY | odd)
    assert expected in line


@pytest.mark.parametrize("library", LAUNCHERS)
def test_without_a_launcher_doctor_checks_that_mpiexec_fits_the_library(
    mpi, library, monkeypatch, tmp_path
):
    (tmp_path / "mpiexec").symlink_to(shutil.which(mpiexec(mpi, 1, library)[0]))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("MPI4PY_LIBMPI", LIBRARIES[library])
    first, *_ = diagnosis.hints([HEALTHY | {"mpi": None}])
    assert ("is ready" if mpi == library else "belongs to another MPI") in first
