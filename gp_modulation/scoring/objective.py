"""How the losses of a life make its cost."""

from typing import Literal

import numpy as np

Objective = Literal["integrated", "mean", "final"]


def age_weights(objective: str, examples: int) -> np.ndarray:
    """A life's cost is the sum of its losses, each times the weight of its age."""
    if objective == "integrated":
        return np.arange(1.0, examples + 1)
    if objective == "final":
        return np.append(np.zeros(examples - 1), 1.0)
    return np.full(examples, 1 / examples)
