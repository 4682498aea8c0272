"""What the loop asks of an experiment, in return for resume, signals, MPI and studies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

Arrays = dict[str, np.ndarray]
Record = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """What a generation or a year leaves: the new state, and what is to be stored of it."""

    state: Any
    record: Record | None = None
    population: Arrays | bytes | None = None
    """Bytes are arrays that have been encoded already."""


class Experiment(Protocol):
    """Made from its settings and a `Team`. Every rank calls the same methods in the same order.

    A step that raises `Stopped` must leave the state that it was given intact.
    """

    engine: ClassVar[int]
    """Rises whenever a seed's results change."""
    length_key: ClassVar[str]
    """The setting that counts the steps. Raising it extends a run, so no step may read it."""
    free_keys: ClassVar[tuple[str, ...]]
    """Further settings that may change on resuming, because the history does not show them."""
    files: Mapping[str, bytes]
    """Input that the run directory keeps a copy of, by file name."""

    def start(self) -> Any:
        """The state before step 0. It is quick, so that a checkpoint exists at once."""

    def advance(self, state: Any, done: int, most: int) -> list[Step]:
        """The next steps: at least one, and at most so many. Only the last one's state counts.

        How they are grouped must not change them.
        """

    def finish(self, state: Any) -> Record:
        """The contents of result.json."""

    def pack(self, state: Any) -> Arrays: ...

    def unpack(self, arrays: Arrays) -> Any: ...

    @staticmethod
    def describe(record: Record) -> str:
        """A history record in a few words, for progress lines."""

    @staticmethod
    def measures(result: Record) -> Record:
        """The numbers and verdicts of a result that a study tabulates."""
