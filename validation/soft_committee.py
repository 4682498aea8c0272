"""What the `soft-committee` problem finds. Its defaults were tuned on seed 1."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import gp_modulation as gpm
from validation import Claim
from validation._studies import runs_under, study

SEEDS = range(101, 111)
SHORT = "e * pow(g, 0.18) * (2 - 3.1 * sqrt(h) / (0.9 + abs(g)))"
"""The rule of 17 nodes that seed 108 recommends."""
RATES = (0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 1)
DECAYS = ("1 + t / {}", "1 + (t / {})^2", "sqrt(1 + t / {})", "exp(t / {})")
TIMES = (2, 3, 4, 6, 8, 12, 20, 40, 80)


def _print_short_rule() -> None:
    for program in (SHORT, "gradient"):
        lives = [gpm.simulate("soft-committee", program, seed=seed) for seed in range(12)]
        apart = np.median([np.linalg.norm(np.subtract(*life.states[200]["J"])) for life in lives])
        print(f"After 200 examples the units are {apart:.2f} apart under {program}")
    wide = {"task.dimension": 40, "task.replicas": 2048}
    short, decaying = gpm.evaluate([SHORT, "decaying"], problem="soft-committee", settings=wide)
    print(f"With 40 inputs the short rule costs {short.cost / decaying.cost - 1:+.0%} more")


def claims(work: Path) -> Iterator[Claim]:
    results = [run.result for run in study(work / "soft-committee", "soft-committee", SEEDS)]
    yield runs_under("its best rule costs under 0.013", results, 0.013, 8)

    _print_short_rule()

    constant = [f"{rate} * e * exp(-0.5 * h * h)" for rate in RATES]
    decaying = [f"{F} / ({d.format(time)})" for F, d, time in product(constant, DECAYS, TIMES)]
    for name, grid in (("gradient", constant), ("decaying", decaying)):
        known, *others = gpm.evaluate(
            [name, *grid], problem="soft-committee", settings={"task.replicas": 4096}
        )
        least = min(score.cost for score in others)
        claim, ours = f"no rate of a grid beats `{name}`", f"{known.cost:.5f} against {least:.5f}"
        yield claim, "by over 0.5%", ours, known.cost <= 1.005 * least
