"""What ranks gain and what checkpoints cost, on real `paper` runs."""

import math
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from gp_modulation.common.errors import Stopped
from gp_modulation.experiments import jobs
from gp_modulation.experiments.registry import settings_from
from gp_modulation.parallel.resources import available_cores
from gp_modulation.parallel.team import Team
from gp_modulation.runs.directory import RunDirectory

GENERATIONS = 300
LONG_RUN = 3000
YEARS = 5000
SEEDS = 15
METERED_GENERATIONS = 20
PROJECTED_RANKS = (15, 128, 1024)
BYTES_A_SECOND, LATENCY_SECONDS = 1e9, 50e-6
"""The network that projections assume: about 10-gigabit Ethernet."""

Figure = tuple[str, str, str]

_GPMOD = (sys.executable, "-m", "gp_modulation")
_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def _paper(generations: int, out: Path) -> tuple[Any, ...]:
    return "paper", "--set", f"evolution.generations={generations}", "--out", out


def _seconds(*words: Any) -> float:
    start = time.perf_counter()
    subprocess.run(
        list(map(str, words)), env=os.environ | _AS_ROOT, check=True, capture_output=True
    )
    return time.perf_counter() - start


def _ranks(folder: Path, wide: Sequence[Any]) -> Iterator[Figure]:
    """The run itself is timed by its provenance; the whole command includes Python's start."""
    mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
    cores = min(available_cores(), psutil.cpu_count(logical=False) or 1)
    launcher = (mpiexec, "-n", 1) if mpiexec else ()
    whole = _seconds(*launcher, *_GPMOD, "run", *_paper(GENERATIONS, folder / "1"), *wide)
    one = RunDirectory(folder / "1")
    for ranks in (n for n in (2, 4, 8, 16) if n <= max(2, cores)):
        work, target = f"{ranks} ranks against one, at 1,024 replicas", "≥ 1.8×" * (ranks == 2)
        if not mpiexec or available_cores() < ranks:
            yield work, target, "not measured: it needs mpiexec and a core a rank"
            return
        out = folder / str(ranks)
        command = _seconds(mpiexec, "-n", ranks, *_GPMOD, "run", *_paper(GENERATIONS, out), *wide)
        many = RunDirectory(out)
        if many.history() != one.history():
            raise AssertionError(f"{ranks} ranks gave another history than one")
        gain = one.provenance()[0]["seconds"] / many.provenance()[0]["seconds"]
        yield work, target, f"{gain:.2f}× ({whole / command:.2f}× with start-up)"


class _Meter(Team):
    """Does the jobs of many ranks one after another, and notes what each would have spent."""

    def __init__(self, ranks: int) -> None:
        super().__init__(1)
        self._pretended = ranks
        self.shared = self.slowest = 0.0
        self.bytes = self.exchanges = 0

    @property
    def workers(self) -> int:
        return self._pretended

    def share(self, value: Any) -> list[Any]:
        self.bytes += len(pickle.dumps(value))
        self.exchanges += 1
        return [value]

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        outcomes, spent = [], []
        for item in items:
            start = time.thread_time()
            outcomes.append(function(item))
            spent.append(time.thread_time() - start)
        self.shared += sum(spent)
        self.slowest += max(sum(spent[rank :: self.workers]) for rank in range(self.workers))
        self.agree(True)
        return self.share(outcomes)[0]


class _Generation(NamedTuple):
    serial: float
    """CPU seconds outside the shared jobs: breeding, compiling, summing and writing."""
    slowest: float
    bytes: float
    exchanges: float


def _meter(run: Path, ranks: int) -> _Generation:
    """The mean of some generations that follow a finished run, with its full-grown programs."""
    team, readings = _Meter(ranks), []

    def read(*_: Any) -> None:
        serial = time.thread_time() - team.shared
        readings.append(_Generation(serial, team.slowest, team.bytes, team.exchanges))
        if len(readings) > METERED_GENERATIONS:
            team.halt.request()

    settings = settings_from(RunDirectory(run).table(), {"evolution.generations": 10**6})
    with suppress(Stopped):
        copy = shutil.copytree(run, run.with_name(f"{run.name}-as-{ranks}"))
        jobs.conduct_run(settings, copy, team, True, read)
    pairs = zip(readings[0], readings[-1], strict=True)
    return _Generation(*((last - first) / METERED_GENERATIONS for first, last in pairs))


def _scaling(run: Path) -> Iterator[Figure]:
    one, replicas = _meter(run, 1), f"at {RunDirectory(run).table()['task']['replicas']:,} replicas"
    alone = one.serial + one.slowest
    share = f"{one.serial / alone:.1%} of {1000 * alone:.0f} ms"
    yield f"Serial share of a late generation, {replicas}", "", share
    yield f"Bytes that each rank receives a generation, {replicas}", "", f"{one.bytes:,.0f}"
    for ranks in PROJECTED_RANKS:
        many = _meter(run, ranks)
        network = many.bytes / BYTES_A_SECOND + many.exchanges * math.log2(ranks) * LATENCY_SECONDS
        gain = alone / (many.serial + many.slowest + network)
        yield f"Projection: {ranks:,} ranks against one, {replicas}", "", f"{gain:.1f}×, projected"


def _checkpoints(run: Path, title: str) -> Figure:
    (start,) = RunDirectory(run).provenance()
    share = start["checkpoint_seconds"] / start["seconds"]
    return f"Checkpoints' share of {title}", "< 2%", f"{share:.2%}"


def _memory(out: Path) -> Figure:
    """Resident memory at each tenth of the run, which its progress lines announce."""
    words = [*_GPMOD, "run", *map(str, _paper(LONG_RUN, out))]
    marks = tuple(f"{LONG_RUN * tenth // 10}/" for tenth in range(1, 11))
    with psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        sizes = [run.memory_info().rss / 2**20 for line in run.stderr if line.startswith(marks)]
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, words)
    measured = f"{sizes[0]:.0f} MB after a tenth, {sizes[-1]:.0f} MB at the end"
    return f"Memory over {LONG_RUN:,} generations", "flat", measured


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder, cores = Path(name), min(2, available_cores())
        backprop = *_GPMOD, "run", "backprop", "--set"
        _seconds(*_GPMOD, "run", *_paper(2, folder / "warm"))  # no timing includes compiling
        _seconds(*backprop, "evolution.years=1", "--out", folder / "warm-backprop")

        yield from _ranks(folder, ("--set", "task.replicas=1024", "--threads", 1))
        yield from _scaling(folder / "1")

        _seconds(*_GPMOD, "run", *_paper(GENERATIONS, folder / "paper"))
        yield from _scaling(folder / "paper")
        yield _checkpoints(folder / "paper", "a `paper` run")
        _seconds(*backprop, f"evolution.years={YEARS}", "--out", folder / "backprop")
        yield _checkpoints(folder / "backprop", f"{YEARS:,} years of `backprop`")
        yield _memory(folder / "long")

        study = "study", *_paper(GENERATIONS, folder / "study"), "--seeds", f"1-{SEEDS}"
        seconds = _seconds(*_GPMOD, *study, "--threads", cores)
        yield f"A {SEEDS}-seed `paper` study on {cores} cores", "< 180 s", f"{seconds:.0f} s"
