"""The logic of the scripts in cluster/, among stand-ins. cluster/rehearse.sh has the real ones."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.runs.processes import ROOT

# Notes each call, an argument a line. The job's command ends with $STATUS, or waits for USR1.
STAND_IN = """#!/bin/bash
name=$(basename "$0")
trap 'exit 75' USR1
printf '%s\\n' "$@" >>"$name.calls"
printf %s "$GPMOD_CACHE" >"$name.cache"
case $name in scontrol | qsub) exit 0 ;; esac
[ "$STATUS" ] && exit "$STATUS"
while true; do sleep 0.05; done
"""
BY_SSH = """#!/bin/bash
echo $OMPI_MCA_hwloc_base_binding_policy $PRTE_MCA_hwloc_default_binding_policy >binding
while [[ $1 == -* ]]; do shift 2; done
exec env -i PATH=/usr/bin:/bin STATUS=0 "$@"
"""
ODD = "it's $(a) run"
SLURM = {
    "SLURM_NTASKS": "4",
    "SLURM_JOB_ID": "7",
    "SLURM_ARRAY_JOB_ID": "5",
    "SLURM_ARRAY_TASK_ID": "3",
}


@pytest.fixture
def script(start, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("mpiexec", "gpmod", "scontrol", "qsub"):
        (tmp_path / "bin" / name).write_text(STAND_IN)
        (tmp_path / "bin" / name).chmod(0o755)
    path = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    return lambda name, *words, **variables: start(
        "bash", ROOT / "cluster" / name, *words, PATH=path, **variables
    )


def calls(name):
    path = Path(f"{name}.calls")
    return path.read_text().splitlines() if path.exists() else []


@pytest.mark.parametrize(
    ("name", "command", "job", "out"),
    [("slurm.sh", "mpiexec", "7", ODD), ("slurm-array.sh", "gpmod", "5_3", f"{ODD}/seed-3")],
)
def test_a_slurm_job_passes_the_warning_on_and_queues_itself_again(script, name, command, job, out):
    batch = script(name, "paper", ODD, **SLURM).until(lambda: calls(command))
    batch.popen.send_signal(signal.SIGUSR1)
    batch.expect(75)
    assert {out, "--resume"} <= set(calls(command))
    assert calls("scontrol")[:4] == ["requeue", job, "update", f"JobId={job}"]


@pytest.mark.parametrize("name", ["slurm.sh", "slurm-array.sh"])
@pytest.mark.parametrize("status", [0, 2, 75])
def test_a_slurm_job_that_was_not_warned_ends_with_its_own_status(script, name, status):
    script(name, "paper", "out", STATUS=str(status), **SLURM).expect(status)
    assert not calls("scontrol")


@pytest.mark.parametrize(
    ("name", "command"), [("slurm.sh", "mpiexec"), ("slurm-array.sh", "gpmod")]
)
@pytest.mark.parametrize(
    "plug_in",
    [
        {},
        {"PMI_SIZE": "4", "PMI_RANK": "0"},
        {"PMIX_RANK": "0", "PMIX_NAMESPACE": "slurm.pmix.6.0"},
        {"PMI_SIZE": "4", "PALS_RANKID": "0"},
    ],
)
def test_a_job_submitted_from_an_interactive_step_forgets_it(script, name, command, plug_in):
    ask = "from gp_modulation.parallel.launcher import launcher; exit(bool(launcher()))"
    Path("bin", command).write_text(f"#!/bin/bash\nexec '{sys.executable}' -c '{ask}'\n")
    step = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "9"}
    script(name, "paper", "out", **SLURM, **step, **plug_in).expect(0)


@pytest.mark.parametrize(("status", "again"), [(0, False), (1, False), (75, True)])
def test_a_pbs_job_submits_itself_again_only_if_time_ran_out(script, tmp_path, status, again):
    Path("nodes").write_text("a\na\nb\n")
    pbs = {"PBS_O_WORKDIR": str(tmp_path), "PBS_NODEFILE": "nodes", "STATUS": str(status)}
    script("pbs.sh", CONFIG="paper", OUT=ODD, SEEDS="1-3", **pbs).expect(0 if again else status)
    assert calls("mpiexec")[:4] == ["-machinefile", "nodes", "-n", "3"]
    assert "gpmod study paper --seeds 1-3 --out" in " ".join(calls("mpiexec"))
    assert {ODD, "--resume", "--time-limit"} <= set(calls("mpiexec"))
    assert calls("qsub") == [str((ROOT / "cluster/pbs.sh").resolve())] * again


def test_the_warning_reaches_the_launcher_behind_intels_mpirun(script, tmp_path):
    """Like Intel's, this mpirun has no trap, and waits for mpiexec.hydra."""
    shutil.copy(tmp_path / "bin/mpiexec", tmp_path / "bin/mpiexec.hydra")
    Path("mpirun").write_text('mpiexec.hydra "$@"\nexit $?\n')
    batch = script("slurm.sh", "run", "paper", GPMOD_LAUNCHER="sh mpirun", **SLURM)
    batch.until(lambda: calls("mpiexec.hydra")).popen.send_signal(signal.SIGUSR1)
    batch.expect(75)
    assert calls("scontrol")[:2] == ["requeue", "7"]


@pytest.mark.parametrize(
    "words",
    [
        ("slurm.sh", "run", "paper"),
        ("pbs.sh",),
        ("hostfile.sh", "hosts", "run", "paper", "--threads", "4"),
    ],
)
def test_ranks_started_by_ssh_find_gpmod_and_its_variables_and_are_not_bound(
    script, tmp_path, words
):
    Path("hosts").write_text("node1\n")
    (tmp_path / "bin/mpiexec").write_text(BY_SSH)
    pbs = {"PBS_O_WORKDIR": ".", "PBS_NODEFILE": "hosts", "CONFIG": "paper", "OUT": "out"}
    cores = {"SLURM_CPUS_PER_TASK": "4", "THREADS": "4"}
    script(*words, GPMOD_CACHE="a b", **pbs, **SLURM, **cores).expect(0)
    assert "--threads 4" in " ".join(calls("gpmod"))
    assert Path("gpmod.cache").read_text() == "a b"
    assert Path("binding").read_text().split() == ["none", "none"]


def test_a_hostfile_gives_each_host_its_ranks_and_this_environment(script, tmp_path):
    Path("hosts").write_text("# ours\nnode1 8 # big\n\nnode2 # small\nnode3 2")
    script("hostfile.sh", "hosts", "status", ODD, STATUS="0", GPMOD_CACHE="a b").expect(0)
    words = calls("mpiexec")
    assert words[:4] == ["-host", "node1:8,node2:1,node3:2", "-n", "11"]
    assert "GPMOD_CACHE=a b" in words and words[-3:] == [str(tmp_path / "bin/gpmod"), "status", ODD]


@pytest.mark.parametrize("content", ["", "node1 slots=8", "node1 0", "node1 a[$(touch x)]"])
def test_a_bad_hostfile_is_refused(script, content):
    Path("hosts").write_text(content)
    script("hostfile.sh", "hosts", "doctor", STATUS="0").expect(2)
    assert not calls("mpiexec") and not Path("x").exists()
