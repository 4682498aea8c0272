"""A user's binary mapping, from a CSV file as a spreadsheet saves it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from gp_modulation.backprop.mappings import Mapping
from gp_modulation.common.errors import InputError, suggestion

MAX_CELLS = 10**7
SEPARATORS = "\t;,"  # a tie goes to the first, since a comma may be a decimal one
_SAMPLE_ROWS = 200
_ADVICE = "write 0, 1, FALSE or TRUE, between commas, semicolons or tabs"
_NUMBERS = re.compile(r"[+-]?[\d\s.,;]+")


class Row(NamedTuple):
    """A row of the file that is not empty."""

    number: int
    cells: list[str]
    """Without white space around them, and without the empty ones at the end."""


@lru_cache(1024)
def _bit(cell: str) -> bool | None:
    """What the cell stands for, or None if it is not binary."""
    try:
        return {0.0: False, 1.0: True}.get(float(normalize("NFKC", cell).replace(",", ".")))
    except ValueError:
        return {"false": False, "true": True}.get(cell.lower())


def _count_bits(row: Row) -> int:
    return sum(_bit(cell) is not None for cell in row.cells)


def _rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not empty, numbered as a spreadsheet does."""
    records = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for number, record in enumerate(records, 1):
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells)


def _find_separator(text: str) -> str:
    """The one that cuts the first rows into the most binary cells, or else the most cells."""

    def score(separator: str) -> tuple[int, int]:
        try:
            rows = list(islice(_rows(text, separator), _SAMPLE_ROWS))
        except csv.Error:  # with the wrong separator, a wide row is one cell too long to read
            return -1, -1
        bits = sum(map(_count_bits, rows))
        return bits, 0 if bits else sum(len(row.cells) for row in rows)

    return max(SEPARATORS, key=score)


def _is_heading(row: Row, width: int) -> bool:
    """Whether this is a title or a header. A faulty pattern must not pass for one."""
    filled = [cell for cell in row.cells if cell]
    if width > 3 and filled in ([str(n) for n in range(s, s + width)] for s in (0, 1)):
        return True  # numbered columns
    opens_with_text = _bit(filled[0]) is None and not _NUMBERS.fullmatch(filled[0])
    return opens_with_text and _count_bits(row) <= (len(filled) < width)


def _split_headings(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows above the patterns, and the patterns."""
    widths = Counter(len(row.cells) - row.cells.count("") for row in rows if _count_bits(row))
    if not widths:
        if len(rows) < 2:
            raise InputError("there are no patterns; write one to a row, as 0s and 1s")
        return rows[:1], rows[1:]  # so that the first value is refused by name
    width = max(widths, key=lambda width: (widths[width], width))
    start = next((i for i, row in enumerate(rows) if not _is_heading(row, width)), len(rows) - 1)
    return rows[:start], rows[start:]


def _used_columns(headings: list[Row], patterns: list[Row]) -> list[int]:
    """All columns of the table, except the blank ones that serve as margins."""
    width = Counter(len(row.cells) for row in patterns).most_common(1)[0][0]
    header = headings[-1].cells if headings else []
    if len(header) - header.count("") < 2:
        header = []  # a title
    columns = zip_longest(header, *(row.cells[:width] for row in patterns), fillvalue="")
    used = [index for index, column in enumerate(columns) if any(column)]
    if 2 * len(header) == width and all(set(row.cells[1::2]) == {"0"} for row in patterns):
        raise InputError(
            f"row {headings[-1].number} names {len(header)} columns and the patterns have {width}; "
            "with decimal commas, separate the columns by semicolons"
        )
    return used


def _read_pattern(row: Row, columns: list[int]) -> list[bool | None]:
    width, length = columns[-1] + 1, len(row.cells)
    bits = [_bit(row.cells[column]) for column in columns if column < length]
    if None in bits:
        column = columns[bits.index(None)]
        cell = row.cells[column]
        problem = f"{cell[:40]!r} is not binary" if cell else "the cell is empty"
        raise InputError(f"row {row.number}, column {column + 1}: {problem}; {_ADVICE}")
    if length != width:
        raise InputError(
            f"row {row.number}, column {min(length, width) + 1}: "
            f"the row ends at column {length}, but the table at column {width}"
        )
    return bits


def _named_columns(names: tuple[str, ...], headings: list[Row], columns: list[int]) -> list[int]:
    """The names' places among the columns, by the header that has the most of them."""

    def fold(name: str) -> str:
        return " ".join(name.split()).casefold()

    wanted = [fold(name) for name in names]
    headers = [[r.cells[c] for c in columns] for r in headings if len(r.cells) == columns[-1] + 1]
    if not headers:
        raise InputError("task.outputs gives names, but no header names every column")
    header = max(reversed(headers), key=lambda cells: len(set(wanted) & set(map(fold, cells))))
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(header):
        places.setdefault(fold(cell), []).append(place)
    for name, key in zip(names, wanted, strict=True):
        if key not in places:
            raise InputError(f"no column is called {name!r}: {suggestion(name, header):.200}")
        if len(places[key]) > 1:
            raise InputError(f"{len(places[key])} columns are called {name!r}")
    return sorted({places[key][0] for key in wanted})


def _parse(text: str, outputs: int | tuple[str, ...]) -> Mapping:
    if "\0" in text:
        raise InputError("this is not a text file; save it as CSV, in UTF-8")
    if max(map(text.count, SEPARATORS)) + text.count("\n") > MAX_CELLS:
        raise InputError(f"the table is larger than the limit of {MAX_CELLS:,} cells")
    headings, patterns = _split_headings(list(_rows(text, _find_separator(text))))
    columns = _used_columns(headings, patterns)
    bits = np.array([_read_pattern(row, columns) for row in patterns], bool)
    if isinstance(outputs, int):
        targets = list(range(len(columns)))[-outputs:]
    else:
        targets = _named_columns(outputs, headings, columns)
    if len(targets) == len(columns):
        raise InputError(
            f"task.outputs leaves none of the {len(columns)} columns as an input; "
            "set it to the number of last columns that are targets, or to their names"
        )
    return Mapping(np.delete(bits, targets, axis=1), bits[:, targets])


def parse_mapping(text: str, outputs: int | tuple[str, ...], source: str) -> Mapping:
    """A pattern for each row. `outputs` counts the last columns, or names the targets' columns."""
    try:
        return _parse(text, outputs)
    except (InputError, csv.Error) as error:
        raise InputError(f"{source}: {error}") from None
