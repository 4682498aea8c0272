"""The built-in `choices` on two public studies. docs/results.md says where to get their files."""

import math
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from validation import Claim
from validation._studies import study

NEEDS_DATA = True
SEEDS = range(201, 206)
MOST_NODES = 40
KNOWN_MISSES = {"people, shared numbers: the median"}


def _results(work: Path, file: Path, **changes: Any) -> list[Any]:
    changes = {"task": {"data": str(file), "split": "test"}, **changes}
    return [
        run.result for run in study(work / file.name.partition(".")[0], "choices", SEEDS, changes)
    ]


def _published_scores(results: list[Any], file: Path) -> list[float]:
    """Others leave out the first trial of each session, for which every rule has the loss log 2."""
    held_out = pd.read_csv(file).query("test != 0")
    trials, firsts = len(held_out), held_out.groupby(["subject", "session"]).ngroups
    totals = (result["cost"] * trials - firsts * math.log(2) for result in results)
    return [math.exp(-total / (trials - firsts)) for total in totals]


def _listed(scores: list[float]) -> str:
    return ", ".join(f"{score:.4f}" for score in scores)


def people(work: Path, file: Path) -> Iterator[Claim]:
    scores = _published_scores(_results(work, file), file)
    middle, worst = statistics.median(scores), min(scores)
    yield (
        "people, shared numbers: the median",
        "0.742",
        f"{middle:.4f} of {_listed(scores)}",
        middle >= 0.742,
    )
    yield "people, shared numbers: the worst", "0.735", f"{worst:.4f}", worst >= 0.735


def people_one_by_one(work: Path, file: Path) -> Iterator[Claim]:
    changes: Any = {"task.personal": True, "archive.max_nodes": MOST_NODES}
    results = _results(work, file, **changes)
    scores, largest = _published_scores(results, file), max(result["size"] for result in results)
    middle = statistics.median(scores)
    ours = f"{middle:.4f} of {_listed(scores)}; up to {largest} nodes"
    yield (
        "people, personal numbers: the median",
        "0.752",
        ours,
        middle >= 0.752 and largest <= MOST_NODES,
    )
    yield (
        "people, personal numbers: as good as the GRU",
        "0.7612",
        f"{middle:.4f}",
        middle >= 0.7612,
    )


def flies(work: Path, file: Path) -> Iterator[Claim]:
    results = _results(work, file)
    scores = [result["score"] for result in results]
    rival = max(math.exp(-result["tuned"][result["rival"]]["cost"]) for result in results)
    middle = statistics.median(scores)
    ours = f"{middle:.4f} of {_listed(scores)}"
    yield "flies: no worse than the best tuned rival", f"{rival:.4f}", ours, middle >= rival


def claims(work: Path, data: Path) -> Iterator[Claim]:
    yield from flies(work, data / "mohanta2022.csv.gz")
    yield from people(work, data / "dezfouli2019.csv.gz")
    yield from people_one_by_one(work, data / "dezfouli2019.csv.gz")
