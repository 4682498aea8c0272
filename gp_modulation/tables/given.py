"""What `Problem.read_table` receives: a file or an array, with the ways to read it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.common.text import read_text
from gp_modulation.tables.labelled import features_and_labels, gaps_filled, has_label
from gp_modulation.tables.mappings import quasireg, what
from gp_modulation.tables.reader import Table, array_table, text_table
from gp_modulation.tables.split import row_prints
from gp_modulation.tables.trials import Trials
from gp_modulation.tables.views import frame_of, mapping_of, numbers_of

if TYPE_CHECKING:
    from pandas import DataFrame

Pair = tuple[np.ndarray, np.ndarray]
_MAPPINGS = {"what": what, "quasireg": lambda: quasireg(0)}


class TableError(InputError):
    """The fault is in a table, and not in the code that reads it."""


@contextmanager
def blaming(source: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise TableError(f"{source}: {error}") from None


class GivenTable:
    """The value of the setting `key`. A path starts from the folder."""

    def __init__(self, given: Any, folder: Path, key: str) -> None:
        is_file = isinstance(given, str | os.PathLike)
        self._path = folder / os.path.expanduser(given) if is_file else None  # noqa: PTH111
        self._given, self._key = given, key
        self.name = self._path.name if self._path else "an array"
        self._table: Table | None = None
        self._order: np.ndarray | None = None
        self._is_searched: np.ndarray | None = None

    @property
    def prints(self) -> np.ndarray | None:
        """A hash of each row, once a file or an array has been read."""
        return row_prints(self._table.cells) if self._table else None

    def rearranged(self, order: np.ndarray, is_searched: np.ndarray) -> Self:
        """With only these rows, in this order. Its gaps are filled from the searched rows."""
        other = copy(self)
        other._order, other._is_searched = order, is_searched
        return other

    @contextmanager
    def _read(self) -> Iterator[Table]:
        try:
            text = read_text(self._path) if self._path and not self._table else None
        except InputError as error:
            raise TableError(str(error)) from None
        with blaming(self.source):
            if not self._table:
                self._table = array_table(self._given) if text is None else text_table(text)
            yield self._table

    @property
    def source(self) -> str | Path:
        """What a message calls it."""
        return self._path or self._key

    def _places(self, is_given: np.ndarray) -> Any:
        """Where the rows of the order stand in a view, which gives only some of the table's."""
        if self._order is None:
            return slice(None)
        return (np.cumsum(is_given) - 1)[self._order[is_given[self._order]]]

    def _last(self, count: int) -> Any:
        """The same for a view that gives the last so many rows."""
        total = len(self._table.cells) if self._table else count
        return self._places(np.arange(total) >= total - count)

    def trials(self, subject: str, session: str, order: str, missing: Sequence[Any]) -> Trials:
        """Its rows as recorded trials."""
        with self._read() as table:
            return Trials(table, subject, session, order, missing)

    def numbers(self) -> np.ndarray:
        """All of it, as rows of numbers."""
        with self._read() as table:
            rows = numbers_of(table)
        return rows[self._last(len(rows))]

    def frame(self) -> "DataFrame":
        """All of it, with its text as it was written, and with NaN for a gap."""
        with self._read() as table:
            frame = frame_of(table)
        return frame.iloc[self._last(len(frame))]

    def labelled(self, label: int | str = -1, ignore: Sequence[int | str] = ()) -> Pair:
        """Features, and labels of ±1. Columns are given by name, or by index as in NumPy."""
        with self._read() as table:
            features, labels = features_and_labels(table, label, ignore)
            is_given = has_label(table, label)
        searched = features if self._is_searched is None else features[self._is_searched[is_given]]
        places = self._places(is_given)
        return gaps_filled(features, learn_from=searched)[places], labels[places]

    def mapping(self, outputs: int | str | Sequence[str]) -> Pair:
        """Binary inputs and targets. `outputs` counts the last columns, or names the targets."""
        wanted = outputs if isinstance(outputs, int) else tuple(np.atleast_1d(outputs).tolist())
        name = str(self._given).strip().lower() if self._path else ""
        if name in _MAPPINGS:
            inputs, targets = _MAPPINGS[name]().patterns
        elif self._path and not self._path.suffix and not os.path.exists(self._path):  # noqa: PTH110
            hint = suggestion(name, _MAPPINGS)
            raise TableError(f"{self._key}: there is no file {self._path}: {hint}")
        else:
            with self._read() as table:
                inputs, targets, _ = mapping_of(table, wanted)
        count = wanted if isinstance(wanted, int) else len(wanted)
        if targets.shape[1] != count:
            raise TableError(
                f"task.outputs gives {count} targets, but {self.name} has {targets.shape[1]}"
            )
        places = self._last(len(inputs))
        return inputs[places].astype(float), targets[places].astype(float)
