"""The settings that a problem has unless it or its user chooses others."""

import math
from collections.abc import Mapping
from typing import Any

from gp_modulation.scoring.sums import BLOCK
from gp_modulation.tracing.graph import RULE, Trace

SEARCH_DEFAULTS: Mapping[str, Any] = {
    "evolution.scheme": "archive",
    "evolution.generations": 150,
    "evolution.list_nodes": 7,
    "evolution.start_depths": (1, 4),
    "archive.node_price": 1e-3,
}
INTEGRATED_DEFAULTS: Mapping[str, Any] = {"archive.node_price": 2e-4}
"""What differs where the objective is "integrated"."""
FINAL_DEFAULTS: Mapping[str, int] = {
    "final.choose_replicas": 4096,
    "final.check_replicas": 256,
    "final.report_replicas": 16384,
}
"""For a small problem. A larger one gets fewer."""

_SMALL_LIFE = 400_000  # instructions
_INSTRUCTIONS_OF_A_RULE = 20


def search_defaults(objective: Any) -> dict[str, Any]:
    is_integrated = str(objective).strip().lower() == "integrated"
    return {**SEARCH_DEFAULTS, **(INTEGRATED_DEFAULTS if is_integrated else {})}


def life_work(trace: Trace, examples: int) -> int:
    """In instructions."""
    step = trace.step.instructions + _INSTRUCTIONS_OF_A_RULE * len(trace.step.of_kind(RULE))
    return trace.start.instructions + examples * step


def affordable(replicas: int, trace: Trace, examples: int, least: int = BLOCK) -> int:
    """So many replicas of a small problem, and half as many for each doubling of a life's work."""
    work = max(_SMALL_LIFE, life_work(trace, examples))
    return min(replicas, max(least, replicas >> math.ceil(math.log2(work / _SMALL_LIFE))))


def final_defaults(trace: Trace, examples: int) -> dict[str, int]:
    """The float64 check does not run on vector lanes, so it gains from fewer than a block."""
    return {
        key: affordable(replicas, trace, examples, 8 if key == "final.check_replicas" else BLOCK)
        for key, replicas in FINAL_DEFAULTS.items()
    }
