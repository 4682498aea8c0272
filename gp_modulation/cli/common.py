"""What several commands do alike: read `--set` and rules, and print tables and progress."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from gp_modulation.errors import InputError
from gp_modulation.perceptron.task import Task
from gp_modulation.runs.configuration import parse_value, split_assignment
from gp_modulation.runs.launcher import launcher
from gp_modulation.runs.team import Team
from gp_modulation.subjects import Subject, read_subjects, resolve

_LOG_SECONDS = 60
_LOG_LINES = 10


def changes(arguments: Namespace) -> dict[str, Any]:
    """What `--set` and `--seed` ask for, by dotted key."""
    asked = {key: parse_value(value) for key, value in map(split_assignment, arguments.set)}
    return asked if arguments.seed is None else asked | {"seed": arguments.seed}


def subjects(arguments: Namespace, read: Callable[[str], Subject] = resolve) -> list[Subject]:
    """The rules on the command line, and then those of `--file`."""
    found = [read(rule) for rule in arguments.rules]
    found += read_subjects(arguments.file, read) if arguments.file else []
    if not found:
        raise InputError("give at least one RULE, or --file")
    return found


def check_plot(arguments: Namespace, curves: int, team: Team) -> None:
    """Refuse a `--plot` that cannot be drawn, before the work."""
    if arguments.plot:
        from gp_modulation.report import curves as plots

        team.lead(lambda: plots.check_plot(arguments.plot, curves))


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is set to the left, and the others to the right."""
    table = Table(box=None, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    terminal = sys.stdout.isatty() and not launcher()  # Open MPI poses as one, even in a log
    plain: dict[str, Any] = {} if terminal else {"width": 10_000, "color_system": None}
    Console(markup=False, emoji=False, highlight=False, **plain).print(table)


def fitness_cells(figures: dict[str, Any]) -> list[str]:
    gap = figures.get("gap")
    return [
        f"{figures['fitness']:.1f} ± {figures['standard_error']:.1f}",
        "" if gap is None else f"{gap:+.2%} ± {figures['gap_error']:.2%}",
    ]


def describe_task(task: Task) -> str:
    unusual = task.model_dump(exclude_defaults=True, exclude={"dimension", "examples", "replicas"})
    details = [f"{key} = {json.dumps(value)}" for key, value in unusual.items()]
    return ", ".join([f"N = {task.dimension}", f"{task.examples} examples", *details])


@contextmanager
def progress(
    unit: str, team: Team, every: bool = False
) -> Iterator[Callable[[int, int, str], None]]:
    """A bar on a terminal. In a log, a plain line at each tenth or minute, or at `every` call."""
    if team.rank:
        yield lambda done, total, note: None
    elif sys.stderr.isatty():
        columns = BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn()
        note_column = TextColumn("{task.description}", markup=False)
        with Progress(*columns, note_column, console=Console(stderr=True), transient=True) as bar:
            job = bar.add_task("", total=None)
            yield lambda done, total, note: bar.update(
                job, completed=done, total=total, description=note
            )
    else:
        due = 0.0

        def log(done: int, total: int, note: str) -> None:
            nonlocal due
            if every or done * _LOG_LINES % total < _LOG_LINES or time.monotonic() > due:
                print(
                    f"{done}/{total} {unit}: {note}".removesuffix(": "), file=sys.stderr, flush=True
                )
                due = time.monotonic() + _LOG_SECONDS

        yield log
