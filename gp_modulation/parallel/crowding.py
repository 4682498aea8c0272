"""Notices when threads must take turns on cores, which makes a job slow but not wrong."""

import logging
import socket
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from gp_modulation.parallel.resources import available_cores, cores_on_host
from gp_modulation.parallel.team import Team


def placement(team: Team) -> dict[str, Any]:
    """Where this rank runs, and on how much."""
    return {
        "host": socket.gethostname(),
        "threads": team.threads,
        "cores": available_cores(),
        "host_cores": cores_on_host(),
    }


def crowding(placements: Sequence[Mapping[str, Any]]) -> str | None:
    """Advice for the first rank that is short of cores, if one is."""
    ranks_on = Counter(place["host"] for place in placements)
    for place in placements:
        host, threads = place["host"], place["threads"]
        if threads * ranks_on[host] > place["host_cores"]:
            return (
                f"{host} has more threads than cores, {threads * ranks_on[host]} on "
                f"{place['host_cores']}: use fewer ranks or --threads, or ask for more cores."
            )
        if threads > place["cores"]:
            return (
                f"{host} has more threads than cores, {threads} in a process that is bound to "
                f"{place['cores']}: give mpiexec --bind-to none, or give srun and sbatch "
                f"--cpus-per-task={threads}, or use fewer --threads."
            )
    return None


def warn_of_crowding(team: Team) -> None:
    if advice := crowding(team.share(placement(team))):
        logging.getLogger(__name__).warning(advice)
