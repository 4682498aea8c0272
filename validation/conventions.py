"""The search should find Oja's rule whatever signs and units the learner's author chose."""

from collections.abc import Iterator
from pathlib import Path

from validation import Claim
from validation._studies import study

SEEDS = range(201, 211)
PROBLEM = f"{Path(__file__).parent / '_conventions.py'}:ScaledOja"
BRIEF = {"evolution.generations": 5, "final.report_replicas": 16_384}
OJAS_NODES, OJAS_COST = 9, 0.139
CONVENTIONS = [{"of_dw": -1}, {"of_dw": 100}, {"of_dw": 0.01}]
CONVENTIONS += [{"of_x": -1}, {"of_x": 100}, {"of_x": 0.01}]


def claims(work: Path) -> Iterator[Claim]:
    """A run succeeds if its front has a rule as short and as good as Oja's.

    An input that is scaled takes two more nodes, to scale it back.
    """
    for convention in CONVENTIONS:
        ((key, factor),) = convention.items()
        nodes = OJAS_NODES + 2 * (key == "of_x" and abs(factor) != 1)
        runs = study(work / f"{key}-{factor}", PROBLEM, SEEDS, BRIEF | {f"task.{key}": factor})
        count = sum(
            any(row["size"] <= nodes and row["cost"] <= 1.02 * OJAS_COST for row in run.front)
            for run in runs
        )
        claim = f"oja with {key.removeprefix('of_')} times {factor}: Oja's rule"
        yield claim, "9 of 10", f"{count} of {len(runs)}", count >= 9
