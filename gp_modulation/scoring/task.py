"""What every learner's `[task]` has, and how the losses of a life make its cost."""

from typing import Literal

import numpy as np
from pydantic import Field

from gp_modulation.runs.settings import Section

MAX_EXAMPLES, MAX_REPLICAS = 10**6, 10**8

Objective = Literal["integrated", "mean", "final"]


class TaskSettings(Section):
    """A learner adds the keys that say what it faces."""

    examples: int = Field(100, ge=1, le=MAX_EXAMPLES, description="The length of a life.")
    replicas: int = Field(
        64, ge=1, le=MAX_REPLICAS, description="Independent lives that a cost is averaged over."
    )
    objective: Objective = Field("mean", description="How a life's losses make its cost.")


def age_weights(objective: str, examples: int) -> np.ndarray:
    """A life's cost is the sum of its losses, each times the weight of its age."""
    if objective == "integrated":
        return np.arange(1.0, examples + 1)
    if objective == "final":
        return np.append(np.zeros(examples - 1), 1.0)
    return np.full(examples, 1 / examples)
