"""A table as what a classifier learns from: features that are numbers, and labels."""

import logging
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gp_modulation.common.callers import warn_once
from gp_modulation.common.errors import InputError
from gp_modulation.tables.cells import folded, readings
from gp_modulation.tables.reader import Table
from gp_modulation.tables.views import refuse_any, without_row_names

if TYPE_CHECKING:
    from pandas import Series

MAX_CATEGORIES = 20

log = logging.getLogger(__name__)


def features_and_labels(
    table: Table, label: int | str, ignore: Sequence[int | str] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """A row of features for each label. The later of its two values is +1, and the other -1.

    A column is given by its name, or by its index as in NumPy. A gap in the features is NaN.
    """
    target, *ignored = (_find(table, key) for key in (label, *ignore))
    labels = _labels(table, target)
    cells = without_row_names(table).drop(columns=[target, *ignored], errors="ignore")
    cells = cells.loc[labels.index]
    features = {c: _features(table, cells[c]) for c in cells if _is_feature(table, cells[c])}
    if not features:
        raise InputError("no column is left as a feature")
    if gappy := [table.called(c) for c in features if np.isnan(features[c]).any()]:
        warn_once(log, f"Gaps, such as NA, get the mean of their column, in {_first_few(gappy)}.")
    return np.column_stack(list(features.values())), np.where(labels == labels.max(), 1.0, -1.0)


def has_label(table: Table, label: int | str) -> np.ndarray:
    """For each row, whether `features_and_labels` gives it."""
    return table.cells[_find(table, label)].notna().to_numpy()


def gaps_filled(features: np.ndarray, learn_from: np.ndarray) -> np.ndarray:
    """Each gap gets the mean of its column in the rows to learn from, or 0 if they have none."""
    counts = np.maximum((~np.isnan(learn_from)).sum(axis=0), 1)
    means = np.nansum(learn_from / counts, axis=0)  # dividing first, the sum cannot overflow
    return np.where(np.isnan(features), means, features)


def _first_few(words: list[str]) -> str:
    return ", ".join(words[:4]) + ", …" * (len(words) > 4)


def _find(table: Table, key: int | str) -> int:
    if isinstance(key, str):
        return table.named(key)
    cells = table.cells.dropna(axis=1, how="all") if table.is_file else table.cells
    if not -cells.shape[1] <= key < cells.shape[1]:
        raise InputError(f"there is no column {key}: they count from 0 to {cells.shape[1] - 1}")
    return cells.columns[key]


def _in_one_spelling(cells: "Series") -> "Series":
    if cells.dtype != "str":
        return cells
    return cells.map({text: folded(text) for text in cells.dropna().unique()})


def _labels(table: Table, column: int) -> "Series":
    """Of the rows that have one."""
    cells, called = _in_one_spelling(table.cells[column]), table.called(column)
    values = cells.value_counts().index.tolist()
    if len(values) != 2:
        found = f"the column {called} has {len(values):,}: "
        found += _first_few([f"{value!r:.40}" for value in values[:5]])
        if len(values) == 3:  # the rarest may be a slip
            found += f" (the last at {table.place((cells == values[2]).idxmax(), column)})"
        for other in table.cells.columns[table.cells.nunique() == 2][:1]:
            found += f". task.label may be the column {table.called(other)}, which has two"
        raise InputError(f"the label needs two values, but {found}")
    if count := cells.isna().sum():
        first = table.place(cells.isna().idxmax(), column)
        warn_once(log, f"Rows with no label {called} are left out: {count:,}, first at {first}.")
    return cells.dropna()


def _is_feature(table: Table, cells: "Series") -> bool:
    is_empty = cells.isna().all()
    if is_empty or _numbers_the_rows(table.cells[cells.name], table.names.get(cells.name, "")):
        cause = "is empty" if is_empty else "only numbers the rows"
        warn_once(log, f"The column {table.called(cells.name)} is left out, since it {cause}.")
        return False
    return True


def _numbers_the_rows(cells: "Series", name: str) -> bool:
    """In a table that is sorted by label, such a column would give the label away."""
    count = len(cells)
    if cells.dtype == "str" or count < 5 or cells.nunique() < count or (cells % 1 != 0).any():
        return False
    counts_up = (np.diff(cells) == 1).all()
    is_crowded = count >= 20 and cells.max() - cells.min() < 2 * count  # chance would repeat one
    return bool(counts_up or is_crowded or re.search(r"(?i:(\b|_)id)$|[a-z]I[Dd]$", name))


def _features(table: Table, cells: "Series") -> np.ndarray:
    """What a column becomes: itself, or a feature of 0 or 1 for each word."""
    column, called = cells.name, table.called(cells.name)
    if cells.dtype != "str":
        numbers = cells.to_frame().to_numpy(float, na_value=np.nan)
        refuse_any(table, cells.to_frame(), np.isinf(numbers), "a finite number")
        return numbers
    cells = _in_one_spelling(cells)
    texts = cells.dropna()
    words = sorted(texts.unique())
    is_numeric = texts.isin([word for word in words if readings(word) and not word.isalpha()])
    if is_numeric.any():
        row = is_numeric.idxmin() if is_numeric.mean() >= 0.5 else is_numeric.idxmax()
        raise InputError(
            f"{table.place(row, column)}: the column {called} mixes text and numbers, as with "
            f"{table.cells.at[row, column]!r:.40}; correct that, or list it in task.ignore"
        )
    if len(words) > MAX_CATEGORIES or len(words) == len(texts) > 2:
        raise InputError(
            f"the column {called} holds {len(words):,} different texts, such as "
            f"{words[0]!r:.40}. Up to {MAX_CATEGORIES} that recur can be categories; "
            "list the column in task.ignore to leave it out"
        )
    if len(words) == 1:  # as with ticks, a gap is then the other category
        return cells.notna().to_numpy(float)
    if len(words) > 2:
        warn_once(log, f"The column {called} becomes {len(words)} features of 0 or 1.")
    marked = words if len(words) > 2 else words[1:]
    return np.column_stack([np.where(cells.isna(), np.nan, cells == word) for word in marked])
