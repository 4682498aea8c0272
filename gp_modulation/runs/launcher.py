"""Finds out whether an MPI launcher started this process, and only then loads MPI."""

import os
from typing import Any

from gp_modulation.errors import InputError

MAX_THREADS = 4096

# The variables for the number of tasks and for this one's rank. The inner launcher comes first,
# since mpiexec inside a Slurm job starts its own daemons as a step.
_LAUNCHERS = {
    "Open MPI's mpiexec": ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    "a PMI launcher such as MPICH's mpiexec": ("PMI_SIZE", "PMI_RANK"),
    "Slurm's srun": ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
}

_REMEDY = (
    "Use the mpiexec that belongs to this library; or set MPI4PY_LIBMPI to the launcher's own "
    "(libmpi.so.40 for Open MPI); or give srun the matching --mpi=pmix or --mpi=pmi2. "
    "The mpich extra wins over a loaded module: on a cluster, install without it."
)


def launcher() -> tuple[str, int, int] | None:
    """The launcher's name, how many tasks it started, and which of them this is."""
    for name, (size, rank) in _LAUNCHERS.items():
        tasks = int(os.environ.get(size) or 0)
        if tasks > size.startswith("SLURM"):  # a step of one task is as often a plain shell
            return name, tasks, int(os.environ.get(rank) or 0)
    return None


def connect() -> Any:
    """The communicator of all launched tasks, or None without a launcher."""
    if not (found := launcher()):
        return None
    name, tasks, _ = found
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError, OSError) as error:
        raise InputError(
            f"{name} started this job, but no MPI library loads ({str(error).splitlines()[0]}). "
            "Load your MPI module, set MPI4PY_LIBMPI, or install the mpich extra."
        ) from None
    if MPI.COMM_WORLD.size != tasks:
        raise InputError(
            f"{name} started {tasks} tasks, but the loaded library, {MPI.get_vendor()[0]}, sees "
            f"{MPI.COMM_WORLD.size}: every task would be rank 0 of a job of its own. {_REMEDY}"
        )
    return MPI.COMM_WORLD
