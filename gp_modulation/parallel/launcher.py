"""Finds out from its variables whether an MPI launcher started this process."""

import os
from pathlib import Path
from typing import NamedTuple

MAX_THREADS = 4096


class Launch(NamedTuple):
    """What a launcher says of this process. None stands for what it does not say."""

    name: str
    tasks: int | None
    rank: int
    rank_on_host: int | None


def _number(*variables: str) -> int | None:
    """From the first of the variables that holds one."""
    values = (os.environ.get(variable, "") for variable in variables)
    return next((int(value) for value in values if value.isdecimal()), None)


def _open_mpi() -> Launch | None:
    if not (tasks := _number("OMPI_COMM_WORLD_SIZE")):
        return None
    rank, on_host = _number("OMPI_COMM_WORLD_RANK"), _number("OMPI_COMM_WORLD_LOCAL_RANK")
    return Launch("Open MPI's mpiexec", tasks, rank or 0, on_host)


def _hydra() -> Launch | None:
    if (on_host := _number("MPI_LOCALRANKID")) is None:
        return None
    rank = _number("PMI_RANK", "PMI_ID")  # with -pmi-port it gives the second, and no size
    return Launch("MPICH's or Intel's mpiexec", _number("PMI_SIZE"), rank or 0, on_host)


def _mvapich() -> Launch | None:
    """MVAPICH2's variables begin with MV2, and those of its later versions with MVP."""

    def number(name: str) -> int | None:
        return _number(f"MV2_COMM_WORLD_{name}", f"MVP_COMM_WORLD_{name}")

    if not (tasks := number("SIZE")):
        return None
    rank = number("RANK") or _number("PMI_ID") or 0
    return Launch("MVAPICH's mpirun_rsh", tasks, rank, number("LOCAL_RANK"))


def _rank_on_host_outside_slurm() -> int | None:
    return _number("PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "PMI_LOCAL_RANK")


def _pmix() -> Launch | None:
    rank = _number("PMIX_RANK")
    if rank is None or os.environ.get("PMIX_NAMESPACE", "").startswith("slurm.pmix."):
        return None
    return Launch("a PMIx launcher such as prterun", None, rank, _rank_on_host_outside_slurm())


def _pmi() -> Launch | None:
    """Slurm's pmi2 and Cray plug-ins set these variables too, in every step."""
    tasks = _number("PMI_SIZE") or 0
    if tasks < 2 or tasks == _number("SLURM_STEP_NUM_TASKS"):
        return None
    return Launch("a PMI launcher", tasks, _number("PMI_RANK") or 0, _rank_on_host_outside_slurm())


def _pmi_by_port() -> Launch | None:
    """In this form of PMI a task learns the size only once it has called the launcher's port."""
    rank = _number("PMI_ID")
    if rank is None or "PMI_PORT" not in os.environ:
        return None
    return Launch("a PMI launcher", None, rank, _rank_on_host_outside_slurm())


def _pals() -> Launch | None:
    """HPE's launcher under PBS. Slurm's Cray plug-in imitates it."""
    rank = _number("PALS_RANKID")
    if rank is None or "SLURM_STEP_NUM_TASKS" in os.environ:
        return None
    return Launch("PALS's mpiexec", None, rank, _rank_on_host_outside_slurm())


def _typed_at_a_prompt() -> bool:
    """An interactive shell gives each command a process group of its own, and its terminal."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return os.getpgrp() != os.getsid(0)


def _in_a_batch_script() -> bool:
    """It inherits the variables of a step that submitted it, so only its daemon's title tells."""
    try:
        status = Path(f"/proc/{_number('SLURM_TASK_PID')}/stat").read_bytes()
        daemon = int(status.rpartition(b")")[2].split()[1])
        return b".batch]" in Path(f"/proc/{daemon}/cmdline").read_bytes()
    except OSError:
        return False


def _srun() -> Launch | None:
    """A step of one task needs no MPI, and in `srun --pty bash` only one task gets the command."""
    tasks = _number("SLURM_STEP_NUM_TASKS") or 0
    if tasks < 2 or _in_a_batch_script():
        return None
    if "SLURM_PTY_PORT" in os.environ and _typed_at_a_prompt():
        return None
    return Launch("Slurm's srun", tasks, _number("SLURM_PROCID") or 0, _number("SLURM_LOCALID"))


def launcher() -> Launch | None:
    """How this process was started, or None if no launcher did it.

    Slurm comes last, since any other launcher inside a Slurm job starts its daemons as a step.
    """
    kinds = _open_mpi, _hydra, _mvapich, _pmix, _pmi, _pmi_by_port, _pals, _srun
    return next(filter(None, (kind() for kind in kinds)), None)
