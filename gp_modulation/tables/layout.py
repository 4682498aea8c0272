"""Finds the table among a file's rows: below its titles and header, and above its notes."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from gp_modulation.common.callers import warn_once
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.tables.cells import readings
from gp_modulation.tables.headings import Sample, is_header, is_remark, names_all, opens_with_word
from gp_modulation.tables.lines import Rows

_SAMPLE_ROWS = _MOST_HEADINGS = 50

log = logging.getLogger(__name__)


class Layout:
    """The lines on which a file has data, and the names of its columns if it has a header.

    Titles above a header are passed over. Any other row that is left out gets a warning.
    """

    def __init__(self, rows: Rows) -> None:
        comments = list(takewhile(lambda line: rows.text(line).startswith("# "), rows.filled))
        self.rows, self.lines = rows, rows.filled[len(comments) :]
        if len(self.lines) < 2 and all(opens_with_word(rows.cells(line)) for line in self.lines):
            raise InputError("there are no rows of data")
        self.names = self._take_header()
        self._take_remarks()
        self._take_notes()
        if comments and not self.names:  # NumPy writes its header as a comment
            names = rows.cells(comments[-1], prefix="# ")
            self.names = names if len(names) == len(self._sample()[0]) else []
        self._check_decimal_commas()
        self._check_lengths()

    def columns(self, after: int = 0) -> list[Sample]:
        return [Sample(cells) for cells in zip(*self._sample(after), strict=True)]

    def _sample(self, after: int = 0) -> list[list[str]]:
        """Rows from all over the file, of its usual length. Those of one cell may be titles."""
        spread = self.lines[::-1][:: len(self.lines) // _SAMPLE_ROWS + 1]
        sample = [self.rows.cells(line) for line in spread if line > after]
        lengths = Counter(len(cells) for cells in sample if len(cells) > 1)
        usual = max(lengths, key=lengths.__getitem__, default=1)
        return [cells for cells in sample if len(cells) == usual]

    def _top(self) -> Iterator[tuple[int, list[str], list[Sample]]]:
        """The first lines, each with its cells and the columns below it."""
        for line in self.lines[:-1][:_MOST_HEADINGS]:
            yield line, self.rows.cells(line), self.columns(after=line)

    def _warn(self, line: int, what: str) -> None:
        warn_once(log, f"Line {line} of the table, {shortened(self.rows.text(line))!r}, {what}.")

    def _take_header(self) -> list[str]:
        for line, cells, below in self._top():
            has_shape = names_all(cells, below)
            if has_shape and is_header(cells, below, line):
                if any(map(readings, cells)):
                    self._warn(line, "is taken for the header; if it is data, add a header")
                del self.lines[: self.lines.index(line) + 1]
                return cells
            if has_shape or not opens_with_word(cells):
                break
        return []

    def _take_remarks(self) -> None:
        """Units below the header, or the titles of a table that has none."""
        for line, cells, below in self._top():
            if not is_remark(cells, below) or (self.names and any(map(readings, cells))):
                return
            if not self.names and 1 < len(cells) != len(below) and not self._is_title(line, below):
                raise InputError(
                    f"line {line} names {len(cells)} columns and the rows have {len(below)}; "
                    "name every column, and with decimal commas separate the columns by semicolons"
                )
            self._warn(self.lines.pop(0), "is left out, since it is not like the rows below it")

    def _is_title(self, line: int, below: list[Sample]) -> bool:
        """Otherwise it may be a header, above rows that are cut at their decimal commas."""
        text, cells = self.rows.text(line), [set(column.cells) for column in below]
        is_prose = f"{self.rows.separator.strip()} " in text and self.rows.quote not in text
        is_binary = set().union(*cells) <= {"0", "1"} and "1" in set().union(*cells[1::2])
        return is_prose or (is_binary and self.rows.lengths[line] < len(below))

    def _take_notes(self) -> None:
        while len(self.lines) > 1:
            cells = self.rows.cells(line := self.lines[-1])
            if sum(map(bool, cells)) > 1 or not opens_with_word(cells):
                return
            stands_apart, columns = self.lines[-2] < line - 1, self.columns()
            if not stands_apart and (len(columns) == 1 or not is_remark(cells, columns)):
                return
            self._warn(self.lines.pop(), "is left out as a note")

    def _check_decimal_commas(self) -> None:
        """Rows such as 1,5 may be one column or two. If only 0 and 1 follow, they are two."""
        if self.names or self.rows.separator != ",":
            return
        are_numbers = all("," in readings(self.rows.text(line)) for line in self.lines)
        if are_numbers and not all(row[-1] in ("0", "1") for row in self._sample()):
            raise InputError(
                f"line {self.lines[0]}: {self.rows.text(self.lines[0])!r} may be two numbers, or "
                "one with a decimal comma; name both columns in a header, or write decimal points"
            )

    def _check_lengths(self) -> None:
        """A row of another length may have slipped. Empty columns at the end do not count."""
        sample, lines = self._sample(), np.array(self.lines)
        usual = len(sample[0])
        width = max(place for row in sample for place, cell in enumerate(row, 1) if cell)
        for line in lines[self.rows.lengths[lines] != usual]:
            cells = self.rows.cells(line)
            if len(cells) < width or any(cells[usual:]):
                raise InputError(f"line {line} has {len(cells)} cells, and the others have {width}")
