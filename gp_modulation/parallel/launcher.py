"""Finds out whether an MPI launcher started this process, and only then loads MPI."""

import os
import socket
from typing import Any, NamedTuple

from gp_modulation.common.errors import InputError

MAX_THREADS = 4096

# The variables for the fields of a `Launch`. The inner launcher comes first, since mpiexec inside
# a Slurm job starts its own daemons as a step.
_LAUNCHERS = {
    "Open MPI's mpiexec": (
        "OMPI_COMM_WORLD_SIZE",
        "OMPI_COMM_WORLD_RANK",
        "OMPI_COMM_WORLD_LOCAL_RANK",
    ),
    "a PMI launcher such as MPICH's mpiexec": ("PMI_SIZE", "PMI_RANK", "MPI_LOCALRANKID"),
    "Slurm's srun": ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_LOCALID"),
}

_REMEDY = (
    "Use the mpiexec that belongs to this library; or set MPI4PY_LIBMPI to the launcher's own "
    "(libmpi.so.40 for Open MPI); or give srun the matching --mpi=pmix or --mpi=pmi2. "
    "The mpich extra wins over a loaded module: on a cluster, install without it."
)


class Launch(NamedTuple):
    """What a launcher's variables say of this process."""

    name: str
    tasks: int
    rank: int
    rank_on_host: int


class NoLibrary(InputError):
    """MPI does not load, which may be so on some hosts only."""


def launcher() -> Launch | None:
    """How this process was started, or None if no launcher did it."""
    for name, variables in _LAUNCHERS.items():
        values = (os.environ.get(variable, "") for variable in variables)
        launch = Launch(name, *(int(value) if value.isdecimal() else 0 for value in values))
        # A Slurm step of one task is as often a plain shell.
        fewest_tasks = 2 if name.startswith("Slurm") else 1
        if launch.tasks >= fewest_tasks:
            return launch
    return None


def _is_foreign(mpi: Any) -> bool:
    """Whether the library is known to abort, with no remedy given, under this launcher."""
    build = mpi.Get_library_version().lower()
    only_pmix = "PMIX_RANK" in os.environ and "PMI_SIZE" not in os.environ
    return only_pmix and "mpich configure" in build and "pmix" not in build


def connect() -> Any:
    """The communicator of all launched tasks, or None without a launcher."""
    if not (found := launcher()):
        return None
    name, tasks = found.name, found.tasks
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError, OSError) as error:
        raise NoLibrary(
            f"{name} started this job, but no MPI library loads on {socket.gethostname()}. "
            f"Load your MPI module, set MPI4PY_LIBMPI, or install the mpich extra.\n{error}"
        ) from None
    if not (MPI.Is_initialized() or _is_foreign(MPI)):
        MPI.Init_thread(MPI.THREAD_FUNNELED)
    if not MPI.Is_initialized() or MPI.COMM_WORLD.size != tasks:
        raise InputError(
            f"{name} started this job, but the loaded library, {MPI.get_vendor()[0]}, does not "
            f"belong to it: every task would be rank 0 of a job of its own. {_REMEDY}"
        )
    return MPI.COMM_WORLD
