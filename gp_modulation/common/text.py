"""The text that users supply: reading their files, and fitting their words into a label."""

import csv
import gzip
import io
import re
import shlex
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import webencodings

from gp_modulation.common.errors import InputError

MAX_BYTES = 64 * 2**20


def read_text(path: Path) -> str:
    """The file as UTF-8, or as its byte-order mark says. One that ends in .gz is unpacked."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"cannot unpack {path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB")
    return webencodings.decode(content, "utf-8")[0]


def shortened(label: str, width: int = 48) -> str:
    """On one line, and with its middle left out if it is too long."""
    label, tail = " ".join(label.split()), 17
    return label if len(label) <= width else f"{label[: width - tail - 1]}…{label[-tail:]}"


def as_argument(path: Path) -> str:
    """The path as one word of a command, which is not taken for a flag."""
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """No spreadsheet will read a text in it as a formula."""

    def cell(value: Any) -> Any:
        is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return printable(text.getvalue())


def printable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which no page or font can take."""
    return re.sub(r"[\ud800-\udfff]", "\ufffd", text)


def listed(items: Iterable[str], last_word: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} {last_word} {last}" if others else last
