"""What several commands do alike: read `--set` and rules, show progress, and say what next."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gp_modulation.common.errors import InputError
from gp_modulation.common.text import as_argument
from gp_modulation.experiments.kind import Query
from gp_modulation.parallel.team import Team
from gp_modulation.report.progress import logged_notes, progress_bar
from gp_modulation.runs.configuration import parse_value, split_assignment, split_values

_LOG_SECONDS = 60
_LOG_LINES = 10


def changes(arguments: Namespace) -> dict[str, Any]:
    """What `--set` and `--seed` ask for, by dotted key."""
    asked = {key: parse_value(value) for key, value in map(split_assignment, arguments.set)}
    return asked if arguments.seed is None else asked | {"seed": arguments.seed}


def query_of(arguments: Namespace) -> Query:
    """What a command that takes RULE... is about."""
    if not (arguments.rules or arguments.file):
        raise InputError("give at least one RULE, or --file")
    given = arguments.rules, changes(arguments), arguments.config, arguments.file
    return Query(*given, recommended=arguments.recommended)


def varied(arguments: Namespace) -> dict[str, list[str]]:
    """The values of each key of `--vary`, as they were typed."""
    values: dict[str, list[str]] = {}
    for key, text in map(split_assignment, arguments.vary):
        values[key] = list(dict.fromkeys(values.get(key, []) + split_values(text)))
        if not values[key]:
            raise InputError(f"cannot vary '{key}' over '{text}'")
    return values


def report_step(path: Path) -> tuple[str, str]:
    return f"gpmod report {as_argument(path)}", "a page with the rules and their figures"


def print_next_steps(steps: Sequence[tuple[str, str]]) -> None:
    """Commands, each with its purpose as a comment, so that a whole line can be pasted."""
    print("Next, try:")
    width = max(len(command) for command, _ in steps)
    for command, purpose in steps:
        print(f"    {command:{width}}  # {purpose}")


@contextmanager
def progress(
    unit: str, team: Team, every: bool = False
) -> Iterator[Callable[[int, int, str], None]]:
    """A bar on a terminal. In a log, a plain line at each tenth or minute, or at `every` call."""
    if team.rank:
        yield lambda done, total, note: None
    elif sys.stderr.isatty():
        with progress_bar(unit) as show:
            yield show
    else:
        due = 0.0

        def log(done: int, total: int, note: str) -> None:
            nonlocal due
            passes_a_tenth = done * _LOG_LINES % total < _LOG_LINES
            if every or passes_a_tenth or time.monotonic() > due:
                print(
                    f"{done}/{total} {unit}: {note}".removesuffix(": "), file=sys.stderr, flush=True
                )
                due = time.monotonic() + _LOG_SECONDS

        with logged_notes():
            yield log
