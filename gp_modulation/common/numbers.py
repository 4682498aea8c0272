"""A table of numbers, from a CSV file. Where a file could mean two things, it is refused."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from unicodedata import normalize

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.common.sheets import CellKind, Row, Sheet, blaming_file

_MARKS = {".": ",", ",": "."}  # each decimal mark, and what may then group the thousands
_PATTERNS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, other in _MARKS.items()
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", f"{other} '’") for mark, other in _MARKS.items()}


@lru_cache(2**16)
def readings_of(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number."""
    text = normalize("NFKC", cell).replace("−", "-")
    marks = (mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text))
    values = {mark: float(text.translate(_TO_PYTHON[mark])) for mark in marks}
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


_NUMBERS = CellKind(
    is_value=lambda cell: bool(readings_of(cell)),
    name="a number",
    advice="every cell of the table must hold a number",
    if_empty="there are no rows of numbers",
    numbers_head_columns=False,
    separators="\t;, ",
)


def parse_numbers(text: str, source: str) -> np.ndarray:
    """The rows of the table, without its title and header."""
    with blaming_file(source):
        sheet = Sheet(text, _NUMBERS)
        readings = [list(map(readings_of, sheet.values(row))) for row in sheet.body]
        _refuse_doubtful_layout(sheet)
        marks = decimal_marks(chain(*readings), sheet.separator)
        return np.array(
            [
                [
                    number_in(cell, marks, row, c)
                    for c, cell in zip(sheet.columns, cells, strict=True)
                ]
                for row, cells in zip(sheet.body, readings, strict=True)
            ]
        )


def decimal_marks(readings: Iterable[dict[str, float]], separator: str) -> set[str]:
    """Cells such as 0.5 or 1,25 show which mark the file uses, and so what 1,234 means."""
    marks = {mark for cell in readings if len(cell) == 1 for mark in cell}
    return marks or (set() if separator == ";" else {"."})


def number_in(readings: dict[str, float], marks: set[str], row: Row, column: int) -> float:
    values = set(readings.values())
    if len(values) == 1:
        return values.pop()
    cell = row.cells[column]
    if len(marks) == 1 and (mark := next(iter(marks))) in cell:
        return readings[mark]
    raise row.fault(
        column,
        f"{cell!r} could be {min(values):g} or {max(values):g}; "
        "write no mark between thousands, and a fourth decimal place if it is a fraction",
    )


def _refuse_doubtful_layout(sheet: Sheet) -> None:
    first, width = sheet.body[0], len(sheet.columns)
    if header := sheet.header:
        for column in sheet.columns if sheet.separator != " " else ():
            if not any(header.cells[column : column + 1]):
                raise header.fault(
                    column,
                    "the header has no name here. If the column only numbers the rows, delete it; "
                    "with decimal commas, separate the columns by semicolons",
                )
    elif width > 2 and first.counts_columns(width):
        raise InputError(
            f"row {first.number} may number the columns, or be data; "
            "delete it, or put a row of names above it"
        )
    elif sheet.headings and sheet.separator == "," and width == 2:
        lines = (",".join(row.cells) for row in sheet.body)
        if all(re.fullmatch(r"-?\d+,\d+", line) for line in lines):
            raise InputError(
                f"row {first.number} may be two whole numbers, or one with a decimal comma; "
                "name both columns, or write decimal points"
            )
