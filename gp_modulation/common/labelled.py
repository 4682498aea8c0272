"""From a table's columns to what a classifier learns: features that are numbers, and labels."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from gp_modulation.common.callers import warn_once
from gp_modulation.common.columns import Cell, Columns
from gp_modulation.common.errors import InputError
from gp_modulation.common.sheets import places_named

MAX_CATEGORIES = 20

log = logging.getLogger(__name__)


def features_and_labels(
    table: Columns, label: int | str, ignore: Sequence[int | str] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """A row of features for each label. The later of its two values is +1, and the other -1.

    A column is given by its name, or by its index as in NumPy.
    """
    label_column, *ignored = (_find(table, column) for column in (label, *ignore))
    rows, labels = _labels(table, label_column)
    columns = [c for c in range(len(table.cells)) if c != label_column and c not in ignored]
    features = [feature for column in columns for feature in _features(table, column, rows)]
    if not features:
        raise InputError("no column is left as a feature")
    if gappy := [
        _called(table, c) for c in columns if any(table.cells[c][r] is None for r in rows)
    ]:
        warn_once(log, f"Empty cells get the mean of their column, in {_first_few(gappy)}.")
    return np.column_stack(features), labels


def _first_few(words: list[str]) -> str:
    return ", ".join(words[:4]) + ", …" * (len(words) > 4)


def _find(table: Columns, column: int | str) -> int:
    count = len(table.cells)
    if isinstance(column, int):
        if not -count <= column < count:
            raise InputError(f"there is no column {column}: they count from 0 to {count - 1}")
        return column % count
    if not table.headers:
        raise InputError(f"no header names the columns, so give {column!r} by its index, from 0")
    return places_named([column], table.headers)[0]


def _called(table: Columns, column: int) -> str:
    """As a setting would give it."""
    return repr(table.name(column)[:40]) if table.name(column) else f"at index {column}"


def _shown(cell: Cell) -> str:
    return f"{cell:g}" if isinstance(cell, float) else f"{cell!r:.40}"


def _values(cells: list[Cell]) -> Counter[Cell]:
    return Counter(cell for cell in cells if cell is not None)


def _labels(table: Columns, column: int) -> tuple[list[int], np.ndarray]:
    """The rows that have a label, and their labels."""
    cells, called = table.cells[column], _called(table, column)
    values = _values(cells)
    if len(values) != 2:
        raise InputError(f"the label needs two values, but {_instead_of_two(table, column)}")
    rows = [row for row, cell in enumerate(cells) if cell is not None]
    if unlabelled := len(cells) - len(rows):
        first = table.place(cells.index(None), column)
        warn_once(
            log, f"Rows with no label {called} are left out: {unlabelled:,}, first at {first}."
        )
    positive = max(values, key=lambda cell: (isinstance(cell, str), cell))
    return rows, np.array([1.0 if cells[row] == positive else -1.0 for row in rows])


def _instead_of_two(table: Columns, column: int) -> str:
    cells = table.cells[column]
    values = [value for value, _ in _values(cells).most_common()]
    found = f"the column {_called(table, column)} has {len(values):,}: "
    found += _first_few(list(map(_shown, values[:5])))
    if len(values) == 3:  # the rarest may be a slip
        found += f" (the last at {table.place(cells.index(values[2]), column)})"
    others = [c for c, other in enumerate(table.cells) if len(_values(other)) == 2]
    if not others:
        return found
    return f"{found}. task.label may be the column {_called(table, others[0])}, which has two"


def _features(table: Columns, column: int, rows: list[int]) -> list[np.ndarray]:
    """What a column becomes. The gaps of a feature are filled with its mean."""
    cells, called = [table.cells[column][row] for row in rows], _called(table, column)
    values = _values(cells)
    if not values:
        warn_once(log, f"The column {called} is left out, since it is empty.")
    if not values or _numbers_the_rows(table, column):
        return []
    words = sorted(value for value in values if isinstance(value, str))
    if words and len(words) < len(values):
        numbers = sum(isinstance(cell, float) for cell in cells)
        rarer = str if 2 * numbers >= values.total() else float
        row = next(row for row in rows if isinstance(table.cells[column][row], rarer))
        raise InputError(
            f"{table.place(row, column)}: the column {called} mixes text and numbers, as with "
            f"{_shown(table.cells[column][row])}; correct that, or list it in task.ignore"
        )
    if len(words) > MAX_CATEGORIES or len(words) == values.total() > 2:
        raise InputError(
            f"the column {called} holds {len(words):,} different texts, such as "
            f"{_shown(words[0])}. Up to {MAX_CATEGORIES} that recur can be categories; "
            "list the column in task.ignore to leave it out"
        )
    is_gap = np.array([cell is None for cell in cells])
    if len(words) > 2:
        warn_once(log, f"The text of the column {called} becomes {len(words)} features of 0 or 1.")
    marked = words if len(words) > 2 else words[-1:]
    features = np.array(
        [[c == word for c in cells] for word in marked] if words else [cells], float
    )
    return [np.where(is_gap, (f[~is_gap] / values.total()).sum(), f) for f in features]


def _numbers_the_rows(table: Columns, column: int) -> bool:
    """Such a column has no name if pandas or R wrote it. In a sorted table it tells the label."""
    cells = table.cells[column]
    is_index = column == 0 and bool(table.headers) and not table.name(0)
    if is_index and len(set(cells)) == len(cells):
        warn_once(
            log, "The first column is left out, since it has no name and only marks the rows."
        )
        return True
    if len(cells) > 4 and any(all(c == n for n, c in enumerate(cells, one)) for one in (0, 1)):
        called = _called(table, column)
        warn_once(log, f"The column {called} counts the rows; to leave it out, use task.ignore.")
    return False
