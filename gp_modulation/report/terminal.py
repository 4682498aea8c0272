"""Results on standard output."""

import json
import math
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable

from gp_modulation.parallel.launcher import launcher
from gp_modulation.report.answer import Answer

_PROSE_WIDTH = 100
_NARROWEST_FIRST_COLUMN = 12
_MEASURE_NAMES = {
    "fitness": "cost",
    "size": "nodes",
    "recommended_size": "recommended nodes",
    "solving_age": "solving age",
    "solved_share": "solved share",
    "stuck_share": "stuck share",
}


def _is_on_screen() -> bool:
    return sys.stdout.isatty() and not launcher()  # Open MPI poses as a terminal, even in a log


def print_paragraph(text: str, indent: str = "", hanging: str = "") -> None:
    """On a screen it is wrapped between words. In a log it stays one line, for `grep`."""
    if not _is_on_screen():
        print(indent + text)
        return
    width = min(_PROSE_WIDTH, shutil.get_terminal_size().columns)
    margins: dict[str, Any] = {"initial_indent": indent, "subsequent_indent": indent + hanging}
    print(textwrap.fill(text, width, **margins, break_long_words=False, break_on_hyphens=False))


def print_key(text: str) -> None:
    """What a table's columns mean. A pipe or a file gets the table alone."""
    if _is_on_screen():
        print()
        print_paragraph(text)


def print_formulas(formulas: Iterable[str], terms: Iterable[str]) -> None:
    """Some equations, set apart, and then the lines that define their symbols."""
    for formula in formulas:
        print_paragraph(formula, indent="    ", hanging="    ")
    for place, term in enumerate(terms):
        if place == 0:
            print()
        print_paragraph(f"{'     ' if place else 'where'} {term}", hanging="        ")


def print_answer(answer: Answer) -> None:
    """All of it but the task."""
    print_paragraph(answer.verdict)
    if answer.formulas:
        print()
        print_formulas((formula.text for formula in answer.formulas), answer.terms)
    for remark in answer.remarks:
        print()
        print_paragraph(remark)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is set to the left, and the others to the right.

    On a narrow screen the first column folds, and the others break only between words.
    """
    cells = [list(map(str, row)) for row in rows]
    table, needed = RichTable(box=None, pad_edge=False), 0
    for place, heading in enumerate(headings):
        texts = [heading, *(row[place] for row in cells if place < len(row))]
        least = max(map(cell_len, " ".join(texts).split()), default=1)
        if place == 0:
            least = min(least, _NARROWEST_FIRST_COLUMN)
        justify: Any = "right" if place else "left"
        table.add_column(heading, justify=justify, overflow="fold", min_width=least)
        needed += least + 2 * bool(place)
    for row in cells:
        table.add_row(*row)
    style: dict[str, Any] = {"width": 10_000, "color_system": None}
    if _is_on_screen():
        style = {"width": max(needed, shutil.get_terminal_size().columns)}
    Console(markup=False, emoji=False, highlight=False, **style).print(table, crop=False)


def decimals_for(value: float) -> int:
    """Enough for four significant digits, and at least one."""
    return min(12, max(1, 3 - math.floor(math.log10(abs(value) or 1))))


def brief(value: float) -> str:
    return f"{value + 0.0:.{decimals_for(value)}f}"


def with_error(value: float, error: float | None) -> str:
    return brief(value) if error is None else f"{brief(value)} ± {error:.{decimals_for(value)}f}"


def gap_cell(figures: Mapping[str, Any]) -> str:
    gap, error = figures.get("gap"), figures.get("gap_error")
    if gap is None:
        return ""
    return f"{gap:+.2%}" if error is None else f"{gap:+.2%} ± {error:.2%}"


def cost_cell(figures: Mapping[str, Any]) -> str:
    return with_error(-figures["fitness"], figures["standard_error"])


def percent(share: float) -> str:
    """For a sentence: two or three digits, and no sign."""
    size = 100 * abs(share)
    return f"{size:,.0f}%" if size >= 100 else f"{size:.1f}%" if size >= 1 else f"{size:.2g}%"


def fitness_cell(figures: Mapping[str, Any]) -> str:
    return with_error(figures["fitness"], figures["standard_error"])


def measure_name(key: str) -> str:
    """What people call one of the measures that a study tabulates."""
    return _MEASURE_NAMES.get(key, key)


def measure_cell(key: str, value: Any) -> str:
    """Its value under that name, so a fitness is shown as a cost."""
    if key == "fitness" and value is not None:
        return brief(-value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:+.2%}" if key == "gap" else f"{value:.4g}"
    return "-" if value is None else str(value)
