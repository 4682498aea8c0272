"""What a start of a run was made with."""

import os
import platform
import socket
import sys
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from gp_modulation.numerics.target import cpu_name, vector_width
from gp_modulation.parallel.team import Team

_PACKAGES = ("gp-modulation", "numpy", "numba", "llvmlite", "deap", "scipy")


def mpi_library() -> str | None:
    """The MPI that is loaded, if any is."""
    if not (mpi := sys.modules.get("mpi4py.MPI")):
        return None
    return " ".join(mpi.Get_library_version().strip("\0").splitlines()[0].split())[:80]


def describe_start(team: Team) -> dict[str, Any]:
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
        "host": socket.gethostname(),
        "system": platform.platform(),
        "cpu": cpu_name(),
        "cores": os.cpu_count(),
        "vector_bits": vector_width(),
        "device": team.device,
        "mpi": mpi_library(),
        "ranks": team.ranks,
        "threads": team.threads,
    }
