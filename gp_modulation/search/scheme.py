"""What a run asks of a search scheme, on one island or on many."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from gp_modulation.language.program import Program
from gp_modulation.numerics.streams import derive_key
from gp_modulation.runs.experiment import Arrays, Record
from gp_modulation.search.population import Population


class State(Protocol):
    """A scheme's state after a generation. It is a frozen dataclass."""

    @property
    def population(self) -> Population: ...

    def record(self, generation: int) -> Record: ...

    def pack(self) -> Arrays: ...


class Scheme(Protocol):
    """Made from the settings, a `Scorer` and the `Team` that the scorer has."""

    def step(self, last: Any, index: int, island: int = 0) -> State:
        """Islands differ in their random children, but meet the same replicas."""

    def emigrants(self, last: Any) -> State:
        """The part of a state that other islands get to see."""

    def welcome(self, last: Any, emigrants: Sequence[Any], island: int) -> State:
        """The island's state with some of the emigrants of all islands in it."""

    def finalists(self, last: Any) -> list[Program]: ...

    def unpack(self, arrays: Arrays) -> State: ...


def breeding_key(seed: int, index: int, island: int) -> np.uint64:
    """Island 0 breeds as a run without islands does."""
    return derive_key(seed, "breed", index, island) if island else derive_key(seed, "breed", index)
