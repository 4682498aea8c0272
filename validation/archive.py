"""The archive scheme's targets.

The scheme was tuned on seeds 1 to 15 and 101 to 110, and on the plain task alone.
"""

import math
import statistics
from collections.abc import Iterator
from pathlib import Path

from gp_modulation.api.runs import Run
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.evaluator import Evaluator
from gp_modulation.perceptron.language import perceptron_rule
from gp_modulation.perceptron.task import Task
from validation import Claim
from validation._studies import study

SEEDS = range(201, 216)
KEY = derive_key(0, "validation")
KNOWN_MISSES = {"runs within 0.5% of the bound"}


def held_out_gaps(programs: list[str], task: Task, replicas: int = 16_384) -> list[float]:
    scores = Evaluator(task, Team()).scores(list(map(perceptron_rule, programs)), KEY, replicas)
    return [score.gap for score in scores]


def _count(claim: str, gaps: list[float], limit: float, wanted: int) -> Claim:
    count = sum(gap <= limit for gap in gaps)
    ours = f"{count} of {len(gaps)}; median {statistics.median(gaps):.2%}, worst {max(gaps):.2%}"
    return claim, f"{wanted} of {len(gaps)}", ours, count >= wanted


def _steps_to_one_percent(run: Run) -> float:
    """When the search's best first came within 1%, on replicas that it never saw."""
    firsts = {}
    for record in run.history:
        firsts.setdefault(record["best_program"], record["learning_steps"])
    for program, steps in firsts.items():
        if (
            held_out_gaps([program], Task(), 1024)[0] <= 0.03
            and held_out_gaps([program], Task())[0] <= 0.01
        ):
            return steps
    return math.inf


def claims(work: Path) -> Iterator[Claim]:
    runs = study(work / "archive", "archive", SEEDS)
    results = [run.result for run in runs]
    yield _count("runs within 0.5% of the bound", [r["gap"] for r in results], 0.005, 15)
    short = [min(row["gap"] for row in r["front"] if row["size"] <= 30) for r in results]
    yield _count("runs with a rule of at most 30 nodes within 1%", short, 0.01, 10)
    steps = statistics.median(map(_steps_to_one_percent, runs))
    yield "median learning steps to get within 1%", "at most 1e9", f"{steps:.2g}", steps <= 1e9

    noisy = [run.result["gap"] for run in study(work / "label-noise", "label-noise", SEEDS)]
    yield _count("label noise 0.1: runs within 1% of its bound", noisy, 0.01, 14)
