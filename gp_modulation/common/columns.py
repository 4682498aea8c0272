"""A table whose columns hold numbers or text, and may have gaps, from a CSV file or an array."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.common.numbers import decimal_marks, number_in, readings_of
from gp_modulation.common.sheets import SAMPLE_ROWS, CellKind, Row, Sheet, folded

Cell = float | str | None
"""Text is folded to one spelling, and a gap is None."""

_GAPS = {"", "?", "-", "–", "—", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null"}
_UNIT = re.compile(r"\s*[%$€£¥]\s*")
_MOST_HEADINGS = 20


@dataclass(frozen=True)
class Columns:
    """The cells of a table, column by column."""

    cells: list[list[Cell]]
    headers: list[list[str]]
    """Each row above the table that may name its columns. The likeliest comes last."""
    place: Callable[[int, int], str]
    """Says where a user finds the cell of a row and a column."""

    def name(self, column: int) -> str:
        return self.headers[-1][column] if self.headers else ""


def _readings(cell: str) -> dict[str, float]:
    return readings_of(cell) or readings_of(_UNIT.sub("", cell, count=1))


def _is_gap(cell: str) -> bool:
    return cell.lower() in _GAPS


_ANYTHING = CellKind(
    is_value=lambda cell: bool(_readings(cell)),
    name="a number",
    advice="",
    if_empty="there is no table of at least two rows and two columns",
    numbers_head_columns=True,
    separators="\t;,| ",
)


class _MixedSheet(Sheet):
    """Here text does not give a heading away. A heading is a row unlike those below it."""

    def _merit(self, rows: list[Row], separator: str) -> tuple[int, ...]:
        cuts_most_rows = 2 * sum(row.length > 1 for row in rows) > len(rows)
        return cuts_most_rows, separator != " ", sum(map(self._count_values, rows))

    def _split(self, rows: list[Row]) -> tuple[list[Row], list[Row]]:
        start = 0
        while start < _MOST_HEADINGS and self._heads(rows[start : start + SAMPLE_ROWS]):
            start += 1
        if sum(len(row.filled) > 1 for row in rows[start:]) < 2:
            raise InputError(self._cell_kind.if_empty)
        return rows[:start], rows[start:]

    def _heads(self, rows: list[Row]) -> bool:
        """Whether the first row is a title or a header of the others."""
        below = [row for row in rows[1:] if len(row.filled) > 1]
        if not below:
            return False
        first, width = rows[0], Counter(len(row.cells) for row in below).most_common(1)[0][0]
        numbers = [cell for cell in first.filled if _readings(cell)]
        if len(numbers) > 2 and first._replace(cells=numbers).counts_columns(len(numbers)):
            return True
        if not _readings(first.filled[0]) and len(first.filled) <= max(1, width // 3):
            return True
        votes = [
            _fit(cell, [row.cells[column] for row in below if column < len(row.cells)])
            for column, cell in enumerate(first.cells)
        ]
        return -1 in votes and sum(votes) <= 0


def _fit(cell: str, below: list[str]) -> int:
    """1 if the cell is like those below it, -1 if it is unlike them, and 0 if one cannot say."""
    others = [folded(other) for other in below if not _is_gap(other)]
    if _is_gap(cell) or not others:
        return 0
    if 2 * sum(bool(_readings(other)) for other in others) >= len(others):
        return 1 if _readings(cell) else -1
    if folded(cell) in others:
        return 1
    return -1 if 2 * len(set(others)) <= len(others) else 0


def parse_columns(text: str) -> Columns:
    """The table in a CSV file, without its title and any notes below it."""
    sheet = _MixedSheet(text, _ANYTHING)
    rows = list(sheet.body)
    while len(rows[-1].filled) == 1 and not _readings(rows[-1].filled[0]):
        rows.pop()
    used = _used_columns(rows, sheet.headings)
    marks = decimal_marks((_readings(cell) for row in rows for cell in row.cells), sheet.separator)

    def read(row: Row, column: int) -> Cell:
        cell = _cell_at(row, column)
        if readings := _readings(cell):
            return number_in(readings, marks, row, column)
        return None if _is_gap(cell) else folded(cell)

    for column in used:
        _refuse_mixed_units(rows, column)
    headers = [[_cell_at(row, column) for column in used] for row in reversed(sheet.headings)]
    headers = [names for names in headers if sum(map(bool, names)) >= max(2, len(used) - 1)]
    return Columns(
        [[read(row, column) for row in rows] for column in used],
        sorted(headers, key=lambda names: len(set(names) - {""})),
        lambda row, column: f"row {rows[row].number}, column {used[column] + 1}",
    )


def _cell_at(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _used_columns(rows: list[Row], headings: list[Row]) -> list[int]:
    """Those that are not empty. A ragged row is refused, since its cells may have slipped."""
    length = Counter(row.length for row in rows).most_common(1)[0][0]
    used = sorted({c for row in rows for c, cell in enumerate(row.cells[:length]) if cell})
    named = len(headings[-1].cells) if headings else 0
    width = used[-1] + 1
    for row in rows:
        if row.length < width or len(row.cells) > length:
            cause = f"the row ends at column {row.length}, but the table at column {width}"
            raise row.fault(min(row.length, width), cause)
    # R writes no name above the column of its row names, so that its header is one cell short.
    if width > named > max(1, width // 3) and not any(len(h.cells) >= width for h in headings):
        raise InputError(
            f"row {headings[-1].number} names {named} columns and the rows have {width}; "
            "name every column, and with decimal commas separate the columns by semicolons"
        )
    return used


def _refuse_mixed_units(rows: list[Row], column: int) -> None:
    """A unit is passed over, which is sound only if all of a column's numbers have the same."""
    examples: dict[str, str] = {}
    for row in rows:
        if _readings(cell := _cell_at(row, column)):
            examples.setdefault("".join(_UNIT.findall(cell)).strip(), cell)
        if len(examples) > 1:
            first = next(iter(examples.values()))
            raise row.fault(column, f"{cell!r} and {first!r} above it differ in their units")


def array_columns(table: Any) -> Columns:
    """The table in an array, in a list of rows, or in a pandas DataFrame."""
    rows = np.array(table, object)
    if rows.ndim != 2 or min(rows.shape) < 2:
        raise InputError(f"there should be at least two rows and two columns, not {rows.shape}")
    names = [str(name) for name in getattr(table, "columns", ())]
    columns = Columns(
        [list(map(_from_object, column)) for column in rows.T],
        [names] if names else [],
        lambda row, column: f"[{row}, {column}]",
    )
    for column, cells in enumerate(columns.cells):
        for row in (row for row, cell in enumerate(cells) if cell in (math.inf, -math.inf)):
            raise InputError(f"{columns.place(row, column)}: {cells[row]} is not a finite number")
    return columns


def _from_object(value: Any) -> Cell:
    if isinstance(value, Real):
        return None if math.isnan(value) else float(value)
    text = "" if value is None else folded(str(value))
    return readings_of(text).get(".", None if _is_gap(text) else text)
