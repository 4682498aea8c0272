"""`gpmod evaluate`."""

import logging
import shlex
from argparse import Namespace
from pathlib import Path

from gp_modulation.api import questions
from gp_modulation.api.grids import grid, studies_in
from gp_modulation.api.plots import check_plot_first, plot_grid, plot_scores
from gp_modulation.api.query import Query, entries_of, is_about_programs
from gp_modulation.cli.common import (
    query_of,
    varied,
    warn_of_search_settings,
)
from gp_modulation.cli.terminal import print_json, print_key, print_table, print_tables
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.evolution.entries import Entry, by_task
from gp_modulation.parallel.team import Team
from gp_modulation.perceptron.questions import transfers
from gp_modulation.perceptron.words import describe_task
from gp_modulation.report.contents import Table
from gp_modulation.report.tables import grid_table, score_tables, scores_key
from gp_modulation.runs.directory import CONFIG, holds_run


def command(arguments: Namespace, team: Team) -> None:
    query = query_of(arguments)
    if not is_about_programs(query):
        from gp_modulation.cli import genes

        genes.evaluate(query, arguments, team)
        return
    _warn_of_search_replicas(query)
    warn_of_search_settings(query)
    if arguments.vary or studies_in(query):
        _print_grid(query, arguments, team)
    elif arguments.transfer:
        _print_transfers(entries_of(query), arguments, team)
    else:
        _print_scores(entries_of(query), arguments, team)


def _warn_of_search_replicas(query: Query) -> None:
    """A run's own configuration file names the few replicas that its search took."""
    path = Path(query.config or "")
    if path.name == CONFIG and holds_run(path.parent) and "task.replicas" not in query.changes:
        logging.getLogger(__name__).warning(
            f"{path} sets the few replicas of that run's search; for its task at full precision, "
            f"use --config {shlex.quote(str(path.parent))}"
        )


def _print_scores(entries: list[Entry], arguments: Namespace, team: Team) -> None:
    check_plot_first(arguments.plot, sum(len(e.settings.conditions) for e in entries), team)
    scores = questions.scores(entries, team, arguments.reference)
    plot_scores(arguments.plot, entries, scores, team)
    if arguments.json:
        print_json([{"rule": e.label, **s.as_json()} for e, s in zip(entries, scores, strict=True)])
        return
    tables = []
    for places in by_task(entries):
        labels, own = [entries[p].label for p in places], [scores[p] for p in places]
        tables += score_tables(entries[places[0]].settings, labels, own)
    print_tables(tables)
    print_key(scores_key(entries[0].settings))


def _print_grid(query: Query, arguments: Namespace, team: Team) -> None:
    if arguments.transfer:
        raise InputError("--transfer chooses its own tasks, so give no --vary or study")
    check_plot_first(arguments.plot, len(query.rules) or 1, team)
    found = grid(query, varied(arguments), team, arguments.reference)
    plot_grid(arguments.plot, found, team)
    if arguments.json:
        print_json(found.as_json())
    else:
        print_table(grid_table(found))


def _print_transfers(entries: list[Entry], arguments: Namespace, team: Team) -> None:
    if arguments.plot or arguments.reference:
        raise InputError("--transfer takes programs only, and neither --plot nor --reference")
    found = transfers(entries, team)
    if arguments.json:
        print_json([one.as_json() for one in found])
        return
    for places in by_task(entries):
        group, baseline = [found[p] for p in places], entries[places[0]].settings.learner.baseline
        rows = [
            [describe_task(task), *(one.elsewhere[task].figures().gap_text for one in group)]
            for task in group[0].elsewhere
        ]
        headings = ["task", *(shortened(one.label) for one in group)]
        print_table(Table(f"Each task's gap to {baseline}", headings, rows))
