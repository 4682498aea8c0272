"""`gpmod tune`."""

from argparse import Namespace

from gp_modulation.api import questions
from gp_modulation.api.query import Query
from gp_modulation.cli.common import (
    changes,
    chosen_rungs,
    progress,
    query_of,
    warn_of_search_settings,
)
from gp_modulation.cli.terminal import print_json, print_key, print_tables
from gp_modulation.common.callers import warn_of_ignored
from gp_modulation.evolution.entries import by_task
from gp_modulation.parallel.team import Team
from gp_modulation.report.tables import scores_key
from gp_modulation.report.tuning import tuning_lines, tuning_tables


def _query(arguments: Namespace) -> Query:
    if arguments.rules or arguments.file:
        return query_of(arguments)
    warn_of_ignored([f"--{name}" for name in chosen_rungs(arguments)], "no run is given as a RULE")
    return Query([], changes(arguments), arguments.config)


def command(arguments: Namespace, team: Team) -> None:
    warn_of_search_settings(query := _query(arguments))
    with progress("tuning", team, at_once=False):
        found = questions.tunings(query, team)
    entries = [one.given for one in found]
    if arguments.json:
        print_json([one.as_json() for one in found])
        return
    for number, places in enumerate(by_task(entries)):
        group = [found[place] for place in places]
        print(end="\n" if number else "")
        print_tables(tuning_tables(group))
        for one in group:
            print("", *tuning_lines(one), sep="\n")
    print_key(f"The tuning saw none of these lives. {scores_key(entries[0].settings)}")
