"""A table as rows of numbers, as a binary mapping, and as a DataFrame."""

import logging
from typing import TYPE_CHECKING

import numpy as np

from gp_modulation.common.callers import warn_once
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.tables.cells import readings
from gp_modulation.tables.reader import Table

if TYPE_CHECKING:
    from pandas import DataFrame

Outputs = int | tuple[str, ...] | tuple[int, ...]
"""How many last columns are targets, or their names, or their numbers from 1."""

log = logging.getLogger(__name__)


def _has_row_names(table: Table) -> bool:
    """pandas and R write a first column that has no name, and no value twice."""
    first = table.cells.iloc[:, 0]
    is_unnamed = table.names.get(first.name) in (None, "Unnamed: 0")
    return is_unnamed and bool(table.names) and first.nunique() == len(first)


def without_row_names(table: Table) -> "DataFrame":
    if not _has_row_names(table):
        return table.cells
    warn_once(log, "The first column is left out, since it has no name and only marks the rows.")
    return table.cells.iloc[:, 1:]


def refuse_any(table: Table, cells: "DataFrame", is_faulty: np.ndarray, wanted: str) -> None:
    for row, place in np.argwhere(is_faulty):
        cell = cells.iloc[[row], place].to_numpy(object, na_value=np.nan)[0]
        shown = repr(cell[:40]) if isinstance(cell, str) else f"{cell:g}".replace("nan", "a gap")
        where = table.place(cells.index[row], cells.columns[place])
        raise InputError(f"{where}: {shown} is not {wanted}")


def _numbers(table: Table, cells: "DataFrame", wanted: str) -> np.ndarray:
    texts = cells.select_dtypes(exclude=["number", "bool"])
    for column in texts:
        is_faulty = [not readings(cell) for cell in texts[column].fillna("")]
        refuse_any(table, texts[[column]], np.c_[is_faulty], wanted)
    rows = cells.to_numpy(float, na_value=np.nan).copy(order="C")
    refuse_any(table, cells, ~np.isfinite(rows), wanted)
    return rows


def numbers_of(table: Table) -> np.ndarray:
    wanted = "a number; for text and gaps, define read_table and call table.frame() in it"
    return _numbers(table, without_row_names(table), wanted)


def frame_of(table: Table) -> "DataFrame":
    """A column without a name is called by its place. Row names become the index."""
    cells = table.cells.reset_index(drop=True)
    if _has_row_names(table):
        cells = cells.set_index(cells.columns[0]).rename_axis(None)
    return cells.rename(columns=table.names)


def mapping_of(table: Table, outputs: Outputs) -> tuple[np.ndarray, np.ndarray, str]:
    """The inputs and the targets as booleans, and in words which columns they are."""
    cells, wanted = without_row_names(table), "binary; write 0, 1, FALSE or TRUE"
    bits = _numbers(table, cells, wanted)
    if len(bits) > 1 and bits.shape[1] > 3 and (np.diff(bits[0]) == 1).all():
        warn_once(log, "The first row is left out, since it only numbers the columns.")
        cells, bits = cells[1:], bits[1:]
    refuse_any(table, cells, (bits != 0) & (bits != 1), wanted)
    columns = cells.columns
    if isinstance(outputs, int):
        targets = list(columns[-outputs:])
    else:
        targets = [table.named(key) if isinstance(key, str) else key - 1 for key in outputs]
    for column in set(targets) - set(columns):
        raise InputError(
            f"task.outputs names column {column + 1}, which is not in the table: "
            f"that has the columns {columns[0] + 1} to {columns[-1] + 1}"
        )
    is_target = columns.isin(targets)
    if is_target.all():
        raise InputError(
            f"task.outputs leaves none of the {len(columns)} columns as an input; "
            "set it to the number of last columns that are targets, or to a list of them"
        )
    names = np.array([table.names.get(column, f"column {column + 1}") for column in columns])
    listed = [shortened(", ".join(names[chosen]), 120) for chosen in (~is_target, is_target)]
    words = "inputs: {}; targets: {}".format(*listed)
    return bits[:, ~is_target] == 1, bits[:, is_target] == 1, words
