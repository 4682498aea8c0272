"""What a `Recordings` setting is to `start` and `step`: the trial that a life has come to.

A trace holds the columns as tables, and knows only that each step is *dealt* a row of them. Which
rows make a session is left to whoever runs it.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from pydantic_core import core_schema

from gp_modulation.tables.trials import Column
from gp_modulation.tracing.arrays import traced
from gp_modulation.tracing.mistakes import Misuse
from gp_modulation.tracing.python_numbers import python_number
from gp_modulation.tracing.randomness import Random, recorded_row
from gp_modulation.tracing.tape import current_tape

_moment: ContextVar[tuple[Random, Any] | None] = ContextVar("moment", default=None)


class Recordings:
    """The annotation of a setting that takes a CSV file or a DataFrame, with a row for each trial.

    In `start` and `step` it has `trial` and `levels`.
    """

    def __init__(self, columns: Mapping[str, Column], rows: int) -> None:
        self._columns, self._rows = columns, rows
        self.read: dict[str, None] = {}
        """The names of the columns whose values have been asked for."""
        self.listed: set[str] = set()
        """And of those whose levels have."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        def keep(value: Any) -> Any:
            is_file = isinstance(value, str | os.PathLike)
            if is_file or isinstance(value, Recordings | None) or hasattr(value, "columns"):
                return value
            raise ValueError("should be the path of a CSV file, or a DataFrame")

        return core_schema.no_info_plain_validator_function(keep)

    def trial(self, age: Any) -> "Trial":
        """This step's row. In `start`, `trial(1)` is the session's first."""
        if (moment := _moment.get()) is None:
            raise Misuse("only start and step have a trial")
        random, present = moment
        if age is not present and not (present is None and type(age) is int and age == 1):
            raise Misuse(
                "a step can read only its own trial, trial(age), and start only trial(1); "
                "keep what you need of earlier trials in the state"
            )
        return Trial(self, recorded_row(random, self._rows))

    def levels(self, name: str) -> list[Any]:
        """The column's distinct values, sorted. A trial gives a text as its place in this list."""
        self.listed.add(name)
        return list(self._columns[name].levels)

    def _value(self, name: str, row: Any) -> Any:
        values = self._columns[name].values
        self.read[name] = None
        return python_number((traced(values) if current_tape.get() else values)[row])


class Trial:
    """One row of the recordings."""

    def __init__(self, recordings: Recordings, row: Any) -> None:
        self._recordings, self._row = recordings, row

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str):
            raise Misuse('a trial is read by the name of a column, as in trial["choice"]')
        return self._recordings._value(name, self._row)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Misuse(f'a trial is read by the name of a column, as in trial["{name}"]')


@contextmanager
def at_age(random: Random, age: np.integer | None) -> Iterator[None]:
    """Around a call of `step`, or without an age of `start`."""
    token = _moment.set((random, age))
    try:
        yield
    finally:
        _moment.reset(token)
