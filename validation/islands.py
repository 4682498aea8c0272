"""What islands gain on the committee, and that ranks which are killed give the bytes of one."""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

import gp_modulation as gpm
from benchmarks._mpi import MPI_ENVIRONMENT, MPIEXEC
from gp_modulation.common.errors import Failure
from gp_modulation.runs.directory import RunDirectory
from validation import Claim, UnavailableError
from validation._studies import study

SEEDS = range(201, 206)
COMMITTEE = {
    "evolution.generations": 60,
    "evolution.migrate_every": 20,
    "final.choose_replicas": 2048,
    "final.report_replicas": 16_384,
}
RANKS, KILLS = (32, 8), 3
"""The first share the islands, and the second run ahead of each other."""
KILLED = {
    "evolution.islands": 12,
    "evolution.population": 100,
    "evolution.generations": 24,
    "evolution.migrate_every": 5,
    "final.choose_replicas": 256,
    "final.report_replicas": 1024,
    "checkpoint.seconds": 0,
}


def _gains(work: Path) -> Iterator[Claim]:
    fewer = None
    for islands in (1, 4, 16):
        changes = COMMITTEE | {"evolution.islands": islands}
        runs = study(work / f"islands-{islands}", "committee", SEEDS, changes)
        gaps = [run.result["gap"] for run in runs]
        found = statistics.median(gaps), max(gaps)
        if fewer:
            ours = "{:.2%} and {:.2%}".format(*found)
            holds = found[0] < fewer[0] and found[1] < fewer[1]
            expected = "under {:.2%} and {:.2%}".format(*fewer)
            yield f"committee, {islands} islands: median and worst gap", expected, ours, holds
        fewer = found


def _launch(ranks: int, out: Path) -> psutil.Popen:
    if not MPIEXEC:
        raise UnavailableError("load an MPI, or run scripts/bootstrap mpich")
    flags = [word for key, value in KILLED.items() for word in ("--set", f"{key}={value}")]
    words = "-m", "gp_modulation", "run", "archive", "--resume", "--out", str(out), *flags
    command = [MPIEXEC, "-n", str(ranks), sys.executable, *words]
    with out.with_suffix(".log").open("w") as log:
        return psutil.Popen(command, env=MPI_ENVIRONMENT, stdout=log, stderr=log)


def _generations(run: Path) -> int:
    history = run / "history.jsonl"
    return history.read_bytes().count(b"\n") if history.exists() else 0


def _bytes(run: Path) -> dict[str, bytes]:
    paths = [run / "history.jsonl", run / "result.json", *run.glob("populations/*")]
    return {path.name: path.read_bytes() for path in paths}


def _kills(ranks: int) -> Claim:
    """Each kill takes one rank at random, at a random time after a random generation."""
    with tempfile.TemporaryDirectory() as folder:
        alone = gpm.evolve("archive", Path(folder, "alone"), settings=KILLED, threads=1).path
        run = Path(folder, "ranks")
        for generation in sorted(random.sample(range(1, 20, 3), KILLS)):
            job = _launch(ranks, run)
            while job.poll() is None and _generations(run) < generation:
                time.sleep(0.01)
            time.sleep(random.uniform(0, 0.2))
            if job.poll() is not None:
                raise Failure(f"the job ended by itself:\n{run.with_suffix('.log').read_text()}")
            family = job.children(recursive=True)
            with suppress(psutil.NoSuchProcess):
                random.choice([one for one in family if not one.children()]).kill()
            psutil.wait_procs([job, *family])
        _launch(ranks, run).wait()
        starts = [start.from_step for start in RunDirectory(run).provenance()]
        are_same = _bytes(run) == _bytes(alone)
    ours = f"{'the same' if are_same else 'others'}, from generations {starts}"
    holds = are_same and len(starts) == KILLS + 1
    return f"{ranks} ranks, killed {KILLS} times", "the bytes of one process", ours, holds


def claims(work: Path) -> Iterator[Claim]:
    yield from _gains(work)
    yield from map(_kills, RANKS)
