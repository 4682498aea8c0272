"""Reads a table from the text of a CSV file, or from an array."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gp_modulation.common.errors import InputError, suggestion
from gp_modulation.tables.cells import (
    GAPS,
    UNIT,
    decimal_mark,
    folded,
    gaps_among,
    readings,
)
from gp_modulation.tables.layout import Layout
from gp_modulation.tables.lines import Rows

if TYPE_CHECKING:
    from pandas import DataFrame, Series


@dataclass(frozen=True)
class Table:
    """Columns of numbers or of text, with NaN for a gap. A column is known by its place, from 0."""

    cells: "DataFrame"
    """The index holds a file's lines, or an array's rows."""
    names: dict[int, str]
    """Of the columns that have one."""
    is_file: bool

    def called(self, column: int) -> str:
        return f"{self.names[column]!r:.40}" if column in self.names else f"at index {column}"

    def place(self, row: int, column: int) -> str:
        return f"line {row}, column {column + 1}" if self.is_file else f"[{row}, {column}]"

    def named(self, name: str) -> int:
        if not self.names:
            raise InputError(f"no header names the columns, so give {name!r} by its number")
        found = [column for column, own in self.names.items() if folded(own) == folded(name)]
        if not found:
            hint = suggestion(name, self.names.values())
            raise InputError(f"no column is called {name!r}: {hint:.200}")
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {name!r}")
        return found[0]


def text_table(text: str) -> Table:
    """pandas reads the columns of plain numbers, which is quick, and leaves the rest as text."""
    import pandas as pd

    rows = Rows(text)
    layout = Layout(rows)
    lines, samples = np.array(layout.lines), layout.columns()
    mark = decimal_mark((cell for sample in samples for cell in sample.cells), rows.separator)
    places = range(len(samples))
    numeric = {place for place in places if mark and samples[place].is_numeric}
    cells = pd.read_csv(
        io.BytesIO(rows.only(lines)),
        sep=rows.separator,
        quotechar=rows.quote,
        skipinitialspace=True,
        decimal=mark or ".",
        names=places,
        usecols=places,
        dtype=dict.fromkeys(set(places) - numeric, object),
        na_values=dict.fromkeys(numeric, GAPS),
        keep_default_na=False,
        low_memory=False,
    ).set_axis(lines)
    names = {place: name for place, name in enumerate(layout.names) if name}
    _convert_text(Table(cells, names, is_file=True), mark)
    if (is_empty := cells.isna().all()).all():
        raise InputError("there are no rows of data")
    is_margin = is_empty & ~cells.columns.isin(names)
    return Table(cells.loc[:, ~is_margin], names, is_file=True)


def array_table(rows: Any) -> Table:
    """From an array, which may be masked, from a list of rows, or from a DataFrame."""
    import pandas as pd

    try:
        cells = pd.DataFrame(rows if hasattr(rows, "columns") else np.ma.array(rows))
    except (TypeError, ValueError):
        raise InputError("this should be a CSV file, or rows that all have one length") from None
    if cells.empty:
        raise InputError("there are no rows of data")
    cells = cells.reset_index(drop=True).set_axis(range(cells.shape[1]), axis=1)
    table = Table(cells, dict(enumerate(map(str, getattr(rows, "columns", ())))), is_file=False)
    _convert_text(table, ".")
    return table


def _convert_text(table: Table, mark: str | None) -> None:
    """Finds the gaps in each column of text, and makes it numbers if it has no word."""
    for column in table.cells.select_dtypes(exclude=["number", "bool"]):
        written = table.cells[column].astype("str")
        stripped = {text: text.strip() for text in written.dropna().unique()}
        gaps = gaps_among(set(stripped.values()))
        cells = written.map({old: new for old, new in stripped.items() if new not in gaps})
        texts = cells.dropna().drop_duplicates()
        if all(map(readings, texts)):
            cells = cells.map(dict(_values(table, texts, mark))).astype(float)
        table.cells[column] = cells


def _values(table: Table, texts: "Series", mark: str | None) -> Iterator[tuple[str, float]]:
    """A unit is passed over, which is sound only if all of a column's numbers have the same."""
    first = next(iter(texts), "")
    for row, text in texts.items():
        found, where = readings(text), f"{table.place(row, texts.name)}: {text!r}"
        low, high = min(found.values()), max(found.values())
        if UNIT.findall(text) != UNIT.findall(first):
            raise InputError(f"{where} and {first!r} above it differ in their units")
        if low != high and not (mark and mark in text):
            raise InputError(
                f"{where} could be {low:g} or {high:g}; "
                "write no mark between thousands, and a fourth decimal place if it is a fraction"
            )
        yield text, found.get(mark or ".", low)
