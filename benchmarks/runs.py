"""What checkpoints, long runs and a study cost."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from benchmarks import Figure
from gp_modulation.parallel.resources import available_cores
from gp_modulation.runs.directory import RunDirectory

GENERATIONS = 300
LONG_RUN = 3000
YEARS = 5000
SEEDS = 15


_GPMOD = (sys.executable, "-m", "gp_modulation")


def _paper(generations: int, out: Path) -> tuple[Any, ...]:
    return "paper", "--set", f"evolution.generations={generations}", "--out", out


def _seconds(*words: Any) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, words)), check=True, capture_output=True)
    return time.perf_counter() - start


def _checkpoints(run: Path, title: str) -> Figure:
    (start,) = RunDirectory(run).provenance()
    share = start.checkpoint_seconds / start.seconds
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

        _seconds(*_GPMOD, "run", *_paper(GENERATIONS, folder / "paper"))
        yield _checkpoints(folder / "paper", "a `paper` run")
        _seconds(*backprop, f"evolution.years={YEARS}", "--out", folder / "backprop")
        yield _checkpoints(folder / "backprop", f"{YEARS:,} years of `backprop`")
        yield _memory(folder / "long")

        study = "study", *_paper(GENERATIONS, folder / "study"), "--seeds", f"1-{SEEDS}"
        seconds = _seconds(*_GPMOD, *study, "--threads", cores)
        yield f"A {SEEDS}-seed `paper` study on {cores} cores", "< 180 s", f"{seconds:.0f} s"
