"""`gpmod show`."""

from argparse import Namespace

from gp_modulation.cli.common import changes
from gp_modulation.experiments.kind import Query, ShowOptions
from gp_modulation.experiments.registry import kind_for
from gp_modulation.parallel.team import Team


def command(arguments: Namespace, team: Team) -> None:
    query = Query(
        [arguments.rule],
        changes(arguments),
        arguments.config,
        generation=arguments.generation,
        recommended=arguments.recommended,
    )
    options = ShowOptions(
        arguments.format, arguments.simplify, arguments.tolerance, arguments.ancestry
    )
    kind_for(query).show(query, options, team)
