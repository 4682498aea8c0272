"""Results on standard output."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable

from gp_modulation.common.text import as_argument
from gp_modulation.parallel.launcher import launcher
from gp_modulation.report.contents import Ending, Table

_PROSE_WIDTH = 100
_NARROWEST_FIRST_COLUMN = 12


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


def print_ending(ending: Ending) -> None:
    """The task, the tables, and then the answer."""
    answer = ending.answer
    print_paragraph(answer.task)
    for table in ending.tables:
        print()
        print_table(table)
    print()
    print_paragraph(answer.verdict)
    if answer.formulas:
        print()
        print_formulas((formula.text for formula in answer.formulas), ())
    for sentence, formulas in answer.others:
        print()
        print_paragraph(sentence)
        print()
        print_formulas((formula.text for formula in formulas), ())
    print_formulas((), answer.terms)
    for remark in answer.remarks:
        print()
        print_paragraph(remark)


def print_next_steps(path: Path, advice: Sequence[tuple[str, str]] = ()) -> None:
    """Commands, each with its purpose as a comment, so that a whole line can be pasted."""
    print(f"\nSaved in {path}\nNext, try:")
    steps = [
        (f"gpmod report {as_argument(path)}", "a page with the rules and their figures"),
        *advice,
    ]
    width = max(len(command) for command, _ in steps)
    for command, purpose in steps:
        print(f"    {command:{width}}  # {purpose}")


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_tables(tables: Iterable[Table]) -> None:
    for number, table in enumerate(tables):
        print(end="\n" if number else "")
        print_table(table)


def print_table(table: Table) -> None:
    if table.title:
        print(table.title)
    _print_cells(table.headings, table.rows)
    if table.note:
        print()
        print_paragraph(table.note)


def _print_cells(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is set to the left, and the others to the right.

    On a narrow screen the first column folds, and the others break only between words.
    """
    cells = [list(map(str, row)) for row in rows]
    table, needed = RichTable(box=None, pad_edge=False, show_header=bool(headings)), 0
    for place, heading in enumerate(headings or [""] * len(cells[0])):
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
