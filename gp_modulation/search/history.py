"""What the history of a search says of each generation."""

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise

from gp_modulation.common.digits import brief
from gp_modulation.runs.records import Count, HistoryRecord, Number, Size
from gp_modulation.scoring.figures import Costed


class GenerationRecord(Costed, HistoryRecord):
    """The costs are those that the search saw, on few replicas."""

    generation: Count
    best_cost: Number
    median_cost: Number
    mean_cost: Number
    best_size: Size
    mean_size: Number
    best_program: str
    starts: Count = 0
    learning_steps: Count = 0
    """Only the archive scheme counts these two."""
    best_island: Count | None = None

    @property
    def steps(self) -> int:
        return self.generation + 1

    def describe(self) -> str:
        return f"lowest cost {brief(self.best_cost)}, {self.best_size} nodes"


def joined_record(islands: Sequence[GenerationRecord]) -> GenerationRecord:
    """One generation of all islands, as if they were one population."""
    best = min(range(len(islands)), key=lambda island: islands[island].best_cost)
    of_all = {
        "median_cost": statistics.median(one.median_cost for one in islands),
        "mean_cost": math.fsum(one.mean_cost for one in islands) / len(islands),
        "mean_size": math.fsum(one.mean_size for one in islands) / len(islands),
        "starts": sum(one.starts for one in islands),
        "learning_steps": sum(one.learning_steps for one in islands),
    }
    return islands[best].model_copy(update=of_all | {"best_island": best})


def restarts_in(history: Sequence[GenerationRecord]) -> list[int]:
    """The generations in which the archive, or that of any island, started anew."""
    return [now.generation for before, now in pairwise(history) if now.starts > before.starts]
