"""A default run on simulated choices, and on ten times as many, as whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Figure
from gp_modulation.problems.built_in.choices import simulated_animals

ANIMALS, SESSIONS, TRIALS = 101, 12, 109
"""The size of the larger public study."""


def _run(folder: Path, animals: int, *flags: str) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    data, out = folder / f"{animals}.csv", tempfile.mkdtemp(dir=folder)
    simulated_animals(1, animals, SESSIONS, TRIALS).iloc[:, :5].to_csv(data, index=False)
    words = ["run", "choices", "--set", f"task.data={data}", "--out", out, *flags]
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(
        [sys.executable, "-m", "gp_modulation", *words], stdout=quiet, stderr=quiet
    ) as job:
        _, status, usage = os.wait4(job.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        _run(
            Path(name), 8, "--set", "evolution.generations=2"
        )  # so that nothing is left to compile
        (few, _), (many, peak) = (_run(Path(name), times * ANIMALS) for times in (1, 10))
    trials = ANIMALS * SESSIONS * TRIALS
    measured = f"{many / few:.1f}× the time ({many:.0f} against {few:.0f} s), and {peak:.0f} MB"
    yield f"`choices` on ten times {trials:,} trials", "at most 10×, and 1 GB", measured
