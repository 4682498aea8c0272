"""What the loop asks of an experiment, in return for resume, signals, MPI and studies."""

from typing import Any, NamedTuple, Protocol

from gp_modulation.runs.arrays import Arrays
from gp_modulation.runs.records import HistoryRecord, Result


class Step(NamedTuple):
    """What a generation or a year leaves: the new state, and what is to be stored of it."""

    state: Any
    record: HistoryRecord | None = None
    population: Arrays | bytes | None = None
    """Bytes are arrays that have been encoded already."""


class Experiment(Protocol):
    """Made from its settings and a `Team`. Every rank calls the same methods in the same order.

    A step that raises `Stopped` must leave the state that it was given intact.
    """

    def start(self) -> Any:
        """The state before step 0. It is quick, so that a checkpoint exists at once."""

    def advance(self, state: Any, done: int, most: int) -> list[Step]:
        """The next steps: at least one, and at most so many. Only the last one's state counts.

        How they are grouped must not change them.
        """

    def finish(self, state: Any) -> Result: ...

    def pack(self, state: Any) -> Arrays: ...

    def unpack(self, arrays: Arrays) -> Any: ...
