"""What the `error-signal` problem finds. Its defaults were tuned on seed 1."""

from collections.abc import Iterator
from pathlib import Path

import gp_modulation as gpm
from validation import Claim
from validation._studies import runs_under, study

SEEDS = range(101, 111)
SHORT = "0.7 * (t - o) / (0.028 + abs(t - o))"
"""The rule of 12 nodes that seed 110 recommends."""
WHAT = {"task.mapping": "what", "task.hidden": 36, "task.examples": 30 * 81, "task.replicas": 256}
RATES = (0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.4)


def _costs(programs: list[str], settings: dict) -> list[float]:
    return [
        score.cost for score in gpm.evaluate(programs, problem="error-signal", settings=settings)
    ]


def _print_short_rule() -> None:
    print(f"The short rule costs {_costs([SHORT], {})[0]:.4f}")
    full = {"task.patterns": 48, "task.examples": 4000, "task.replicas": 256}
    scores = gpm.evaluate([SHORT, "0.5 * (t - o)"], problem="error-signal", settings=full)
    short, halved = (score.curve[-100:].mean() for score in scores)
    print(f"With 48 patterns it ends at {short:.0%}, and half of cross-entropy at {halved:.0%}")


def claims(work: Path) -> Iterator[Claim]:
    results = [run.result for run in study(work / "error-signal", "error-signal", SEEDS)]
    short = [row["program"] for result in results for row in result["front"] if row["size"] == 3]
    count = short.count("(- t o)")
    ours = f"{count} of {len(results)}"
    yield "the best rule of three nodes is t - o", "on all seeds", ours, count == len(results)
    yield runs_under("its best rule costs under 0.09", results, 0.09, 8)

    _print_short_rule()

    cross_entropy = [f"{rate} * (t - o)" for rate in RATES]
    for name, settings in (("random patterns", {}), ("What", WHAT)):
        least, rate = min(zip(_costs(cross_entropy, settings), RATES, strict=True))
        print(f"On {name}, cross-entropy costs {least:.4f} at its best rate of {rate}")
    gains = sorted(1 - cost / least for cost in _costs([r["best_program"] for r in results], WHAT))
    ours = ", ".join(f"{gain:.0%}" for gain in gains)
    yield "on What, each run's best rule has fewer wrong outputs", "by 25%", ours, gains[0] >= 0.25
