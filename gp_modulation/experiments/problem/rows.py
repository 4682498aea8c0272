"""A problem's table: read from a file or an array, and split into rows to search on and to keep."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.common.numbers import parse_numbers
from gp_modulation.common.text import read_text


def read_rows(table: Any, folder: Path, key: str) -> tuple[np.ndarray, str]:
    """The rows, and a few words on them for the run's configuration."""
    if isinstance(table, str | os.PathLike):
        path = folder / Path(table).expanduser()
        rows, name = parse_numbers(read_text(path), str(path)), path.name
    else:
        rows, name = _array_rows(table, key), "an array"
    return rows, f"{name} ({len(rows)} rows of {rows.shape[1]})"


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
