"""A user's binary mapping, from a CSV file as a spreadsheet saves it."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from gp_modulation.backprop.mappings import Mapping
from gp_modulation.common.errors import InputError
from gp_modulation.common.sheets import CellKind, Row, Sheet, blaming_file, places_named
from gp_modulation.common.text import shortened

Outputs = int | tuple[str, ...] | tuple[int, ...]
"""How many last columns are targets, or their names, or their numbers."""
_MOST_LISTED = 12


@lru_cache(1024)
def _bit(cell: str) -> bool | None:
    """What the cell stands for, or None if it is not binary."""
    try:
        return {0.0: False, 1.0: True}.get(float(normalize("NFKC", cell).replace(",", ".")))
    except ValueError:
        return {"false": False, "true": True}.get(cell.lower())


_BITS = CellKind(
    is_value=lambda cell: _bit(cell) is not None,
    name="binary",
    advice="write 0, 1, FALSE or TRUE, between commas, semicolons or tabs",
    if_empty="there are no patterns; write one to a row, as 0s and 1s",
    numbers_head_columns=True,
)


def _refuse_split_decimals(sheet: Sheet) -> None:
    header, width = sheet.header, sheet.width
    if not header or 2 * len(header.cells) != width:
        return
    if all(set(row.cells[1::2]) == {"0"} for row in sheet.body):
        raise InputError(
            f"row {header.number} names {len(header.cells)} columns and the patterns have {width}; "
            "with decimal commas, separate the columns by semicolons"
        )


def _named_columns(names: tuple[str, ...], headings: list[Row], columns: list[int]) -> list[int]:
    headers = [[r.cells[c] for c in columns] for r in headings if len(r.cells) == columns[-1] + 1]
    if not headers:
        raise InputError(
            "task.outputs gives names, but no header names every column; "
            "give the columns' numbers, as in [1, 3]"
        )
    return sorted(set(places_named(names, headers)))


def _numbered_columns(numbers: Sequence[int], columns: list[int]) -> list[int]:
    """Columns count from 1, as in a spreadsheet."""
    for number in numbers:
        if number - 1 not in columns:
            raise InputError(
                f"task.outputs names column {number}, which is not in the table: "
                f"that has the columns {columns[0] + 1} to {columns[-1] + 1}"
            )
    return sorted({columns.index(number - 1) for number in numbers})


def _listed(places: Sequence[int], sheet: Sheet) -> str:
    """Columns by their names, or else by their numbers."""
    columns, names = sheet.columns, sheet.header.cells if sheet.header else []
    has_names = len(names) == columns[-1] + 1 and all(names[column] for column in columns)
    words = [shortened(names[c], 30) if has_names else str(c + 1) for c in columns]
    words = [words[place] for place in places]
    if len(words) > _MOST_LISTED:
        words[_MOST_LISTED - 2 :] = ["…", f"{words[-1]} ({len(words):,} in all)"]
    return ("" if has_names else "column " if len(words) == 1 else "columns ") + ", ".join(words)


def _parse(text: str, outputs: Outputs) -> Mapping:
    sheet = Sheet(text, _BITS)
    _refuse_split_decimals(sheet)
    bits = np.array([list(map(_bit, sheet.values(row))) for row in sheet.body], bool)
    columns = sheet.columns
    if isinstance(outputs, int):
        targets = list(range(len(columns)))[-outputs:]
    elif isinstance(outputs[0], int):
        targets = _numbered_columns([int(number) for number in outputs], columns)
    else:
        targets = _named_columns(tuple(map(str, outputs)), sheet.headings, columns)
    if len(targets) == len(columns):
        raise InputError(
            f"task.outputs leaves none of the {len(columns)} columns as an input; "
            "set it to the number of last columns that are targets, or to a list of them"
        )
    inputs = sorted(set(range(len(columns))) - set(targets))
    chosen = f"inputs: {_listed(inputs, sheet)}; targets: {_listed(targets, sheet)}"
    return Mapping(np.delete(bits, targets, axis=1), bits[:, targets], chosen)


def parse_mapping(text: str, outputs: Outputs, source: str) -> Mapping:
    """A pattern for each row."""
    with blaming_file(source):
        return _parse(text, outputs)
