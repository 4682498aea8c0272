"""Finds the table in a CSV file as a spreadsheet saves it: with a title, a header and margins."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, zip_longest
from typing import NamedTuple
from unicodedata import normalize

from gp_modulation.common.errors import InputError, suggestion

MAX_CELLS = 10**7
SAMPLE_ROWS = 200
_NUMBERS = re.compile(r"[+-]?[\d\s.,;]+")


class CellKind(NamedTuple):
    """What the cells of a table should hold, and how to say so."""

    is_value: Callable[[str], bool]
    name: str
    """Completes "this is not…"."""
    advice: str
    if_empty: str
    numbers_head_columns: bool
    """Whether a row that counts 1, 2, 3… is surely a header."""
    separators: str = "\t;,"
    """A tie goes to the first, since a comma may be a decimal one."""


class Row(NamedTuple):
    """A row of the file that is not empty."""

    number: int
    cells: list[str]
    """Without white space around them, and without the empty ones at the end."""
    length: int
    """How many cells it has with the empty ones."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def counts_columns(self, width: int) -> bool:
        return self.filled in ([str(n) for n in range(first, first + width)] for first in (0, 1))

    def fault(self, column: int, cause: str) -> InputError:
        return InputError(f"row {self.number}, column {column + 1}: {cause}")


@contextmanager
def blaming_file(source: str) -> Iterator[None]:
    try:
        yield
    except (InputError, csv.Error) as error:
        raise InputError(f"{source}: {error}") from None


def folded(name: str) -> str:
    """The form in which two spellings of a name or a word are equal."""
    return " ".join(normalize("NFKC", name).split()).casefold()


def places_named(names: Sequence[str], headers: Sequence[Sequence[str]]) -> list[int]:
    """Where each name stands, in the last of the headers that have the most of them."""
    wanted = set(map(folded, names))
    header = max(reversed(headers), key=lambda cells: len(wanted & set(map(folded, cells))))
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(header):
        places.setdefault(folded(cell), []).append(place)
    for name in names:
        if not (found := places.get(folded(name))):
            raise InputError(f"no column is called {name!r}: {suggestion(name, header):.200}")
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {name!r}")
    return [places[folded(name)][0] for name in names]


def _rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not empty, numbered as a spreadsheet does."""
    records = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for number, record in enumerate(records, 1):
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells, len(record))


class Sheet:
    """A file's rows, as the headings above its table and the table's body."""

    def __init__(self, text: str, cell_kind: CellKind) -> None:
        if "\0" in text:
            raise InputError("this is not a text file; save it as CSV, in UTF-8")
        self._cell_kind = cell_kind
        self.separator = max(cell_kind.separators, key=lambda mark: self._yield_of(text, mark))
        if text.count(self.separator) + text.count("\n") > MAX_CELLS:
            raise InputError(f"the table is larger than the limit of {MAX_CELLS:,} cells")
        self.headings, self.body = self._split(list(_rows(text, self.separator)))
        self.width = Counter(len(row.cells) for row in self.body).most_common(1)[0][0]
        is_named = self.headings and len(self.headings[-1].filled) > 1  # one cell is a title
        self.header = self.headings[-1] if is_named else None
        self.columns = self._used_columns()

    def _count_values(self, row: Row) -> int:
        return sum(map(self._cell_kind.is_value, row.cells))

    def _yield_of(self, text: str, separator: str) -> tuple[int, ...]:
        try:
            return self._merit(list(islice(_rows(text, separator), SAMPLE_ROWS)), separator)
        except csv.Error:  # with the wrong separator, a wide row is one cell too long to read
            return (-1,)

    def _merit(self, rows: list[Row], separator: str) -> tuple[int, ...]:
        """How many values the separator cuts the first rows into, or else how many cells."""
        values = sum(map(self._count_values, rows))
        return values, 0 if values else sum(len(row.cells) for row in rows)

    def _is_heading(self, row: Row, width: int) -> bool:
        """Whether this is a title or a header. A faulty row of the body must not pass for one."""
        if self._cell_kind.numbers_head_columns and width > 3 and row.counts_columns(width):
            return True
        first = row.filled[0]
        opens_with_text = not self._cell_kind.is_value(first) and not _NUMBERS.fullmatch(first)
        return opens_with_text and self._count_values(row) <= (len(row.filled) < width)

    def _split(self, rows: list[Row]) -> tuple[list[Row], list[Row]]:
        is_value = self._cell_kind.is_value
        widths = Counter(len(row.filled) for row in rows if any(map(is_value, row.cells)))
        if not widths:
            if len(rows) < 2:
                raise InputError(self._cell_kind.if_empty)
            return rows[:1], rows[1:]  # so that the first value is refused by name
        width = max(widths, key=lambda width: (widths[width], width))
        starts = (place for place, row in enumerate(rows) if not self._is_heading(row, width))
        start = next(starts, len(rows) - 1)
        return rows[:start], rows[start:]

    def _used_columns(self) -> list[int]:
        """All columns of the table, except the blank ones that serve as margins."""
        names = self.header.cells if self.header else []
        columns = zip_longest(names, *(row.cells[: self.width] for row in self.body), fillvalue="")
        return [index for index, column in enumerate(columns) if any(column)]

    def values(self, row: Row) -> list[str]:
        """The row's cell in each column. Any that is missing or no value is refused by name."""
        cell_kind, width, length = self._cell_kind, self.columns[-1] + 1, len(row.cells)
        cells = [row.cells[column] for column in self.columns if column < length]
        for column, cell in zip(self.columns, cells, strict=False):
            if not cell_kind.is_value(cell):
                cause = f"{cell[:40]!r} is not {cell_kind.name}" if cell else "the cell is empty"
                raise row.fault(column, f"{cause}; {cell_kind.advice}")
        if length != width:
            cause = f"the row ends at column {length}, but the table at column {width}"
            raise row.fault(min(length, width), cause)
        return cells
