"""What the search measures its shares from.

It compares costs by their ratios, as in "a node must save 0.1%". That needs a cost of 0 to mean
perfect. Where the best program has negative losses, costs are therefore counted from an *origin*,
which lies below that program's cost by its scale. Everywhere else the origin is 0.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program
from gp_modulation.scoring.scorer import Scorer


def origin_of(scorer: Scorer, programs: Forest | Sequence[Program], costs: Any) -> float:
    if not len(programs):
        return 0.0
    best = int(np.argmin(costs))
    scale = scorer.scale_of(programs[best])
    return 0.0 if scale is None else float(costs[best]) - scale


def above(origin: float, costs: Any) -> Any:
    """How far above it the costs are. That is never quite 0, which would leave no ratio."""
    return np.maximum(np.subtract(costs, origin), 1e-30)
