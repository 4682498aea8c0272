"""Loads MPI if a launcher started this process, and checks that the two belong together."""

import os
import socket
import time
from typing import Any

from gp_modulation.common.errors import InputError
from gp_modulation.parallel.launcher import Launch, launcher

_GRACE_SECONDS = 3
_REMEDY = (
    "Use the mpiexec that belongs to this library; or set MPI4PY_LIBMPI to the launcher's own "
    "(libmpi.so.40 for Open MPI); or give srun the matching --mpi=pmix or --mpi=pmi2. "
    "The mpich extra wins over a loaded module: on a cluster, install without it."
)

_counted: dict[str, int] = {}


class BadLaunch(InputError):
    """The tasks cannot reach each other, so each decides alone whether it is the one to say so."""

    def __init__(self, message: str, speaks: bool) -> None:
        super().__init__(message)
        self.speaks = speaks


def _refusal(message: str, speaks: bool) -> BadLaunch:
    if not speaks:
        time.sleep(_GRACE_SECONDS)  # or the launcher ends the speaker before it has said why
    return BadLaunch(message, speaks)


def _load(launch: Launch) -> Any:
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError, OSError) as error:
        message = (
            f"{launch.name} started this job, but no MPI library loads on {socket.gethostname()}. "
            f"Load your MPI module, set MPI4PY_LIBMPI, or install the mpich extra.\n{error}"
        )
        raise _refusal(message, speaks=not launch.rank_on_host) from None  # other hosts may load it
    return MPI


def _is_foreign(mpi: Any) -> bool:
    """Whether the library is known to abort, with no remedy given, under this launcher."""
    build = mpi.Get_library_version().lower()
    only_pmix = "PMIX_RANK" in os.environ and "PMI_SIZE" not in os.environ
    return only_pmix and "mpich configure" in build and "pmix" not in build


def connect() -> Any:
    """The communicator of all launched tasks, or None without a launcher."""
    if not (launch := launcher()):
        return None
    mpi = _load(launch)
    mismatch = (
        f"{launch.name} started this job, but the loaded library, {mpi.get_vendor()[0]}, does not "
        f"belong to it: every task would be rank 0 of a job of its own. {_REMEDY}"
    )
    if not mpi.Is_initialized():
        if _is_foreign(mpi):
            raise _refusal(mismatch, speaks=launch.rank == 0)
        mpi.Init_thread(mpi.THREAD_FUNNELED)
    world = mpi.COMM_WORLD
    if launch.tasks and world.size != launch.tasks:
        raise _refusal(mismatch, speaks=launch.rank == 0)
    if world.size <= launch.rank:  # with no number of tasks given, task 0 notices nothing
        raise _refusal(mismatch, speaks=launch.rank == 1)
    if launch.rank_on_host is None:
        hosts = world.allgather(socket.gethostname())
        _counted["rank_on_host"] = hosts[: world.rank].count(hosts[world.rank])
    return world


def rank_on_host() -> int:
    """This rank's place among those on its host, from the launcher or else from `connect`."""
    launch = launcher()
    if launch and launch.rank_on_host is not None:
        return launch.rank_on_host
    return _counted.get("rank_on_host", 0)
