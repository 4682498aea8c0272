"""What one run gains from threads and ranks: measured on this machine, and projected."""

import math
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil

from benchmarks import Figure
from benchmarks._mpi import MPI_ENVIRONMENT, MPIEXEC
from benchmarks._ranks import Phase, on_ranks, turn, without_turn
from gp_modulation.api.kinds import load_settings
from gp_modulation.common.errors import Stopped
from gp_modulation.evolution.search import ProgramSearch
from gp_modulation.parallel.resources import available_cores
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory
from gp_modulation.runs.loop import drive
from gp_modulation.search.islands import Islands
from gp_modulation.search.migration import Island, Timetable

BYTES_A_SECOND, LATENCY_SECONDS = 1e9, 50e-6
"""The network that projections assume: about 10-gigabit Ethernet."""
GROWN = 300
"""Generations after which the programs of `paper` have their full size."""
_NO_FINALE = {"final.choose_replicas": 64, "final.check_replicas": 2, "final.report_replicas": 64}


def _start(
    config: str, changes: Mapping[str, Any], out: str, ranks: int, threads: int = 1
) -> subprocess.Popen:
    """With no ranks there is no launcher."""
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
    flags = [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
    words = [*launcher, sys.executable, "-m", "gp_modulation", "run", config, *flags]
    return subprocess.Popen(
        [*words, "--threads", str(threads), "--out", out],
        env=MPI_ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _run(
    config: str, changes: Mapping[str, Any], ranks: int = 0, threads: int = 1, jobs: int = 1
) -> tuple[float, float]:
    """The seconds of the whole command, and of the run itself. Several jobs start together."""
    with tempfile.TemporaryDirectory() as folder:
        outs, start = [f"{folder}/{job}" for job in range(jobs)], time.perf_counter()
        started = [_start(config, changes, out, ranks, threads) for out in outs]
        if any(job.wait() for job in started):
            raise subprocess.CalledProcessError(1, started[0].args)
        whole = time.perf_counter() - start
        return whole, max(RunDirectory(out).provenance()[0].seconds for out in outs)


def threads() -> Iterator[Figure]:
    _run("archive", {"evolution.generations": 8})  # no timing includes compiling
    now = min(_run("archive", {}, threads=2)[0] for _ in range(2))
    alone, beside = (_run("archive", {}, jobs=jobs)[0] for jobs in (1, 2))
    measured = f"{alone / now:.2f}×; two separate jobs gain {2 * alone / beside:.2f}×"
    yield "`run archive` on two threads, against one", "90% of two jobs' gain", measured


def ranks() -> Iterator[Figure]:
    cases = {
        "`paper`, 5,000 programs": (
            "paper",
            "1.7×",
            {"evolution.population": 5000, "evolution.generations": 100},
        ),
        "Four islands of `archive`": (
            "archive",
            "93% of two jobs' gain",
            {"evolution.islands": 4, "evolution.generations": 200},
        ),
    }
    cores = min(available_cores(), psutil.cpu_count(logical=False) or 1)
    for name, (config, target, changes) in cases.items():
        _run(config, {"evolution.generations": 8} | _NO_FINALE)
        one, beside = (np.array(_run(config, changes, jobs=jobs)) for jobs in (1, 2))
        for count in (n for n in (2, 4, 8, 16) if MPIEXEC and n <= max(2, cores)):
            whole, run = one / _run(config, changes, count)
            measured = (
                f"{run:.2f}×, or {whole:.2f}× with start-up; "
                f"two separate jobs gain {2 * one[1] / beside[1]:.2f}×"
            )
            yield f"{name}, {count} ranks against one", target * (count == 2), measured


def _projected_seconds(phases: list[Phase]) -> float:
    """Every phase lasts as long as its slowest rank, and then its bytes cross the network."""
    return sum(
        max(phase.seconds)
        + phase.size / BYTES_A_SECOND
        + math.log2(len(phase.seconds)) * LATENCY_SECONDS
        for phase in phases
    )


def _continued(run: Path, changes: Mapping[str, Any], count: int, generations: int) -> float:
    """The projected seconds of a generation on so many ranks, from a copy of a finished run."""
    settings = load_settings("paper", changes | {"evolution.generations": 10**6})
    copy, marks = shutil.copytree(run, run.with_name(f"on-{count}")), []

    def job(team: Team) -> None:
        def watch(done: int, *_: Any) -> None:
            if team.rank == 0 and done in (GROWN + 1, GROWN + 1 + generations):
                marks.append(team.elapsed() if count > 1 else time.thread_time())
            if len(marks) == 2:
                team.halt.request()

        with suppress(Stopped):
            drive(ProgramSearch(settings, team), settings, copy, team, True, watch)

    phases = on_ranks(count, job)[1]
    shutil.rmtree(copy)
    seconds = _projected_seconds(phases[slice(*marks)]) if count > 1 else marks[1] - marks[0]
    return seconds / generations


def one_population() -> Iterator[Figure]:
    for replicas in (1024, 64):
        changes = {"task.replicas": replicas} | _NO_FINALE
        with tempfile.TemporaryDirectory() as folder:
            run = Path(folder, "run")
            settings = load_settings("paper", changes | {"store.populations_every": 0})
            drive(ProgramSearch(settings, Team()), settings, run, Team())
            turns = [[_continued(run, changes, count, 30) for count in (1, 15)] for _ in range(3)]
        alone, shared = np.min(turns, axis=0)
        measured = (
            f"{alone / shared:.1f}×, projected ({1000 * shared:.1f} ms against {1000 * alone:.0f})"
        )
        yield f"`paper` at {replicas:,} replicas on 15 ranks", "12×" * (replicas == 1024), measured


def many_islands(islands: int = 128, generations: int = 200) -> Iterator[Figure]:
    """Turns change after every generation, so that a slow spell of the host slows all alike."""
    brief = {"evolution.islands": 2, "evolution.generations": 6}
    changes = {"evolution.islands": islands, "evolution.generations": generations}
    settings = load_settings("archive", changes)
    _run_islands(load_settings("archive", brief), 2)  # loads the kernels
    advanced, seconds = Island.advanced, np.zeros((islands, generations))

    def advanced_in_turn(island: Island, index: int, *others: Any) -> Any:
        with turn():
            began = time.thread_time()
            outcome = advanced(island, index, *others)
            seconds[island.number, index] = time.thread_time() - began
        return outcome

    waiting = without_turn()(Islands._courses_run_ahead)
    with (
        mock.patch.object(Island, "advanced", advanced_in_turn),
        mock.patch.object(Islands, "_courses_run_ahead", waiting),
    ):
        phases = _run_islands(settings, islands)
    exchanges = np.sum([phase.seconds for phase in phases], axis=0)[:, None] / generations
    timetable = Timetable(settings.evolution.migrate_every)
    network = _projected_seconds([phase._replace(seconds=[0] * islands) for phase in phases])
    for name, journey in ("", timetable.journey), (", if they waited at each migration", 0):
        whole = _last_to_end(seconds + exchanges, timetable.every, journey) + network
        measured = f"{seconds.sum(axis=1).mean() / whole:.0%} efficient, projected"
        work = f"{islands} islands on {islands} ranks, {generations} generations{name}"
        yield work, "90%" * bool(journey), measured


def _last_to_end(seconds: np.ndarray, every: int, journey: int) -> float:
    """From the seconds by island and generation. At a migration each waits for all travellers."""
    ends = [np.zeros(len(seconds))]
    for index, own in enumerate(seconds.T):
        sent = ends[index - max(0, journey - 1)].max() if index and index % every == 0 else 0
        ends.append(np.maximum(ends[-1], sent) + own)
    return ends[-1].max()


def _run_islands(settings: Any, count: int) -> list[Phase]:
    """The ranks take turns, so the loop's own clock would cut their work far too short."""

    def job(team: Team) -> int:
        experiment, state, done = ProgramSearch(settings, team), None, 0
        team.share(None)
        start, generations = team.elapsed(), settings.planned_steps
        while done < generations:
            steps = experiment.advance(state, done, generations - done if done else 1)
            state, done = steps[-1].state, done + len(steps)
        team.share(None)
        return start

    starts, phases = on_ranks(count, job)
    return phases[starts[0] :]


def growth() -> Iterator[Figure]:
    """With a rank for each island: real ranks for the memory, and pretended ones for the bytes."""
    for islands in (2, 20) if MPIEXEC else ():
        changes = {"evolution.islands": islands, "evolution.migrate_every": 20}
        changes |= {"evolution.generations": 21, "store.populations_every": 0} | _NO_FINALE
        phases = _run_islands(load_settings("archive", changes), islands)
        _, records, migration, *_ = (phase.size for phase in phases)
        with tempfile.TemporaryDirectory() as out:
            job = _start("archive", changes, out, islands)
            peak = 0
            while job.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    ranks = psutil.Process(job.pid).children(recursive=True)
                    peak = max([peak, *(rank.memory_info().rss for rank in ranks)])
                time.sleep(0.2)
        measured = (
            f"at most {peak / 2**20:.0f} MB; it receives {migration:,} bytes at a migration, and "
            f"rank 0 also {records // 10:,} a generation"
        )
        yield f"A rank, with {islands} islands on {islands} ranks", "", measured


def figures() -> Iterator[Figure]:
    yield from threads()
    yield from ranks()
    yield from one_population()
    yield from many_islands()
    yield from growth()
