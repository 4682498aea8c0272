"""A problem's table, as the rows to search on and the rows to hold out."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.tables.given import GivenTable, TableError
from gp_modulation.tables.split import Split, held_out_places, row_prints
from gp_modulation.tracing.mistakes import Mistake, blame_user
from gp_modulation.tracing.problem import Problem, place_of


class Rows(NamedTuple):
    """What a problem makes of its table."""

    searched: np.ndarray
    held_out: np.ndarray
    split: Split | None
    """None for a built-in table of which nothing is held out."""
    words: str
    """On the table, for the run to record."""


def read_rows(problem: Problem, setting: str, folder: Path, share: float) -> Rows:
    """The rows that the search gets owe nothing to the held-out ones, wherever that can be had.

    It can if `read_table` treats all rows alike, as in standardising a column: then it is shown the
    searched rows alone. If it joins or sorts rows, it is the rows of its result that are split.
    """
    table = GivenTable(getattr(problem, setting), folder, f"task.{setting.lower()}")
    whole, prints = _read(problem, table), table.prints
    words = f"{table.name} ({len(whole)} rows of {whole.shape[1]})"
    if not share:
        split = None if prints is None else Split(prints, np.zeros(len(prints), bool))
        return Rows(whole, whole[:0], split, words)
    if prints is not None:
        is_held_out = held_out_places(len(prints), share)
        with suppress(InputError):  # it may not work on a part of the table
            if parts := _read_apart(problem, table, is_held_out):
                return Rows(*parts, Split(prints, is_held_out), words)
    is_held_out = held_out_places(len(whole), share)
    return Rows(
        whole[~is_held_out], whole[is_held_out], Split(row_prints(whole), is_held_out), words
    )


def _read_apart(
    problem: Problem, table: GivenTable, is_held_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """None unless reversing the table just reverses the result."""
    order, searched = np.argsort(is_held_out, kind="stable"), np.flatnonzero(~is_held_out)
    own, forth, back = (
        _read(problem, table.rearranged(rows, ~is_held_out))
        for rows in (searched, order, order[::-1])
    )
    treats_alike = forth.shape == back.shape and np.allclose(
        forth, back[::-1], rtol=1e-9, atol=1e-9
    )
    return (own, forth[len(own) :]) if treats_alike and len(own) < len(forth) else None


def _read(problem: Problem, table: GivenTable) -> np.ndarray:
    with blame_user(place_of(type(problem), "read_table")):
        try:
            return _checked(problem.read_table(table))
        except TableError as error:  # the message should name no line of the problem's code
            raise Mistake(str(error)) from None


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
