"""Real processes and real MPI ranks, and what tests compare of their directories."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support import SMALL, flags

ROOT = Path(__file__).parents[2]
GPMOD = (sys.executable, "-m", "gp_modulation")
MISHAP = (sys.executable, "-m", "tests.runs.mishaps")
PATIENCE = 150
"""Seconds after which a process counts as hung."""

SHORT = ("paper", *flags(SMALL))
ENDLESS = (*SHORT, *flags({"task.replicas": 10**8, "task.examples": 10_000}))
"""Its first generation would take hours."""

LAUNCHERS = {
    "openmpi": ("mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    "mpich": (str(Path(sys.executable).with_name("mpiexec.hydra")),),
}
LIBRARIES = {"openmpi": "libmpi.so.40", "mpich": str(Path(sys.prefix, "lib", "libmpi.so.12"))}
_ON_THIS_HOST = {
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,sm",
}


def mpiexec(mpi, ranks, library=None):
    """The words that start the ranks of a command, which then loads the named library."""
    for name in (mpi, library or mpi):
        if not shutil.which(LAUNCHERS[name][0]):
            (pytest.fail if os.environ.get("GPMOD_SKIP_NOTHING") else pytest.skip)(
                f"{name} is missing"
            )
    return (*LAUNCHERS[mpi], "-n", ranks, "env", f"MPI4PY_LIBMPI={LIBRARIES[library or mpi]}")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class Process:
    """A command in a session of its own, with both output streams in one file."""

    def __init__(self, words, log, variables):
        self._log = log
        private = {"PYTHONPATH": str(ROOT), "OMPI_MCA_orte_tmpdir_base": str(log.parent)}
        with log.open("wb") as output:
            self.popen = psutil.Popen(
                [str(word) for word in words],
                env=os.environ | _ON_THIS_HOST | private | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def messages(self):
        return [line for line in self.output.splitlines() if line.startswith("gpmod:")]

    @property
    def status(self):
        return self.popen.wait(PATIENCE)

    def expect(self, status):
        assert self.status == status, self.output
        assert "Traceback" not in self.output, self.output
        return self

    def until(self, condition):
        wait_until(lambda: condition() or self.popen.poll() is not None)
        assert condition(), self.output
        return self

    def kill(self):
        """SIGKILL it and all that it has started."""
        if self.popen.poll() is None:
            family = [*self.popen.children(recursive=True), self.popen]
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            wait_until(lambda: all(map(has_ended, family)))
            self.popen.wait()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def has_begun(run):
    return lambda: any(Path(run).glob("checkpoints/*"))


def starts(run):
    return json.loads(Path(run, "provenance.json").read_text())


def files(folder, pattern="**/*"):
    paths = (path for path in Path(folder).glob(pattern) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def results(run):
    """The files that must not depend on how a run was made."""
    named = {name: Path(run, name).read_bytes() for name in ("history.jsonl", "result.json")}
    return named | files(run, "populations/*")
