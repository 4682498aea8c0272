"""Results on standard output."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table as RichTable

from gp_modulation.parallel.launcher import launcher


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is set to the left, and the others to the right."""
    table = RichTable(box=None, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    terminal = sys.stdout.isatty() and not launcher()  # Open MPI poses as one, even in a log
    plain: dict[str, Any] = {} if terminal else {"width": 10_000, "color_system": None}
    Console(markup=False, emoji=False, highlight=False, **plain).print(table)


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


def fitness_cells(figures: Mapping[str, Any]) -> list[str]:
    return [with_error(figures["fitness"], figures["standard_error"]), gap_cell(figures)]


def measure_cell(key: str, value: Any) -> str:
    """One of the measures that a study tabulates."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:+.2%}" if key == "gap" else f"{value:.4g}"
    return "-" if value is None else str(value)
