"""What `Problem.read_table` receives: a file or an array, with the ways to read it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.common.text import read_text
from gp_modulation.tables.labelled import features_and_labels, gaps_filled
from gp_modulation.tables.mappings import quasireg, what
from gp_modulation.tables.reader import Table, array_table, text_table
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

    @contextmanager
    def _read(self) -> Iterator[Table]:
        try:
            text = read_text(self._path) if self._path else None
        except InputError as error:
            raise TableError(str(error)) from None
        with blaming(self._path or self._key):
            yield array_table(self._given) if text is None else text_table(text)

    def numbers(self) -> np.ndarray:
        """All of it, as rows of numbers."""
        with self._read() as table:
            return numbers_of(table)

    def frame(self) -> "DataFrame":
        """All of it, with its text as it was written, and with NaN for a gap."""
        with self._read() as table:
            return frame_of(table)

    def labelled(self, label: int | str = -1, ignore: Sequence[int | str] = ()) -> Pair:
        """Features, and labels of ±1. Columns are given by name, or by index as in NumPy."""
        with self._read() as table:
            features, labels = features_and_labels(table, label, ignore)
        return gaps_filled(features, learn_from=features), labels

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
        return inputs.astype(float), targets.astype(float)
