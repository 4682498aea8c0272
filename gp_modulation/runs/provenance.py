"""What a start of a run was made with."""

import os
import platform
import socket
import sys
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numba
from llvmlite import binding

from gp_modulation.runs.experiment import Record
from gp_modulation.runs.team import Team

_PACKAGES = ("gp-modulation", "numpy", "numba", "llvmlite", "deap", "scipy")
_NUMBA: Any = numba.config  # it makes its attributes from the environment


def vector_width() -> int:
    """The bits in the widest vector registers that kernels are compiled for."""
    chosen = _NUMBA.CPU_FEATURES
    features = (binding.get_host_cpu_features().flatten() if chosen is None else chosen).split(",")
    return 512 if "+avx512f" in features else 256 if "+avx" in features else 128


def mpi_library() -> str | None:
    """The MPI that is loaded, if any is."""
    if not (mpi := sys.modules.get("mpi4py.MPI")):
        return None
    return " ".join(mpi.Get_library_version().strip("\0").splitlines()[0].split())[:80]


def describe_start(team: Team) -> Record:
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
        "host": socket.gethostname(),
        "system": platform.platform(),
        "cpu": _NUMBA.CPU_NAME or binding.get_host_cpu_name(),
        "cores": os.cpu_count(),
        "vector_bits": vector_width(),
        "device": team.device,
        "mpi": mpi_library(),
        "ranks": team.ranks,
        "threads": team.threads,
    }
