"""What a run asks of a search scheme, on one island or on many."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from gp_modulation.language.program import Program
from gp_modulation.runs.arrays import Arrays
from gp_modulation.search.history import GenerationRecord
from gp_modulation.search.population import Population


class State(Protocol):
    """A scheme's state after a generation. It is a frozen dataclass."""

    @property
    def population(self) -> Population: ...

    def record(self, generation: int) -> GenerationRecord: ...

    def pack(self) -> Arrays: ...


class Scheme(Protocol):
    """Made from the settings, a `Scorer` and the `Team` that the scorer has."""

    def step(self, last: Any, index: int, key: np.uint64) -> State:
        """The key decides the random children. The replicas depend on the index alone."""

    def emigrants(self, last: Any) -> State:
        """The part of a state that other islands get to see."""

    def welcome(self, last: Any, emigrants: Sequence[Any], island: int) -> State:
        """The island's state with some of the emigrants of all islands in it."""

    def finalists(self, last: Any) -> list[Program]: ...

    def unpack(self, arrays: Arrays) -> State: ...
