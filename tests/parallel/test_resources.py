import os
from types import SimpleNamespace

import psutil
import pytest

from gp_modulation.common.errors import InputError
from gp_modulation.parallel import resources
from gp_modulation.parallel.team import Team
from gp_modulation.runs.settings import require_memory

GB = 2**30
VERSION_2 = "0::/job/step", ["/ {} rw shared:4 - cgroup2 cgroup2 rw,nsdelegate"]
VERSION_1 = (
    "4:memory:/job/step\n2:cpu,cpuacct:/job\n1:cpuset:/other\n0::/",
    ["/ {}/cpu rw - cgroup cgroup rw,cpu,cpuacct", "/ {}/memory rw - cgroup cgroup rw,memory"],
)
CONTAINER = "0::/docker/abc", ["/docker/abc {} ro - cgroup2 cgroup rw"]
OUTSIDE = "0::/mine", ["/theirs {} ro - cgroup2 cgroup rw"]


@pytest.fixture
def host(monkeypatch, tmp_path):
    """A host of 64 cores and 256 GB, of which this process is bound to 16 cores."""

    def forget():
        resources.cores_on_host.cache_clear()
        resources.available_memory.cache_clear()

    def install(layout, limits):
        membership, mounts = layout
        lines = ["/ / rw - ext4 /dev/sda rw", *(mount.format(tmp_path) for mount in mounts)]
        files = {"cgroup": membership, "mountinfo": "\n".join(f"9 1 0:3 {x}" for x in lines)}
        for name, content in (files | limits).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(resources, "_PROCESS", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(16), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=256 * GB))
    forget()
    yield install
    forget()


@pytest.mark.parametrize(
    ("layout", "limits", "cores", "memory"),
    [
        (VERSION_2, {"job/step/cpu.max": "max 100000", "job/step/memory.max": "max"}, 16, 256),
        (VERSION_2, {"job/step/cpu.max": "250000 100000", "job/step/memory.max": GB}, 3, 1),
        (VERSION_2, {"job/cpu.max": "5000 100000", "job/step/cpu.max": "400000 100000"}, 1, 256),
        (VERSION_2, {"job/memory.max": 2 * GB, "job/step/memory.max": 8 * GB}, 16, 2),
        (VERSION_2, {"job/cpu.max": "3200000 100000", "other/memory.max": GB}, 16, 256),
        (VERSION_1, {"cpu/job/cpu.cfs_quota_us": 200, "cpu/job/cpu.cfs_period_us": 50}, 4, 256),
        (VERSION_1, {"cpu/job/cpu.cfs_quota_us": -1, "cpu/job/cpu.cfs_period_us": 50}, 16, 256),
        (VERSION_1, {"memory/job/memory.limit_in_bytes": 4 * GB}, 16, 4),
        (VERSION_1, {"memory/job/step/memory.limit_in_bytes": 2**63 - 4096}, 16, 256),
        (CONTAINER, {"cpu.max": "200000 100000", "memory.max": 3 * GB}, 2, 3),
        (OUTSIDE, {"cpu.max": "200000 100000", "memory.max": 3 * GB}, 16, 256),
    ],
)
def test_the_tightest_limit_on_the_job_counts(host, layout, limits, cores, memory):
    host(layout, limits)
    assert (Team().threads, resources.available_memory()) == (cores, memory * GB)


def test_a_system_without_cgroups_has_no_limits(host):
    assert (resources.cores_on_host(), resources.available_memory()) == (64, 256 * GB)


def test_work_that_fits_the_host_but_not_the_job_is_refused(host):
    host(VERSION_2, {"job/memory.max": GB // 2})
    require_memory(GB / 4, "this")
    with pytest.raises(InputError, match="2.0 GB of memory, and this job may use 0.5 GB"):
        require_memory(2 * GB, "this")
