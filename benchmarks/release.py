"""This checkout beside the first release. Both run the same program, in turns."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import Figure

RELEASE = "cdef241"
ROOT = Path(__file__).parent.parent
TURNS = 5

_WORKER = """
import random, sys, tempfile, time
from deap import gp
import gp_modulation as gpm

random.seed(1)
primitives = gpm.primitive_set()
trees = (gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 3, 7)) for _ in range(10**6))
trees = [next(tree for tree in trees if 38 <= len(tree) <= 60) for _ in range(300)]
for line in sys.stdin:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        eval(line)
        print(time.perf_counter() - start, flush=True)
"""
WORK = {
    "Evaluating 300 random programs on 16,384 replicas": "gpm.evaluate(trees, threads=1)",
    "100 generations of `paper`": (
        "gpm.evolve('paper', out, settings={'evolution.generations': 100}, threads=1)"
    ),
    "100 generations of `archive`": (
        "gpm.evolve('archive', out, settings={'evolution.generations': 100}, threads=1)"
    ),
}


def _start(tree: Path) -> subprocess.Popen:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(tree)}
    return subprocess.Popen([sys.executable, "-c", _WORKER], cwd=tree, env=environment, **pipes)


def _seconds(worker: subprocess.Popen, call: str) -> float:
    print(call, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


@contextmanager
def release_tree() -> Iterator[Path | None]:
    """A copy of the release's files, or None without the git history."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    with tempfile.TemporaryDirectory() as folder:
        if not archive.returncode:
            with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
                files.extractall(folder, filter="tar")
        yield None if archive.returncode else Path(folder)


def figures() -> Iterator[Figure]:
    with release_tree() as tree:
        if not tree:
            yield f"Against commit {RELEASE}", "", "not measured: it needs the git history"
            return
        with _start(tree) as old, _start(ROOT) as new:
            for work, call in WORK.items():
                turns = [(_seconds(old, call), _seconds(new, call)) for _ in range(1 + TURNS)]
                before, now = map(min, zip(*turns, strict=True))
                measured = f"{before / now:.2f}× as fast ({now:.2f} s against {before:.2f} s)"
                yield f"{work}, on one thread, against commit {RELEASE}", "≥ 1×", measured
