"""What the search finds where rules may remember. The defaults were chosen on seed 1."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from validation import Claim
from validation._studies import study

SEEDS = range(201, 211)
SHORT = 20


def _gains(name: str, results: list[dict], least: float) -> Claim:
    gains = sorted(-result["to_rival"]["gap"] for result in results)
    count = sum(gain >= least for gain in gains)
    ours = f"{count}; from {gains[0]:.1%} to {gains[-1]:.1%}, median {statistics.median(gains):.1%}"
    return f"{name}: beats the best tuned rival by {least:.0%}", "8 of 10", ours, count >= 8


def _size_that_equals_the_rival(result: dict) -> float:
    rival = result["tuned"][result["rival"]]["cost"]
    return min(
        (row["size"] for row in result["front"] if row["cost"] <= rival), default=float("inf")
    )


def claims(work: Path) -> Iterator[Claim]:
    results = [run.result for run in study(work / "optimiser", "optimiser", SEEDS)]
    yield _gains("optimiser", results, 0.05)
    sizes = sorted(map(_size_that_equals_the_rival, results))
    count = sum(size <= SHORT for size in sizes)
    yield f"optimiser: {SHORT} nodes equal it", "8 of 10", f"{count}; nodes {sizes}", count >= 8

    yield _gains("reward", [run.result for run in study(work / "reward", "reward", SEEDS)], 0.1)
