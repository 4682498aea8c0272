"""What the text of one cell means: a number, a gap or a word."""

import re
from collections.abc import Iterable
from unicodedata import normalize

GAPS = {"", *"? - – — . NA N/A n/a n.a. #N/A <NA> NaN nan NULL null".split()}
UNIT = re.compile("[%$€£¥]")
_TRUTH_VALUES = {"false": 0.0, "true": 1.0}

_LOWER_GAPS = {gap.lower() for gap in GAPS}
_WORD_AMONG = {"NA": "[A-Z]{2}", "na": "[a-z]{2}", "-": "[-+/]+"}
_THOUSANDS = {".": ", '’", ",": ". '’"}  # under each decimal mark, what may group the digits
_NUMBER = r"[-+]?((\d+|[1-9]\d{0,2}([%s]\d{3})+)([%s]\d*)?|[%s]\d+)([eE][-+]?\d+)?"
_PATTERNS = {mark: re.compile(_NUMBER % (group, mark, mark)) for mark, group in _THOUSANDS.items()}
_TO_PYTHON = {mark: str.maketrans(mark, ".", group) for mark, group in _THOUSANDS.items()}


def folded(text: str) -> str:
    """The form in which two spellings of a name or a word are equal."""
    return " ".join(normalize("NFKC", text).split()).casefold()


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number."""
    if cell.lower() in _TRUTH_VALUES:
        return dict.fromkeys(_PATTERNS, _TRUTH_VALUES[cell.lower()])
    text = UNIT.sub("", normalize("NFKC", cell), count=1).strip().replace("−", "-")
    marks = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(text)]
    return {mark: float(text.translate(_TO_PYTHON[mark])) for mark in marks}


def is_gap(cell: str) -> bool:
    return cell.lower() in _LOWER_GAPS


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not readings(cell)


def gaps_among(texts: set[str]) -> set[str]:
    """The texts of a column that mean a gap. NA among codes such as EU does not, nor - beside +."""
    gaps = set(filter(is_gap, texts))
    others = texts - gaps
    for text, pattern in _WORD_AMONG.items():
        if others and all(re.fullmatch(pattern, other) for other in others):
            gaps.discard(text)
    return gaps


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """Cells such as 0.5 or 1,25 show which mark a file uses. None if they leave it open."""
    marks = {mark for found in map(readings, cells) if len(found) == 1 for mark in found}
    if not marks and separator != ";":
        return "."
    return marks.pop() if len(marks) == 1 else None
