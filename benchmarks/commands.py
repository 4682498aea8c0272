"""Whole commands as a user waits for them, from an empty kernel cache on."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks import Figure


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"GPMOD_CACHE": f"{folder}/cache"}

        def measure(*words: Any) -> tuple[float, float]:
            """Seconds, and the peak memory in MB."""
            command = [sys.executable, "-m", "gp_modulation", *map(str, words)]
            quiet, start = subprocess.DEVNULL, time.perf_counter()
            process, peak = psutil.Popen(command, env=environment, stdout=quiet, stderr=quiet), 0
            # Polled, since the system's own peak would start from that of this process.
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.01)
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
            return time.perf_counter() - start, peak / 1e6

        def megabytes(*paths: Path) -> str:
            return f"{sum(path.stat().st_size for path in paths) / 1e6:.1f} MB"

        run = Path(folder, "paper")
        cold, cold_memory = measure("run", "paper", "--out", f"{folder}/cold")
        outs = run, f"{folder}/again", f"{folder}/once-more"
        warm, memory = sorted(measure("run", "paper", "--out", out) for out in outs)[1]  # median
        yield "The very first run's compilation", "30 s", f"{cold - warm:.0f} s"
        yield "`run paper`", "seconds", f"{warm:.1f} s"
        peaks = f"{memory:.0f} MB; {cold_memory:.0f} MB when it compiles"
        yield "Its peak memory", "under 500 MB", peaks
        yield "Its stored populations", "under 10 MB", megabytes(*run.glob("populations/*"))
        for words, target in ((["--help"], "0.3 s"), (["evaluate", "hebb"], "2 s")):
            quickest = min(measure(*words)[0] for _ in range(3))
            yield f"`{' '.join(words)}`", target, f"{quickest:.2f} s"
        yield "`show --simplify`", "under 10 s", f"{measure('show', run, '--simplify')[0]:.1f} s"
        seconds = measure("report", run)[0]
        yield (
            "`report`",
            "under 30 s and 10 MB",
            f"{seconds:.0f} s, {megabytes(run / 'report.html')}",
        )
        measure("run", "archive", "--set", "evolution.generations=2", "--out", f"{folder}/warm-up")
        seconds = measure("run", "archive", "--out", f"{folder}/archive")[0]
        yield (
            "`run archive` over `run paper`",
            "at most 5×",
            f"{seconds / warm:.1f}× ({seconds:.0f} s)",
        )
