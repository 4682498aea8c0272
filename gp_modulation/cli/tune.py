"""`gpmod tune`."""

from argparse import Namespace

from gp_modulation.api import questions
from gp_modulation.api.query import Query, entries_of, given_settings
from gp_modulation.cli.common import changes, progress, query_of, warn_of_search_settings
from gp_modulation.cli.terminal import print_json, print_key, print_tables
from gp_modulation.common.callers import warn_of_ignored
from gp_modulation.evolution.entries import Entry, by_task
from gp_modulation.evolution.tuning import known_with_numbers
from gp_modulation.parallel.team import Team
from gp_modulation.report.tables import scores_key
from gp_modulation.report.tuning import tuning_lines, tuning_tables


def _entries(arguments: Namespace) -> list[Entry]:
    if arguments.rules or arguments.file:
        query = query_of(arguments)
        entries = entries_of(query)
    else:
        choices = (f"--{flag}" for flag in ("best", "recommended") if getattr(arguments, flag))
        warn_of_ignored(choices, "no run is given as a RULE")
        query = Query([], changes(arguments), arguments.config)
        entries = known_with_numbers(given_settings(query))
    warn_of_search_settings(query)
    return entries


def command(arguments: Namespace, team: Team) -> None:
    entries = _entries(arguments)
    with progress("tuning", team, at_once=False):
        found = questions.tunings(entries, team)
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
