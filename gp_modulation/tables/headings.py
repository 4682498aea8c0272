"""Tells a header, a title or a note from a row of data, by how its cells fit the columns."""

from gp_modulation.common.errors import InputError
from gp_modulation.tables.cells import folded, is_gap, is_word, readings


class Sample:
    """Some cells of a column, with which another can be compared."""

    def __init__(self, cells: tuple[str, ...]) -> None:
        self.cells = [folded(cell) for cell in cells if not is_gap(cell)]
        self.numbers = [min(found.values()) for found in map(readings, self.cells) if found]
        self.is_numeric = 2 * len(self.numbers) >= len(self.cells) > 0

    def fit(self, cell: str) -> int:
        """1 if the cell is like these, -1 if it is unlike them, and 0 if one cannot say."""
        if is_gap(cell) or not self.cells:
            return 0
        if self.is_numeric:
            values = readings(cell).values()
            return int(min(self.numbers) <= min(values) <= max(self.numbers)) if values else -1
        if folded(cell) in self.cells:
            return 1
        words_recur = 2 * len(set(self.cells)) <= len(self.cells)
        return -1 if words_recur else 0

    def could_hold(self, whole_number: str) -> bool:
        """Not if these are all 0s and 1s and it is neither, or if none is written as it is."""
        if self.is_numeric and set(self.numbers) <= {0, 1}:
            return whole_number in ("0", "1")
        return any(cell.lstrip("+-").isdecimal() for cell in self.cells)


def opens_with_word(row: list[str]) -> bool:
    return is_word(next(filter(None, row), ""))


def names_all(row: list[str], columns: list[Sample]) -> bool:
    """Whether the row has the shape of a header. One name may be empty, as pandas' first is."""
    used = [place for place, column in enumerate(columns) if column.cells]
    if not used or len(row) <= used[-1] or any(row[len(columns) :]):
        return False
    names = [row[place] for place in used]
    may_be_empty = 1 if len(names) > 2 or not names[0] else 0
    return names.count("") <= may_be_empty and 2 * len(set(names)) > len(names)


def is_header(row: list[str], columns: list[Sample], line: int) -> bool:
    """Whether the first row that has the table's shape names its columns."""
    pairs = list(zip(row, columns, strict=False))
    numbers = [(cell, column) for cell, column in pairs if readings(cell)]
    if not _count_up([cell for cell, _ in numbers]):
        has_data = any(column.fit(cell) == 1 or not cell.isdecimal() for cell, column in numbers)
        return not has_data and sum(column.fit(cell) for cell, column in pairs) < 0
    if fit := sum(column.fit(cell) for cell, column in pairs if is_word(cell)):
        return fit < 0
    may_be_data = all(column.could_hold(cell) for cell, column in numbers)
    if may_be_data and len(numbers) > 2:
        raise InputError(f"line {line} may number the columns, or be data; put names above it")
    return not may_be_data


def _count_up(cells: list[str]) -> bool:
    """As pandas numbers the columns, or as years do."""
    if len(cells) < 3 or not cells[0].isdecimal():
        return cells == ["0", "1"]
    return cells == [str(int(cells[0][:9]) + step) for step in range(len(cells))]


def is_remark(row: list[str], columns: list[Sample]) -> bool:
    """Whether this is a title, a note or a row of units, and not even a faulty row of data."""
    pairs = list(zip(row, columns, strict=False))
    fits = [column.fit(cell) for cell, column in pairs]
    if len(row) != len(columns):
        return opens_with_word(row) and any(map(str.isalpha, "".join(row))) and sum(fits) <= 0
    has_data = 1 in fits or any(map(readings, row))
    return not has_data and any(column.is_numeric and is_word(cell) for cell, column in pairs)
