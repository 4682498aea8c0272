"""A user's binary mapping, from a CSV file as a spreadsheet saves it."""

from functools import lru_cache
from unicodedata import normalize

import numpy as np

from gp_modulation.backprop.mappings import Mapping
from gp_modulation.common.errors import InputError
from gp_modulation.common.sheets import Contents, Row, Sheet, blaming_file, places_named


@lru_cache(1024)
def _bit(cell: str) -> bool | None:
    """What the cell stands for, or None if it is not binary."""
    try:
        return {0.0: False, 1.0: True}.get(float(normalize("NFKC", cell).replace(",", ".")))
    except ValueError:
        return {"false": False, "true": True}.get(cell.lower())


_BITS = Contents(
    is_value=lambda cell: _bit(cell) is not None,
    kind="binary",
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
        raise InputError("task.outputs gives names, but no header names every column")
    return sorted(set(places_named(names, headers)))


def _parse(text: str, outputs: int | tuple[str, ...]) -> Mapping:
    sheet = Sheet(text, _BITS)
    _refuse_split_decimals(sheet)
    bits = np.array([list(map(_bit, sheet.values(row))) for row in sheet.body], bool)
    columns = sheet.columns
    if isinstance(outputs, int):
        targets = list(range(len(columns)))[-outputs:]
    else:
        targets = _named_columns(outputs, sheet.headings, columns)
    if len(targets) == len(columns):
        raise InputError(
            f"task.outputs leaves none of the {len(columns)} columns as an input; "
            "set it to the number of last columns that are targets, or to their names"
        )
    return Mapping(np.delete(bits, targets, axis=1), bits[:, targets])


def parse_mapping(text: str, outputs: int | tuple[str, ...], source: str) -> Mapping:
    """A pattern for each row. `outputs` counts the last columns, or names the targets' columns."""
    with blaming_file(source):
        return _parse(text, outputs)
