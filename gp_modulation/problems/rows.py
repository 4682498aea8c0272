"""A problem's table: read from a file or an array, and split into rows to search on and to keep."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from gp_modulation.common.callers import warn_once
from gp_modulation.common.errors import InputError
from gp_modulation.tables.given import GivenTable, TableError
from gp_modulation.tracing.mistakes import Mistake, blame_user
from gp_modulation.tracing.problem import Problem, place_of

log = logging.getLogger(__name__)


def read_rows(problem: Problem, setting: str, folder: Path) -> tuple[np.ndarray, str]:
    """The rows that the problem makes of its table, and a few words on them for the run."""
    table = GivenTable(getattr(problem, setting), folder, f"task.{setting.lower()}")
    with blame_user(place_of(type(problem), "read_table")):
        try:
            rows = _checked(problem.read_table(table))
        except TableError as error:  # the message should name no line of the problem's code
            raise Mistake(str(error)) from None
    return rows, f"{table.name} ({len(rows)} rows of {rows.shape[1]})"


def _checked(result: Any) -> np.ndarray:
    try:
        rows: np.ndarray = np.ma.array(result, float).filled(np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"read_table should return rows of numbers: {error}") from None
    if rows.ndim not in (1, 2) or not rows.size:
        raise InputError(f"read_table should return rows of numbers, not the shape {rows.shape}")
    rows = rows.reshape(len(rows), -1)
    for row, column in np.argwhere(~np.isfinite(rows)):
        raise InputError(f"read_table returns {rows[row, column]} at [{row}, {column}]")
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
