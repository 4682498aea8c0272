"""What `gpmod doctor` looks at, and what it concludes."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from gp_modulation.numerics.jit import cache_folder
from gp_modulation.parallel.crowding import crowding, placement
from gp_modulation.parallel.resources import available_memory
from gp_modulation.parallel.team import Team

RankReport = dict[str, Any]

_PROBE = """
import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
print(MPI.get_vendor()[0])
"""


def examine_rank(team: Team) -> RankReport:
    """The cores, the memory and the cache that this rank has."""
    memory = f"{available_memory() / 2**30:,.1f} GB"
    return placement(team) | {"memory": memory, "cache": str(cache_folder() or "")}


def faults(reports: list[RankReport]) -> list[str]:
    """What would make results wrong."""
    found = [
        f"rank {rank} fails its self-test: delete {report['cache']} and reinstall"
        for rank, report in enumerate(reports)
        if report["self_test"] != "passed"
    ]
    if any(report["versions"] != reports[0]["versions"] for report in reports):
        found.append("the ranks see different package versions: give all one environment")
    if any(report["cost"] != reports[0]["cost"] for report in reports):
        found.append("the ranks compute different bits: keep a job to one kind of processor")
    return found


def hints(reports: list[RankReport]) -> list[str]:
    """What would make a job slow, or keep it from starting."""
    found = []
    if not all(report["cache"] for report in reports):
        found.append("No folder is writable, so every start compiles: set GPMOD_CACHE.")
    if advice := crowding(reports):
        found.append(advice)
    if reports[0]["mpi"] is None:
        found += _mpi_hints()
    return found


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _mpi_hints() -> list[str]:
    """Asks other processes, so that this one never loads MPI without a launcher."""
    library, mpiexec = _output(sys.executable, "-c", _PROBE), shutil.which("mpiexec")
    beside = Path(sys.executable).with_name("mpiexec")
    extra = library == "MPICH" and beside.exists() and mpiexec != str(beside)
    advice = [f"The mpich extra's launcher is {beside}."] if extra else []
    if not (library and mpiexec):
        missing = "No mpiexec is on the PATH" if library else "No MPI library loads"
        remedy = "One machine needs none; for more, load an MPI or add the mpich extra."
        return [f"{missing}. {remedy}", *advice]
    version = _output(mpiexec, "--version")
    if (library == "Open MPI") != ("Open MPI" in version or "OpenRTE" in version):
        return [
            f"mpi4py loads {library}, but {mpiexec} belongs to another MPI: use the matching "
            "mpiexec, or set MPI4PY_LIBMPI to that one's library.",
            *advice,
        ]
    return [f"{library} is ready. To check every rank, run: mpiexec -n 2 gpmod doctor"]
