"""Recommended rules should be short and honest, and found whatever a learner's conventions."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import gp_modulation as gpm
from gp_modulation.api.questions import stored_run
from gp_modulation.language.protections import Protections, reprotected
from gp_modulation.numerics.streams import derive_key
from gp_modulation.parallel.team import Team
from validation import Claim
from validation._studies import study

SEEDS = range(201, 206)
RELEASED_SIZES = {
    "archive": (19, 23, 16, 23, 19),
    "oja": (23, 35, 34, 22, 31),
    "label-noise": (19, 17, 17, 19, 24),
    "covariance": (16, 11, 12, 16, 12),
    "soft-committee": (47, 39, 25, 56, 31),
    "field-noise": (12, 16, 15, 13, 12),
    "drift": (15, 14, 16, 16, 14),
    "classifier": (4, 12, 4, 8, 4),
    "error-signal": (21, 20, 35, 42, 20),
}
"""The nodes of the rules that commit 7ff17f4 recommends on these seeds."""
KNOWN_MISSES = {"median nodes of a recommended rule"}
UNSEEN_PROTECTIONS = Protections(2.0**-20, 3e-12), Protections(-64.0, 1e-9)
"""The search checks with others, and on other lives."""


def change_by_protections(run: gpm.Run) -> float:
    """The largest share by which other values of x/0 and log 0 change its answer's cost."""
    stored = stored_run(run.path, Team())
    forms = [stored.answer, *(reprotected(stored.answer, other) for other in UNSEEN_PROTECTIONS)]
    key = derive_key(0, "validation")
    own, *others = stored.scorer.costs(stored.scorer.forest(forms), key, stored.replicas)
    return max(abs(other / own - 1) for other in others)


def claims(work: Path) -> Iterator[Claim]:
    sizes, changes = [], []
    for name, released in RELEASED_SIZES.items():
        runs = study(work / name, name, SEEDS)
        own = [run.result["recommended"]["size"] for run in runs]
        gap = statistics.median(run.result["recommended"]["gap"] for run in runs)
        print(f"{name}: {sorted(own)} nodes, from {sorted(released)}; median gap {gap:+.2%}")
        sizes += own
        changes += map(change_by_protections, runs)

    ours = f"{sum(change > 0 for change in changes)} of {len(changes)}; at most {max(changes):.1e}"
    yield "costs that other protections change", "none", ours, not any(changes)
    before = statistics.median(size for own in RELEASED_SIZES.values() for size in own)
    now = statistics.median(sizes)
    yield "median nodes of a recommended rule", f"3/4 of {before}", f"{now}", now <= 0.75 * before
