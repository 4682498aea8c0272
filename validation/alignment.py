"""What the search finds on `alignment`. Its defaults were chosen on seed 1."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import gp_modulation as gpm
from validation import Claim
from validation._studies import study

SEEDS = range(201, 211)
PROBLEMS = {
    "output less target": "alignment",
    "target less output": f"{Path(__file__).parent / '_conventions.py'}:NegatedAlignment",
}
WITH_BOTH_ERRORS = "-0.163 * e_post * (pre - 3.5 * e_pre)"
SHORT, GAIN = 15, 0.2
KNOWN_MISSES = {f"{error}: a short rung gains 20%" for error in PROBLEMS}


def gain_of_short_rung(run: gpm.Run) -> float:
    """Over tuned feedback alignment, by the ladder's best rule of at most `SHORT` nodes."""
    result = run.result
    rungs = filter(None, (result.get("shortest"), result["recommended"], result))
    return max((-rung["to_rival"]["gap"] for rung in rungs if rung["size"] <= SHORT), default=0)


def claims(work: Path) -> Iterator[Claim]:
    plain, both = gpm.tune(["feedback-alignment", WITH_BOTH_ERRORS], problem="alignment")
    gain = 1 - both["cost"] / plain["cost"]
    yield f"{both['rule']} beats {plain['rule']}", "by 20%", f"{gain:.1%}", gain > GAIN

    for error, problem in PROBLEMS.items():
        runs = study(work / error.replace(" ", "-"), problem, SEEDS)
        gains = list(map(gain_of_short_rung, runs))
        count = sum(gain >= GAIN for gain in gains)
        ours = f"{count} of {len(runs)}; median {statistics.median(gains):.1%}"
        yield f"{error}: a short rung gains 20%", "9 of 10", ours, count >= 9
