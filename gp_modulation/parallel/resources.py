"""The cores and the memory that this process may use.

A scheduler or a container limits a job through Linux's control groups, or cgroups. They are nested
folders, and the limits of every folder above a process's own apply to it as well.
"""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_PROCESS = Path("/proc/self")


def _lines(name: str) -> list[str]:
    try:
        return os.fsdecode((_PROCESS / name).read_bytes()).splitlines()
    except OSError:
        return []


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders that may limit this process. Version 2 names no controller: it has them all."""
    memberships = (line.split(":", 2) for line in _lines("cgroup"))
    groups = {name: Path(path) for _, names, path in memberships for name in names.split(",")}
    for line in _lines("mountinfo"):
        fields = line.split(" ")
        root, mount, system, options = fields[3], fields[4], fields[-3], fields[-1]
        if system == "cgroup2":
            group = groups.get("")
        elif system == "cgroup" and controller in options.split(","):
            group = groups.get(controller)
        else:
            continue
        if group and group.is_relative_to(root):  # a container mounts only its own part
            inner = group.relative_to(root)
            yield from (mount / folder for folder in (inner, *inner.parents))


def _tightest(controller: str, limit_in: Callable[[Path], float]) -> float:
    limits = []
    for folder in _cgroups(controller):
        with suppress(OSError, ValueError):  # no limit is no file, "max" or -1
            limits.append(limit_in(folder))
    return min((limit for limit in limits if limit > 0), default=math.inf)


def _cores_in(folder: Path) -> float:
    """A group may use so many microseconds of processor time in each period."""
    if (folder / "cpu.max").exists():
        quota, period = (folder / "cpu.max").read_text().split()
    else:
        quota = (folder / "cpu.cfs_quota_us").read_text()
        period = (folder / "cpu.cfs_period_us").read_text()
    return int(quota) / int(period)


def _bytes_in(folder: Path) -> float:
    name = "memory.max" if (folder / "memory.max").exists() else "memory.limit_in_bytes"
    return int((folder / name).read_text())


@cache
def cores_on_host() -> int:
    """The most that the job's processes on this host can keep busy together."""
    return math.ceil(min(os.cpu_count() or 1, _tightest("cpu", _cores_in)))


def available_cores() -> int:
    """Those of this process, which a launcher may have bound to a few."""
    affinity = getattr(os, "sched_getaffinity", None)
    return min(len(affinity(0)), cores_on_host()) if affinity else cores_on_host()


@cache
def available_memory() -> int:
    """In bytes: what the host has, or what the job may use there if that is less."""
    return int(min(psutil.virtual_memory().total, _tightest("memory", _bytes_in)))
