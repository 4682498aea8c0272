"""Cuts the text of a CSV file into rows, and finds what separates and quotes their cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from gp_modulation.common.errors import InputError
from gp_modulation.tables.cells import readings

MAX_CELLS = 10**7
_SEPARATORS = "\t;,| "  # a tie goes to the first, since a comma may be a decimal one
_SINGLE_QUOTED = re.compile(r"(?m)(^|[\t;,| ])'[^'\n]*'($|[\t;,| ])")
_LINE_STARTS = re.compile(r"(?m)^(?!# |[ \t]*$).{1,1000}")


class Rows:
    """A row is known by the line on which it begins, from 1. Only those asked for are cut out."""

    def __init__(self, text: str) -> None:
        if "\0" in text:
            raise InputError("this is not a text file; save it as CSV, in UTF-8")
        if "\r" in text or "\ufeff" in text:  # files that were joined have marks within them
            text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
        self.quote = "'" if "'" in text and '"' not in text and _SINGLE_QUOTED.search(text) else '"'
        sample = [match[0] for match in islice(_LINE_STARTS.finditer(text), 30)]
        self.separator = max(_SEPARATORS, key=lambda separator: self._merit(separator, sample))
        if self.separator == " ":
            text = "\n".join([" ".join(line.split()) for line in text.split("\n")])
        self._bytes = (text if text.endswith("\n") else f"{text}\n").encode()
        codes = np.frombuffer(self._bytes, np.uint8)
        line_ends = np.flatnonzero(codes == ord("\n")) + 1
        separators = np.flatnonzero(codes == ord(self.separator))
        if len(line_ends) + len(separators) > MAX_CELLS:
            raise InputError(f"the table is larger than the limit of {MAX_CELLS:,} cells")
        self._starts, self._ends = np.r_[0, 0, line_ends[:-1]], np.r_[0, line_ends]
        self.lengths = np.diff(separators.searchsorted(self._ends), prepend=0) + 1
        if self.quote in text:
            self._heed_quotes(text.removesuffix("\n").split("\n"))
        blank = f"{self.separator}{self.quote} \t\n\xa0"
        is_filled = self._ends > self._starts
        opens_blank = np.isin(codes[self._starts], list(blank.encode()))
        for line in np.flatnonzero(opens_blank).tolist():
            is_filled[line] = bool(self.text(line).strip(blank))
        self.filled: list[int] = np.flatnonzero(is_filled).tolist()

    def text(self, line: int) -> str:
        return self._bytes[self._starts[line] : self._ends[line]].decode().removesuffix("\n")

    def cells(self, line: int, prefix: str = "") -> list[str]:
        row = self.text(line).removeprefix(prefix)
        return [cell.strip() for cell in next(self._reader([row], self.separator))]

    def only(self, lines: np.ndarray) -> bytes:
        """The file with these rows alone. Neighbours are copied in one piece."""
        starts, ends = self._starts[lines], self._ends[lines]
        is_break = starts[1:] != ends[:-1]
        pieces = zip(starts[np.r_[True, is_break]], ends[np.r_[is_break, True]], strict=True)
        return b"".join([self._bytes[start:end] for start, end in pieces])

    def _reader(self, lines: Iterable[str], separator: str) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=separator, quotechar=self.quote, skipinitialspace=True)

    def _merit(self, separator: str, lines: list[str]) -> tuple[bool, bool, int]:
        """A separator should cut most lines, and into numbers. Spaces are the last resort."""
        rows = [next(self._reader([line], separator)) for line in lines]
        cuts_most = 2 * sum(len(row) > 1 for row in rows) > len(rows)
        return cuts_most, separator != " ", sum(bool(readings(c)) for row in rows for c in row)

    def _heed_quotes(self, lines: list[str]) -> None:
        """A quoted cell may hold line breaks. If it holds a row's separators too, it ate a row."""
        line = 1
        with suppress(csv.Error):  # which a very long cell raises
            for cells in self._reader((f"{text}\n" for text in lines), self.separator):
                broken = "".join([cell for cell in cells if "\n" in cell])
                last = line + broken.count("\n")
                if last > len(lines) or broken.count(self.separator) >= max(1, len(cells) - 1):
                    break
                self.lengths[line], self._ends[line] = len(cells), self._ends[last]
                self._ends[line + 1 : last + 1] = 0  # no row begins on these lines
                line = last + 1
        if line <= len(lines):
            raise InputError(
                f"line {line}: a cell opens with {self.quote} and does not close on its line, "
                "so it would swallow the rows below; close the quote, or delete it"
            )
