"""All that the search asks of a learner."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from gp_modulation.language.forest import Forest
from gp_modulation.language.program import Program

Situations = Sequence[Mapping[str, np.ndarray]]
"""For each rule, a sample of the inputs that it is shown, by name. Where rules can remember, the
first axis is the steps of a life, so that `compute` gives any rule's values in them."""


class Scorer(Protocol):
    """Gives the costs of programs, of any sign. Lower is better.

    A *replica* is one independent life of the learner, with random numbers of its own.
    A key names an endless numbered list of replicas, which is the same for every program.
    """

    replicas: int
    """How many replicas a look at a program should take."""
    steps: int
    """The learning steps that `costs` and `curves` have simulated so far."""

    @property
    def glance(self) -> int:
        """How many of those will do to rule out most programs."""

    def costs(self, forest: Forest, key: np.uint64, replicas: int, first: int = 0) -> np.ndarray:
        """Each program's mean cost on so many of the key's replicas, from `first` on."""

    def curves(
        self, forest: Forest, key: np.uint64, replicas: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each program's mean cost, and its mean loss by age, with the shape (programs, ages)."""

    def scale_of(self, program: Program) -> float | None:
        """What stands for its cost in shares, if the program has negative losses; else None."""

    def situations(self, program: Program) -> Situations:
        """What the program's rules are shown in a few lives."""
