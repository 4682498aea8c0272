"""Default runs as whole commands on two threads, beside those of an earlier commit."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from benchmarks import Figure
from gp_modulation.api.kinds import load_settings
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team

COMMIT = "7ff17f4"
CONFIGURATIONS = ("archive", "robust", "committee", "covariance", "soft-committee", "error-signal")
_ROOT = Path(__file__).parent.parent
_REPLICAS = 65_536


def _run(code: Path, name: str, *flags: str) -> tuple[float, str]:
    """The seconds and the best rule of a command that runs the code in this folder."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "gp_modulation", "run", name, "--threads=2", *flags]
        began = time.perf_counter()
        subprocess.run([*command, "--out", out], cwd=code, check=True, capture_output=True)
        seconds = time.perf_counter() - began
        return seconds, json.loads(Path(out, "result.json").read_text())["best_program"]


def _costs(name: str, rules: Sequence[str]) -> list[float]:
    """On the same new replicas."""
    settings: Any = load_settings(name)
    scorer, key = settings.scorer(Team()), derive_key(0, "benchmark")
    forest = scorer.forest(map(settings.read, rules))
    return scorer.costs(forest, key, scorer.affordable(_REPLICAS)).tolist()


def _compared(earlier: Path, name: str, seeds: Sequence[int]) -> tuple[float, str]:
    """The two sides take turns, so that a slow spell of the host slows both."""
    for code in earlier, _ROOT:  # no timing includes compiling
        _run(code, name, "--set=evolution.generations=3", "--set=final.report_replicas=64")
    turns = [[_run(code, name, f"--seed={seed}") for code in (earlier, _ROOT)] for seed in seeds]
    sides = [tuple(zip(*side, strict=True)) for side in zip(*turns, strict=True)]
    then, now = (sum(seconds) / len(seeds) for seconds, _ in sides)
    old, new = (_costs(name, rules) for _, rules in sides)
    return then / now, (
        f"{then / now:.2f}× ({now:.1f} s against {then:.1f}); the median best cost changes by "
        f"{median(new) / median(old) - 1:+.2%}, and the worst by {max(new) / max(old) - 1:+.2%}"
    )


def figures(
    configurations: Sequence[str] = CONFIGURATIONS, seeds: Sequence[int] = range(201, 206)
) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as earlier:
        files = subprocess.check_output(["git", "archive", COMMIT], cwd=_ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=files, check=True)
        ratios = []
        for name in configurations:
            ratio, measured = _compared(Path(earlier), name, seeds)
            ratios.append(ratio)
            yield f"`{name}` against {COMMIT}, {len(seeds)} seeds", "2×, and no worse", measured
    yield "Their geometric mean", "3×", f"{geometric_mean(ratios):.2f}×"
