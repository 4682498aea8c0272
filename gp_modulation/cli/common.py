"""What several commands do alike: read `--set` and rules, show progress, and save plots."""

import sys
from argparse import Namespace
from contextlib import AbstractContextManager
from typing import Any, get_args

from gp_modulation.api.query import Query
from gp_modulation.common.callers import warn_of_ignored
from gp_modulation.common.errors import InputError
from gp_modulation.evolution.reading import Choice, Rung
from gp_modulation.parallel.team import Team
from gp_modulation.report.progress import ShowProgress, progress_bar, progress_lines
from gp_modulation.runs.configuration import parse_value, split_assignment, split_values
from gp_modulation.runs.settings import flatten


def changes(arguments: Namespace) -> dict[str, Any]:
    """What `--set` and `--seed` ask for, by dotted key."""
    asked = {key: parse_value(value) for key, value in map(split_assignment, arguments.set)}
    return asked if arguments.seed is None else asked | {"seed": arguments.seed}


def query_of(arguments: Namespace) -> Query:
    """What a command that takes RULE... is about."""
    if not (arguments.rules or arguments.file):
        raise InputError("give at least one RULE, or --file")
    choices: list[Choice] = [*chosen_rungs(arguments)]
    if arguments.generation is not None:  # the best of that generation
        choices = [*(choice for choice in choices if choice != "best"), arguments.generation]
    if len(choices) > 1:
        raise InputError("give only one of --shortest, --recommended and --best or --generation")
    choice = choices[0] if choices else "answer"
    return Query(arguments.rules, changes(arguments), arguments.config, arguments.file, choice)


def chosen_rungs(arguments: Namespace) -> list[Rung]:
    """The rules of a run's ladder that flags ask for."""
    return [name for name in get_args(Rung) if getattr(arguments, name)]


def varied(arguments: Namespace) -> dict[str, list[str]]:
    """The values of each key of `--vary`, as they were typed."""
    values: dict[str, list[str]] = {}
    for key, text in map(split_assignment, arguments.vary):
        values[key] = list(dict.fromkeys(values.get(key, []) + split_values(text)))
        if not values[key]:
            raise InputError(f"cannot vary '{key}' over '{text}'")
    return values


def warn_of_search_settings(query: Query) -> None:
    """Of the settings that were given, only the task's, the seed and definitions reach a score."""
    read = ("task.", "mixture", "seed", "language.define", "problem", "experiment")
    ignored = (key for key in flatten(query.changes) if not key.startswith(read))
    warn_of_ignored(ignored, "nothing is evolved here")


def progress(
    unit: str, team: Team, every: bool = False, at_once: bool = True
) -> AbstractContextManager[ShowProgress]:
    """A bar on a terminal, and plain lines in a log. Only rank 0 shows either."""
    if team.rank or sys.stderr.isatty():
        return progress_bar(unit, team.rank == 0, at_once)
    return progress_lines(unit, every)
