"""`gpmod traits`."""

from argparse import Namespace

from gp_modulation.api import questions
from gp_modulation.api.plots import check_plot_first, plot_traits
from gp_modulation.api.query import entries_of
from gp_modulation.cli.common import query_of, warn_of_search_settings
from gp_modulation.cli.terminal import print_json, print_tables
from gp_modulation.common.callers import warn_of_ignored
from gp_modulation.common.errors import InputError
from gp_modulation.common.text import shortened
from gp_modulation.parallel.team import Team
from gp_modulation.report.tables import traits_table


def command(arguments: Namespace, team: Team) -> None:
    entries = entries_of(query := query_of(arguments))
    if arguments.plot and len(entries) > 1:
        raise InputError("--plot draws one rule")
    check_plot_first(arguments.plot, 1, team)
    warn_of_search_settings(query)
    warn_of_ignored({"task.replicas"} & set(query.changes), "lesions choose their own replicas")
    found = questions.traits(entries, team)
    plot_traits(arguments.plot, entries[0], found[0], team)
    if arguments.json:
        print_json(list(map(questions.traits_as_json, entries, found)))
        return
    titles = (
        f"{shortened(e.label, 80)}, on {e.settings.learner.words.task_in_short}" for e in entries
    )
    *tables, last = map(traits_table, titles, found)
    print_tables([*(table._replace(note="") for table in tables), last])
