"""A problem's table: read from a file or an array, and split into rows to search on and to keep."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gp_modulation.backprop.mappings import Mapping, quasireg, what
from gp_modulation.backprop.table import parse_mapping
from gp_modulation.common.callers import warn_once
from gp_modulation.common.columns import array_columns, parse_columns
from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.common.labelled import features_and_labels
from gp_modulation.common.numbers import parse_numbers
from gp_modulation.common.sheets import blaming_file
from gp_modulation.common.text import read_text
from gp_modulation.tracing.mistakes import Mistake, blame_user
from gp_modulation.tracing.problem import Problem, place_of

_MAPPINGS = {"what": what, "quasireg": lambda: quasireg(0)}

log = logging.getLogger(__name__)


def read_rows(problem: Problem, setting: str, folder: Path) -> tuple[np.ndarray, str]:
    """The rows that the problem makes of its table, and a few words on them for the run."""
    table = GivenTable(getattr(problem, setting), folder, f"task.{setting.lower()}")
    with blame_user(place_of(type(problem), "read_table")):
        rows = _array_rows(problem.read_table(table), "the result of read_table")
    return rows, f"{table.name} ({len(rows)} rows of {rows.shape[1]})"


@contextmanager
def _blaming_data() -> Iterator[None]:
    """The fault is in the table, so the message should name no line of the problem's code."""
    try:
        yield
    except InputError as error:
        raise Mistake(str(error)) from None


class GivenTable:
    """What `Problem.read_table` receives: a file or an array, with the ways to read it."""

    def __init__(self, given: Any, folder: Path, key: str) -> None:
        is_file = isinstance(given, str | os.PathLike)
        self._path = folder / os.path.expanduser(given) if is_file else None  # noqa: PTH111
        self._given, self._key = given, key
        self.name = self._path.name if self._path else "an array"

    @_blaming_data()
    def numbers(self) -> np.ndarray:
        """All of it, as rows of numbers."""
        if self._path:
            return parse_numbers(read_text(self._path), str(self._path))
        return _array_rows(self._given, self._key)

    @_blaming_data()
    def labelled(
        self, label: int | str = -1, ignore: Sequence[int | str] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Features, and labels of ±1. Columns are given by name, or by index as in NumPy."""
        text = read_text(self._path) if self._path else None
        with blaming_file(str(self._path or self._key)):
            columns = array_columns(self._given) if text is None else parse_columns(text)
            return features_and_labels(columns, label, ignore)

    @_blaming_data()
    def mapping(self, outputs: int | str | Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Binary inputs and targets. `outputs` counts the last columns, or names the targets."""
        wanted = outputs if isinstance(outputs, int) else tuple(np.atleast_1d(outputs).tolist())
        found = self._named_mapping(wanted) if self._path else self._array_mapping(wanted)
        count = wanted if isinstance(wanted, int) else len(wanted)
        if found.targets.shape[1] != count:
            raise InputError(
                f"task.outputs gives {count} targets, but {self.name} has {found.targets.shape[1]}"
            )
        return found.inputs.astype(float), found.targets.astype(float)

    def _named_mapping(self, outputs: int | tuple[str, ...]) -> Mapping:
        assert self._path
        if (name := str(self._given).strip().lower()) in _MAPPINGS:
            return _MAPPINGS[name]()
        if not self._path.suffix and not os.path.exists(self._path):  # noqa: PTH110
            hint = suggestion(name, _MAPPINGS)
            raise InputError(f"{self._key}: there is no file {self._path}: {hint}")
        return parse_mapping(read_text(self._path), outputs, str(self._path))

    def _array_mapping(self, outputs: int | tuple[str, ...]) -> Mapping:
        rows = self.numbers()
        for row, column in np.argwhere((rows != 0) & (rows != 1)):
            raise InputError(f"{self._key}[{row}, {column}] is {rows[row, column]:g}, not 0 or 1")
        if not isinstance(outputs, int) or outputs >= rows.shape[1]:
            raise InputError(
                f"task.outputs should count the last columns of the array that are targets, "
                f"and leave one of its {rows.shape[1]} as an input"
            )
        return Mapping(rows[:, :-outputs], rows[:, -outputs:])


def _array_rows(table: Any, key: str) -> np.ndarray:
    try:
        rows = np.array(table, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key} should be a CSV file or rows of numbers: {error}") from None
    if rows.ndim not in (1, 2) or not rows.size:
        raise InputError(f"{key} should be rows of numbers, not of the shape {rows.shape}")
    rows = rows.reshape(len(rows), -1)
    for row, column in np.argwhere(~np.isfinite(rows)):
        raise InputError(f"{key}[{row}, {column}] is {rows[row, column]}, which is not a number")
    return rows


def split_rows(rows: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows for the search, and the held-out ones, both in the table's order.

    The choice is the same for every seed, so that a study's runs can be compared.
    """
    if len(rows) < 2:
        raise InputError("a table of one row has none to hold out; set task.held_out = 0")
    count = min(max(1, round(share * len(rows))), len(rows) - 1)
    # Unlike a Generator, a RandomState gives the same numbers in every version of NumPy.
    is_held_out = np.random.RandomState(0).permutation(len(rows)) < count
    return rows[~is_held_out], rows[is_held_out]


def warn_of_repeats(held_out_rows: int, examples: int) -> None:
    if examples > held_out_rows:
        warn_once(
            log,
            f"A life of {examples:,} examples meets some of the {held_out_rows:,} held-out rows "
            "again, so its score rewards remembering them. If that is not meant, lower "
            "task.examples or raise task.held_out.",
        )
